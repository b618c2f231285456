"""PC on samples from the ALARM network: each package's own G² test against the adapter.

python -m benchmarks.discovery [causal-learn] [pgmpy] [tigramite] [ROWS ...]

tigramite's rows are run with no lags, in which case PCMCI's search is PC.
"""

import gzip
import re
import sys
import time
from importlib.resources import files

import numpy as np
import pandas as pd
from benchmarks.harness import SHARED, describe_machine, peer, print_table

ALPHA = 0.05
ROWS = (500, 2_000, 20_000)

# The network's names for the columns of bnlearn's sample, in their order.
NAMES = """CVP PCWP HISTORY TPR BP CO HRBP HREKG HRSAT PAP SAO2 FIO2 PRESS EXPCO2 MINVOL MINVOLSET
HYPOVOLEMIA LVFAILURE ANAPHYLAXIS INSUFFANESTH PULMEMBOLUS INTUBATION KINKEDTUBE DISCONNECT
LVEDVOLUME STROKEVOLUME CATECHOL ERRLOWOUTPUT HR ERRCAUTER SHUNT PVSAT ARTCO2 VENTALV VENTLUNG
VENTTUBE VENTMACH"""


def known_edges():
    text = gzip.decompress((files("pgmpy") / "utils/example_models/alarm.bif.gz").read_bytes())
    families = re.findall(r"probability \( (\w+) \| ([\w, ]+) \)", text.decode())
    return {frozenset((child, p)) for child, parents in families for p in parents.split(", ")}


def edges_of(adjacent, names):
    return {frozenset((names[i], names[j])) for i, j in np.argwhere(adjacent)}


def causal_learn(frame, ours):
    from causallearn.search.ConstraintBased.PC import pc

    found = pc(frame.to_numpy(), ALPHA, "condep" if ours else "gsq", show_progress=False)
    return edges_of(found.G.graph, frame.columns)


def pgmpy(frame, ours):
    from pgmpy.causal_discovery import PC

    from condep.adapters.pgmpy import CITest

    test = CITest(frame) if ours else "g_sq"
    search = PC(variant="stable", ci_test=test, significance_level=ALPHA, show_progress=False)
    return set(map(frozenset, search.fit(frame).skeleton_.edges))


def tigramite(frame, ours):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.gsquared import Gsquared
    from tigramite.pcmci import PCMCI

    from condep.adapters.tigramite import CITest

    search = PCMCI(DataFrame(frame.to_numpy()), CITest() if ours else Gsquared())
    graph = search.run_pcalg(pc_alpha=ALPHA, tau_max=0)["graph"]
    return edges_of(graph[:, :, 0] != "", frame.columns)


SEARCHES = {
    "causal-learn": (causal_learn, "causallearn.search.ConstraintBased.PC", "causallearn"),
    "pgmpy": (pgmpy, "pgmpy.causal_discovery", "pgmpy"),
    "tigramite": (tigramite, "tigramite.pcmci", "tigramite"),
}


def main(arguments=("causal-learn",)):
    path = SHARED / "data/alarm.csv.gz"
    if not path.exists():
        print(f"Skipped the PC study: {path} is absent.")
        return
    if not peer("pgmpy"):  # It ships the known network.
        return
    labels = pd.read_csv(path, dtype=str).set_axis(NAMES.split(), axis=1)
    codes = labels.apply(lambda column: pd.factorize(column, sort=True)[0])
    truth = known_edges()
    sizes = [int(word) for word in arguments if word.isdigit()] or ROWS
    for package in [word for word in arguments if not word.isdigit()] or SEARCHES:
        search, module, adapter = SEARCHES[package]
        if not (peer(module) and peer(f"condep.adapters.{adapter}")):
            continue
        rows = []
        for n in sizes:
            for ours in (False, True):
                start = time.process_time()
                edges = search(codes.head(n), ours)
                rows.append(
                    {
                        "Rows": n,
                        "Test": "condep" if ours else "its own G²",
                        "Missing": len(truth - edges),
                        "False": len(edges - truth),
                        "CPU seconds": time.process_time() - start,
                    }
                )
        print_table(f"PC in {package} on ALARM ({len(truth)} edges, α = {ALPHA})", rows)


if __name__ == "__main__":
    print(describe_machine())
    main(sys.argv[1:])
