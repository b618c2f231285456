"""Each adapter inside its package's own search, on simulated data with a known graph."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import condep

SKELETON = {frozenset(edge) for edge in ("ac", "bc", "cd")}


@pytest.fixture(scope="module")
def collider():
    """a -> c <- b, c -> d, and e on its own."""
    rng = np.random.default_rng(0)
    a, b, e = rng.integers(2, size=(3, 1500))
    c = np.where(rng.random(1500) < 0.8, a + b, rng.integers(3, size=1500))
    d = np.where(rng.random(1500) < 0.7, c, rng.integers(3, size=1500))
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e})


@pytest.fixture(scope="module")
def sparse():
    return np.random.default_rng(1).integers(5, size=(400, 4))


@pytest.mark.parametrize(
    "settings",
    [
        {"variant": "orig"},
        {"variant": "stable", "orient_rule": "pvalue"},
        {"variant": "parallel", "orient_rule": "effect", "n_jobs": 2},
    ],
)
def test_pgmpy_finds_the_graph(collider, settings):
    discovery = pytest.importorskip("pgmpy.causal_discovery")
    labels = collider.map("level {}".format)
    test = condep.adapters.pgmpy.CITest(labels)
    search = discovery.PC(ci_test=test, return_type="pdag", show_progress=False, **settings)
    assert set(search.fit(labels).causal_graph_.edges) == {("a", "c"), ("b", "c"), ("c", "d")}


def test_pgmpy_answers_do_not_depend_on_order_or_threads(sparse):
    def pvalue(order, rng=0):
        test = pickle.loads(pickle.dumps(condep.adapters.pgmpy.CITest(sparse, rng=rng)))
        test(*order[:2], order[2:], data=None)
        return test.p_value_

    assert len({pvalue(order) for order in ([0, 1, 2, 3], [1, 0, 3, 2])}) == 1
    assert len({pvalue([0, 1, 2, 3], rng) for rng in range(5)}) > 1

    questions = [(x, y, z, 0.5) for x, y, *z in permutations(range(4))]
    shared, alone = (condep.adapters.pgmpy.CITest(sparse) for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda question: shared(*question), questions))
    assert answers == [alone(*question) for question in questions[::-1]][::-1]


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_the_level_holds_on_sparse_tables(alpha):
    data = np.random.default_rng(2).integers(4, size=(200, 62))
    test = condep.adapters.pgmpy.CITest(data)
    pairs = [(x, y) for x in range(60) for y in range(x)]
    rate = np.mean([not test(x, y, [60, 61], alpha) for x, y in pairs])
    assert abs(rate - alpha) < 3 * np.sqrt(alpha / len(pairs))


@pytest.fixture
def causallearn():
    pytest.importorskip("causallearn")
    return condep.adapters.causallearn


def test_causal_learn_finds_the_graph(collider, causallearn):
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.ConstraintBased.PC import pc

    data = collider.to_numpy(float, copy=True)
    data[::50, 3] = np.nan
    found = pc(data, 0.01, "condep", show_progress=False, rng=3)
    assert set(found.find_fully_directed()) == {(0, 2), (1, 2), (2, 3)}
    graph, _ = fci(data, "condep", 0.01, show_progress=False)
    assert {frozenset(collider.columns[pair]) for pair in np.argwhere(graph.graph)} == SKELETON


def test_causal_learn_gets_the_permutation_pvalue(sparse, causallearn):
    expected = condep.independence_test(sparse, [0, 1], given=[2, 3], method="permutation", rng=0)
    found = causallearn.CITest(sparse)(0, 1, [2, 3])
    assert found == pytest.approx(expected.pvalue, rel=0.35)
    assert found == causallearn.CITest(sparse)(np.int64(1), 0, (3, 2))


def test_causal_learn_never_serves_another_tests_cache(sparse, causallearn, tmp_path):
    from causallearn.utils.cit import CIT

    path = str(tmp_path / "cache.json")
    theirs = CIT(sparse, "gsq", cache_path=path)
    theirs.SAVE_CACHE_CYCLE_SECONDS = -1
    assert theirs(0, 1, [2, 3]) == theirs(0, 1, [2, 3])
    assert CIT(sparse, "condep", cache_path=path)(0, 1, [2, 3]) != theirs(0, 1, [2, 3])


@pytest.fixture
def tigramite():
    pytest.importorskip("tigramite")
    return condep.adapters.tigramite


def test_tigramite_finds_the_lagged_links(tigramite):
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    rng = np.random.default_rng(0)
    series = rng.integers(3, size=(800, 3))
    copied = rng.random((800, 3)) < 0.5
    for t in range(2, 800):
        series[t] = np.where(copied[t], series[[t - 1, t - 1, t - 2], [0, 0, 1]], series[t])
    search = PCMCI(DataFrame(series), tigramite.CITest())
    for graph in (
        search.run_pcmci(tau_max=2, pc_alpha=0.05, alpha_level=0.002)["graph"],
        search.run_pcmciplus(tau_max=2, pc_alpha=0.002)["graph"],
    ):
        assert np.argwhere(graph != "").tolist() == [[0, 0, 1], [0, 1, 1], [1, 2, 2]]


def test_tigramite_takes_vectors_in_any_order(sparse, tigramite):
    def run(x, y, z):
        return tigramite.CITest().run_test_raw(sparse[:, x], sparse[:, y], sparse[:, z])

    assert run([0], [1], [2, 3]) == run([1], [0], [3, 2])
    joint = condep.independence_test(sparse, [[0, 1], 2], given=3)
    assert run([0, 1], [2], [3])[0] == pytest.approx(joint.cmi)


def test_tigramite_refuses_what_it_cannot_honour(tigramite):
    with pytest.raises(TypeError, match="sig_blocklength"):
        tigramite.CITest(sig_blocklength=5)
    with pytest.raises(ValueError, match="continuous"):
        tigramite.CITest().run_test_raw(*np.random.default_rng(0).random((2, 50, 1)))
