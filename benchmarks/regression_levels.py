"""How often the regression test rejects a true null hypothesis, on simulated columns.

Usage: python -m benchmarks.regression_levels [STUDY...]
"""

from itertools import product

import numpy as np
from benchmarks import regression_api as api
from benchmarks.harness import print_table, run_studies
from benchmarks.regression_data import (
    CONFOUNDERS,
    DESIGNS,
    SHAPES,
    all_pairs,
    cluster_effects,
    clustered,
    cohort,
    crossed,
    draw,
    frame_of,
    nhanes,
    standard,
    with_missing,
)


def over_alpha(logs, alpha):
    return f"{np.mean(np.concatenate(logs) < np.log(alpha)) / alpha:.2f}"


def null_logs(rng, n, width, shape, kinds, count, *, missing=False):
    """Test many columns that are independent given a cohort's confounders."""
    confounders, z = cohort(rng, n, width)
    columns = [c for kind in kinds for c in draw(rng, kind, SHAPES[shape](z), z, count)]
    if missing:
        columns = [with_missing(rng, column, z) for column in columns]
        confounders["bmi"] = np.where(rng.random(n) < 0.03, np.nan, confounders["bmi"])
    sets = all_pairs(count) if len(kinds) == 1 else crossed(*[count] * len(kinds))
    return api.log_pvalues(frame_of(confounders, columns), sets, list(confounders))


def _level(n, width, n_tables, count):
    kinds = ["flag 30%", "flag 25", "ordinal", "nominal", "measured", "skewed", "spread"]
    rows, missing = [], n == 1000
    for kind in kinds:
        rows.append({"columns": kind})
        for shape in SHAPES:
            rng = np.random.default_rng([n, width, len(rows), 1])
            logs = [
                null_logs(rng, n, width, shape, [kind], count, missing=missing)
                for _ in range(n_tables)
            ]
            rows[-1][shape] = f"{over_alpha(logs, 0.05)} / {over_alpha(logs, 0.01)}"
    title = (
        f"n = {n:,}, {width} confounders{', 13% missing' * missing}, {sum(map(len, logs)):,} tests"
    )
    print_table(f"Rejections over α at 5% / 1%: {title}", rows)


def small():
    _level(200, 1, 2, 70)
    _level(200, 3, 3, 70)


def crowded():
    _level(200, 10, 3, 60)


def medium():
    _level(1000, 6, 2, 70)


def large():
    _level(10_000, 10, 1, 40)


def survey():
    """Simulate columns on the confounders of NHANES."""
    people = nhanes()[1].dropna(subset=CONFOUNDERS)[CONFOUNDERS]
    age, bmi, income = (people[name].to_numpy(float) for name in ("age", "bmi", "income_ratio"))
    sex, race, smoking = (people[name].cat.codes.to_numpy() for name in ("sex", "race", "smoking"))
    signals = {
        "hinges": np.maximum(age - 45, 0) / 12 + np.abs(bmi - 24) / 6 - np.log(income + 0.3),
        "age by sex": np.where(sex, np.tanh((age - 50) / 8), (age - 50) / 30) + race * bmi / 60,
        "saturating": np.minimum(np.exp(age / 40 + np.log(bmi) + smoking / 3) / 100, 3),
        "U by smoking": (smoking - 0.5) * np.log(bmi / 27) ** 2 * 8 + np.sqrt(age * income) / 6,
        "thresholds": 1.0 * (age >= 65) + (bmi >= 30) + 0.5 * (income < 1.3),
        "either threshold": 1.0 * ((age >= 65) | (bmi >= 30)),
    }
    rows = []
    for kind in "flag 30%", "flag 170", "flag 27", "ordinal", "measured", "skewed":
        rows.append({"columns": kind})
        for name, signal in signals.items():
            rng = np.random.default_rng(len(rows))
            columns = draw(rng, kind, standard(signal), [standard(age)], 70)
            frame = frame_of({c: people[c].array for c in people}, columns)
            logs = [api.log_pvalues(frame, all_pairs(70), CONFOUNDERS)]
            rows[-1][name] = f"{over_alpha(logs, 0.05)} / {over_alpha(logs, 0.01)}"
    print_table(f"Rejections over α at 5% / 1%: NHANES, n = {len(people):,}, 2,415 tests", rows)


