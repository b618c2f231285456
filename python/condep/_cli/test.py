"""condep test."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

import pandas as pd

from condep._api.independence import choose_test, independence_test
from condep._base.checks import check_probability
from condep._base.reports import format_pvalue, format_report, plain, printable
from condep._cli.inputs import call
from condep._cli.outputs import Outputs
from condep._cli.parser import FIGURES, TABLES
from condep._tests.independence.result import IndependenceResult

_MOST_PRINTED_ROWS = 100
_OF_LABELS = ("cells", "strata")
"""The tables that have the user's own columns, whatever their names."""
_REPEATED = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
"""The columns of pairs that say what those of the effect do."""


def _figures(result: IndependenceResult, part: str, alpha: float) -> dict[str, Any]:
    if part == "interval":
        return {"level": 1 - alpha, **asdict(result.confidence_interval(1 - alpha))}
    if part == "critical-value":
        return {"alpha": alpha, "statistic": result.critical_value(alpha)}
    return dict(getattr(result, part)()._asdict())


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else printable(value)


def _printed(part: str, table: pd.DataFrame) -> str:
    head = table.head(_MOST_PRINTED_ROWS)
    shown = head.astype(object).map(_cell)
    if part not in _OF_LABELS:
        logs = head.columns.intersection(["log_pvalue", "odds_ratio_log_pvalue"])
        for name in logs:
            shown[name.replace("log_", "")] = head[name].map(format_pvalue, na_action="ignore")
        shown = shown.mask(head.isna(), "").drop(columns=[*logs, *_REPEATED], errors="ignore")
        shown = shown.loc[:, (shown != "").any()]
    shown = shown.rename(columns=printable)
    text = f"{part}\n{shown.to_string(index=False)}"
    if hidden := len(table) - len(shown):
        text += f"\n... and {hidden:,} more rows, which --output writes."
    return text


def _as_row(values: dict[str, Any]) -> pd.DataFrame:
    for key, separator in (("columns", ", "), ("given", ", "), ("notes", " ")):
        values[key] = separator.join(map(str, values[key]))
    for part in values.pop("components"):
        values[f"{part['test']}_pvalue"] = part["pvalue"]
    if effect := values.pop("effect"):
        orders = (" vs ".join(map(str, (x[-1], x[0]))) for x in effect["levels"].values())
        values |= {"effect_name": effect["name"], "effect": effect["estimate"]}
        values |= {"effect_low": effect["low"], "effect_high": effect["high"]}
        values["effect_levels"] = "; ".join(orders)
    return pd.json_normalize(values, sep="_")


def _refuse_idle_flags(arguments: Namespace) -> None:
    options = vars(arguments)
    if "alpha" in options and {"interval", "critical-value"}.isdisjoint(options.get("show", ())):
        raise ValueError(
            "--alpha must go with --show interval or critical-value, whose level it is."
        )
    test, method = options.get("test", "auto"), options.get("method", "auto")
    if "n_resamples" in options and not choose_test(test, method).is_random:
        flag = f"--test {test}" if method == "auto" else f"--method {method}"
        raise ValueError(f"--n-resamples does not apply to {flag}, which draws none.")


def run(arguments: Namespace) -> None:
    _refuse_idle_flags(arguments)
    outputs = Outputs(arguments)
    alpha = check_probability("alpha", getattr(arguments, "alpha", 0.05))
    parts = dict.fromkeys(getattr(arguments, "show", ()))
    if outputs.wants_table and len(parts.keys() & TABLES) > 1:
        raise ValueError("That --output holds one table. Name one in --show, or write .json.")

    result = call(independence_test, arguments)
    figures = {part: _figures(result, part, alpha) for part in parts if part in FIGURES}
    tables = {part: getattr(result, part)() for part in parts if part in TABLES}

    sections = [str(result)]
    for part, values in figures.items():
        sections.append(format_report(part, [(k, _cell(v)) for k, v in values.items()]))
    sections += [_printed(part, table) for part, table in tables.items()]
    summary = result.to_dict() | {
        part.replace("-", "_"): plain(values) for part, values in figures.items()
    }

    def everything() -> dict[str, Any]:
        return summary | {part: plain(table.to_dict("records")) for part, table in tables.items()}

    table = next(iter(tables.values())) if tables else _as_row(summary.copy())
    outputs.deliver("\n\n".join(sections), table, everything, result.plot)
