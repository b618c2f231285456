"""What a scan returns."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.choices import PlotKind, PlotMeasure
from condep._base.figures import Axes, Figure
from condep._base.reports import (
    Report,
    format_html,
    format_names,
    format_pvalue,
    format_report,
    plain,
    printable,
)
from condep._nulls.cautions import Facts, of_rows
from condep._nulls.corrections import LEVEL, from_logs
from condep._scan.inflation import inflation
from condep._scan.job import Scannable
from condep._scan.markers import UNPRINTED, find_clumps
from condep._scan.part import ROLES, Part, save_part
from condep._scan.table import build_table

type Sampler = Callable[[], NDArray[np.float64]]

_ROWS_SHOWN = 10
_WIDEST_CELL = 32
_CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini–Hochberg",
    "by": "Benjamini–Yekutieli",
    "permutation": "permutation",
    None: "none",
}


class ScanResult(Report):
    """The strongest findings of a scan. It prints as a short report."""

    __slots__ = ("_part", "_table", "_take_sample", "_test")

    def __init__(self, part: Part, test: Scannable, take_sample: Sampler | None = None) -> None:
        self._take_sample = take_sample
        if part.description.ranked_by == "pvalue":
            part = replace(part, found=part.found.in_order_of("log_pvalue"))
        self._part, self._table, self._test = part, build_table(part, test.name_columns), test

    def _sampled(self) -> Part:
        """Return the part, having evaluated any sample of the tests that was put off."""
        if take_sample := self._take_sample:
            found = self._part.found._replace(sample=take_sample())
            self._part, self._take_sample = replace(self._part, found=found), None
        return self._part

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds the sample, and none of the data that it came from.
        return type(self), (self._sampled(), self._test), (None, {"_table": self._table})

    @property
    def table(self) -> pd.DataFrame:
        """One row for each test that was kept, with the strongest evidence first."""
        return self._table

    @property
    def n_tests(self) -> int:
        """The number of tests in the whole scan, all of which the correction counts."""
        return self._part.n_tests

    @property
    def seed(self) -> int:
        """Passing it as ``rng`` repeats the scan, or any of its rows as a single test."""
        return self._part.seed

    @property
    def inflation(self) -> float | None:
        """λ of an interaction scan, from a random sample of its tests. It is near 1 if they hold.

        It is None for other scans, for a shard, and with under 20 tests.
        """
        found = None if self._part.shard else inflation(self._sampled().found.sample)
        return found and found.estimate

    def clumps(self, distance: int = 0) -> pd.DataFrame:
        """Group the rows of a scan of a genotype file that are the same signal.

        The strongest row leads a clump, and takes every row whose markers each lie in the stretch
        that is in linkage disequilibrium with one of its own, or within ``distance`` bases of it.
        The strongest row that is left leads the next. Returns the leads' rows of `table`, with
        ``n_rows``, the span ``start1`` to ``end1`` and so on, and the clump's ``rows``.
        """
        return find_clumps(self._part, build_table(self._part, self._test.name_columns), distance)

    @property
    def shard(self) -> tuple[int, int] | None:
        """``(i, n)`` for part i of n, or None for a whole scan."""
        shard = self._part.shard
        return None if shard is None else (shard.first, shard.of)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the table should know."""
        part, notes = self._part, list(self._part.description.notes)
        if n_skipped := part.found.n_skipped:
            notes.append(f"Skipped the {part.description.skipped}: {n_skipped:,}.")
        notes += self._cautions()
        notes += self._interaction_notes()
        if shard := part.shard:
            notes.append(
                f"This is part {shard.first} of {shard.of}, counted from 0. "
                "Merge all parts for the whole table."
            )
        n_resamples = part.description.n_resamples
        n_compared = 1 if part.correction in (None, "permutation") else self.n_tests
        if n_resamples and n_compared / (n_resamples + 1) > LEVEL:
            notes.append(
                f"With {n_resamples:,} resamples no p-value is below {1 / (n_resamples + 1):.2g}, "
                f"which is too few for a lone finding to survive the correction at {LEVEL}. "
                f"That takes {round(n_compared / LEVEL) - 1:,}."
            )
        return tuple(notes)

    def _cautions(self) -> Iterator[str]:
        rows, n_rows = self._part.found.rows, len(self._table)
        if "is_testable" not in rows:  # The first release did not record it.
            return iter(())
        known: dict[str, Any] = {name: rows[name] for name in Facts._fields if name in rows}
        if "log_pvalue" in rows:
            known["pvalue"] = from_logs(rows["log_pvalue"])
        whole = (
            f"all {n_rows:,} tests"
            if n_rows == self.n_tests
            else f"the {n_rows:,} rows kept (the other tests were not checked)"
        )
        return of_rows(self._test.cautions(), Facts(**known), whole)

    def _interaction_notes(self) -> Iterator[str]:
        part, table = self._sampled(), self._table
        if part.shard or not len(part.found.sample):
            return
        if (factor := inflation(part.found.sample)) and factor.is_high():
            yield (
                "λ is well above 1, so the p-values are probably too small. Look for relatives, "
                "population structure or a missing covariate."
            )
        if "same_chromosome" in table:
            n_near = int((table["same_chromosome"] & (table["pvalue_adjusted"] <= LEVEL)).sum())
            if n_near:
                yield (
                    f"In {n_near:,} of the rows that pass, both markers lie on one chromosome. If "
                    "they are near, one untyped variant can make them seem to interact."
                )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result of a shard to a file that `merge_scans` reads."""
        if self._part.shard is None:
            raise ValueError(
                "Only the result of a shard is saved as a part. For a whole scan, write its table."
            )
        save_part(self._part, Path(path))

    def plot(
        self,
        kind: PlotKind = "top",
        *,
        rows: int | None = None,
        by: PlotMeasure = "effect",
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the scan, in a new figure or in the Matplotlib axes ``ax``.

        ``kind`` is "top" for bars, "forest" for effects with their intervals, "heatmap",
        "network", or "qq" for a Q-Q plot of the p-values. ``rows`` is how many rows of the table
        to draw. With ``by="pvalue"``, lengths, colours and widths show p-values and not effects.
        """
        from condep._scan import plots

        plots.check_options(kind, rows, by)
        part = self._sampled() if kind == "qq" else self._part
        table = build_table(part, self._test.name_columns)  # The user may have changed theirs.
        return plots.plot_scan(part, table, kind, rows, by, ax, self._test.axis_labels)

    def to_dict(self) -> dict[str, Any]:
        """Return the options and the table as plain values, for JSON."""
        return {
            "scan": self._part.description.title,
            **plain(self._part.description.settings),
            "n_tests": self.n_tests,
            **({} if (factor := self.inflation) is None else {"inflation": factor}),
            "correction": self._part.correction,
            "seed": self.seed,
            "shard": plain(self.shard),
            "notes": list(self.notes),
            "table": plain_rows(self._table),
        }

    def __str__(self) -> str:
        return self._describe(_ROWS_SHOWN)

    def _repr_html_(self) -> str:
        facts, shown = self._summary(_ROWS_SHOWN)
        n_more = len(self._table) - len(shown)
        notes = [*self.notes, *[f"The table has {n_more:,} more rows."] * (n_more > 0)]
        rows = [list(shown.columns), *shown.to_numpy().tolist()] if len(shown) else []
        return format_html(self._part.description.title, facts, rows, notes)

    def _describe(self, n_rows: int, clumps: pd.DataFrame | None = None) -> str:
        facts, shown = self._summary(n_rows, clumps)
        report = format_report(self._part.description.title, facts, self.notes)
        return f"{report}\n\n{shown.to_string(index=False)}" if len(shown) else report

    def _summary(
        self, n_rows: int, clumps: pd.DataFrame | None = None
    ) -> tuple[list[tuple[str, str]], pd.DataFrame]:
        """Return the facts that a report states, and its first rows as text."""
        part, table = self._sampled(), self._table
        facts = [("Tests", f"{self.n_tests:,}, of which the table holds {len(table):,}")]
        for role in ROLES:
            if names := part.description.settings.get(role):
                facts.append((role.capitalize(), format_names(names)))
        headings = dict(self._test.headings)
        for name, heading in self._test.summarised.items():
            if name in table and len(values := table[name].unique()) == 1:
                facts += [(heading, values[0])] if values[0] else []
                headings[name] = None
        facts.append(("Ranked by", part.description.ranked_by))
        if "pvalue_adjusted" in table:
            n_below = int(np.sum(table["pvalue_adjusted"] <= LEVEL))
            verb = "passes" if n_below == 1 else "pass"
            text = f"{_CORRECTIONS[part.correction]}; {n_below:,} of these rows {verb} at {LEVEL}"
            facts.append(("Correction", text))
        if not part.shard and (factor := inflation(part.found.sample)):
            whose = "all" if factor.n_tests == self.n_tests else "a sample of"
            interval = f"95% interval {factor.low:.2f} to {factor.high:.2f}"
            text = f"λ = {factor.estimate:.2f} ({interval}), from {whose} {factor.n_tests:,} tests"
            facts.append(("Inflation", text))
        if clumps is not None:
            facts.append(("Clumps", f"{len(clumps):,}, each shown by its strongest row"))
            table = clumps
        return facts, _format_rows(table.head(n_rows).dropna(axis=1, how="all"), headings)