def _tails(*cases):
    rows = []
    for n, width, shape, kinds, count in cases:
        logs = [null_logs(np.random.default_rng(len(rows)), n, width, shape, kinds, count)]
        row = {"columns": " × ".join(kinds), "n": f"{n:,}", "confounders": f"{width}, {shape}"}
        alphas = [
            alpha for alpha in (0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6) if alpha * len(logs[0]) >= 4
        ]
        rows.append(
            row | {"tests": f"{len(logs[0]):,}"} | {f"{a:g}": over_alpha(logs, a) for a in alphas}
        )
    print_table("Rejections over α in the far tail, where at least 4 are expected", rows)


def flag_tails():
    _tails(
        (200, 3, "linear", ["flag 25"], 4500),
        (1000, 10, "additive", ["flag 25"], 3000),
        (1000, 3, "products", ["flag 30%"], 3000),
        (100_000, 10, "additive", ["flag 100"], 400),
        (1000, 3, "linear", ["flag 50"] * 3, 100),
    )


def other_tails():
    _tails(
        (200, 3, "additive", ["measured"], 3000),
        (500, 3, "linear", ["spread"], 1500),
        (500, 3, "index", ["flag 25", "skewed"], 1000),
        (500, 3, "linear", ["nominal"], 1000),
        (100_000, 3, "products", ["measured"], 50),
    )


def mixed():
    kinds, rows = ["flag 40", "ordinal", "nominal", "skewed", "many zeros", "whole"], []
    for k, first in enumerate(kinds[:-1]):
        rows.append({"columns": first} | dict.fromkeys(kinds[1:], ""))
        for second in kinds[k + 1 :]:
            rng = np.random.default_rng([k, len(second)])
            logs = [null_logs(rng, 500, 4, "additive", [first, second], 150)]
            rows[-1][second] = " / ".join(over_alpha(logs, alpha) for alpha in (0.05, 0.01, 1e-3))
    print_table("Rejections over α at 5% / 1% / 0.1%: n = 500, 4 confounders, 22,500 tests", rows)


def codes():
    rows = []
    for n, n_clinics in (300, 30), (2000, 40), (2000, 250), (2000, 700):
        rows.append({"n": f"{n:,}", "clinics": n_clinics})
        for kind, spread in product(("flag 30%", "flag 40", "measured"), (0.3, 0.8)):
            rng, logs = np.random.default_rng([n, n_clinics]), []
            for _ in range(3):
                confounders, z = cohort(rng, n, 3)
                clinic = confounders["clinic"] = rng.integers(n_clinics, size=n)
                signal = 0.7 * SHAPES["linear"](z) + spread * rng.normal(size=n_clinics)[clinic]
                frame = frame_of(confounders, draw(rng, kind, signal, z, 40))
                logs.append(api.log_pvalues(frame, all_pairs(40), list(confounders)))
            rows[-1][f"{kind}, SD {spread}"] = over_alpha(logs, 0.05)
    print_table(
        "Rejections over α at 5%, given clinic codes as whole numbers, with effects of this SD",
        rows,
    )


def designs():
    rows = []
    for kinds in (
        ["flag 25%"],
        ["flag 5%"],
        ["flag 1.5%"],
        ["ordinal"],
        ["nominal"],
        ["measured"],
        ["skewed"],
        ["flag 5%", "measured"],
        ["flag 25%"] * 3,
        ["flag 5%", "ordinal", "measured"],
    ):
        rows.append({"columns": " × ".join(kinds)})
        count = (40, 25, 14)[len(kinds) - 1]
        for name, spread in DESIGNS.items():
            rng, logs = np.random.default_rng(len(rows)), []
            for _ in range(4):
                others, given, z, design = clustered(rng, name)
                signal = 0.8 * SHAPES["additive"](z)
                columns = [
                    c
                    for kind in kinds
                    for c in draw(
                        rng, kind, signal + cluster_effects(rng, others, spread, count), z, count
                    )
                ]
                sets = all_pairs(count) if len(kinds) == 1 else crossed(*[count] * len(kinds))
                logs.append(api.log_pvalues(frame_of(others, columns), sets, given, design))
            rows[-1][name] = " / ".join(over_alpha(logs, alpha) for alpha in (0.05, 0.01))
    print_table("Rejections over α under designs, at 5% / 1%", rows)


if __name__ == "__main__":
    run_studies(
        small, crowded, medium, large, survey, flag_tails, other_tails, mixed, codes, designs
    )