def plain_rows(table: pd.DataFrame) -> list[Any]:
    return list(map(plain, table.astype(object).where(table.notna(), None).to_dict("records")))


def _format_rows(head: pd.DataFrame, headings: Mapping[str, str | None]) -> pd.DataFrame:
    def text(cell: Any) -> str:
        if isinstance(cell, tuple):
            return format_names(cell)
        if pd.isna(cell):
            return ""
        return f"{cell:.4g}" if isinstance(cell, float) else printable(cell)

    def shortened(cell: Any) -> str:
        whole = text(cell)
        return whole if len(whole) <= _WIDEST_CELL else whole[: _WIDEST_CELL - 1] + "…"

    headings = {"pvalue_adjusted": "adjusted", "log_pvalue": None, "hypothesis": None, **headings}
    loci = head.filter(regex=UNPRINTED)
    kept = [name for name in head.columns if headings.get(name, name) and name not in loci]
    shown = head[kept].astype(object).map(shortened)
    if "log_pvalue" in head:
        shown["pvalue"] = head["log_pvalue"].map(format_pvalue)
    if "pvalue_adjusted" in head:
        is_floored = head["pvalue_adjusted"] <= sys.float_info.min
        shown["pvalue_adjusted"] = shown["pvalue_adjusted"].mask(is_floored, "<1e-307")
    return shown.rename(columns=headings)
