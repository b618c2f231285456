"""SAS, Stata and SPSS files, whose columns have types, and may have labels for their codes."""

import io
import re
from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from condep._base.checks import import_extra
from condep._base.messages import Message, Option, message
from condep._data.sources import PandasSource
from condep._files.options import Options
from condep._files.table import cell_text, identifiers_of
from condep._files.typed import TypedTable, without_markers

_XPORT_RECORD = 80
_NO_ANSWER = re.compile(
    r"\b(?:refus|missing|unknown|no answer|not (?:applicable|answered|asked|ascertained|stated)"
    r"|inapplicable|do(?:n['’]?t| not) know|prefer not)|^(?:dk|n/?a)$",
    re.IGNORECASE,
)


class LabelledTable(TypedTable):
    """``labels`` has each column's labels by their codes, and ``scales`` its SPSS measure."""

    def __init__(
        self,
        frame: pd.DataFrame,
        labels: Mapping[Hashable, Mapping[Any, str]],
        scales: Mapping[Hashable, str],
        options: Options,
    ) -> None:
        super().__init__(PandasSource(frame), options, is_file=True)
        self._labels, self._scales = labels, scales

    def _identifiers(self, name: Hashable) -> list[str | None]:
        return identifiers_of(self._source.values(name))

    def _values(self, name: Hashable) -> Any:
        values, labels = super()._values(name), self._labels.get(name)
        if not labels:
            return values
        values = self._without_labels_asked(np.asarray(values), name)
        codes = [code for code in pd.Series(values).dropna().unique().tolist() if code != ""]
        scale, is_declared = self._scales.get(name), name in self._options.categorical
        are_levels = is_declared or scale in ("nominal", "ordinal") or labels.keys() >= set(codes)
        is_ordered = scale == "ordinal" and not is_declared
        if (is_ordered or not are_levels) and not self._options.missing.settles(name):
            _refuse_no_answer(name, {code: labels[code] for code in codes if code in labels})
        if not (are_levels and codes):
            return values
        if is_ordered and not isinstance(codes[0], str):
            # An answer that nobody chose still keeps its neighbours apart.
            low, high = min(codes), max(codes)
            codes += [code for code in labels if code not in codes and low < code < high]
        codes.sort()
        texts = [labels.get(code, "").strip() or cell_text(code) for code in codes]
        n_codes = Counter(texts)
        texts = [
            text if n_codes[text] == 1 else f"{text} ({cell_text(code)})"
            for text, code in zip(texts, codes, strict=True)
        ]
        positions = pd.Index(codes).get_indexer(pd.Index(values))
        return pd.Categorical.from_codes(positions, pd.Index(texts), is_ordered)

    def _without_labels_asked(self, values: Any, name: Hashable) -> Any:
        """``na_values`` may name a label as well as its code."""
        asked = self._options.missing.asked(name)
        codes = frozenset(cell_text(c) for c, label in self._labels[name].items() if label in asked)
        if codes:
            earlier = self._markers_in(name)
            values, found = without_markers(values, name, codes)
            self._markers_read[name] = {**earlier, **found}
        return values


def _refuse_no_answer(name: Hashable, labels: Mapping[Any, str]) -> None:
    """Refuse a code such as 99 for "Refused", which would count as a large value."""
    if found := {code: label for code, label in labels.items() if _NO_ANSWER.search(label)}:
        listed = ", ".join(f"{cell_text(code)} for {label!r}" for code, label in found.items())
        raise ValueError(
            Message.of(
                f"Column {name!r} has {listed}, which the file does not declare missing. If it is "
                "missing, set ",
                Option("na_values", {name: list(found.values())}),
                ". If it is a value, set ",
                Option("na_values", {name: []}),
                ".",
            )
        )


def read_labelled(
    function: str,
    kind: str,
    content: bytes,
    options: Options,
    origin: str,
    catalogue: Path | None = None,
) -> LabelledTable:
    """``function`` is pyreadstat's. It reads the values that a file declares missing as such."""
    pyreadstat = import_extra("pyreadstat", "io")
    try:
        frame, about = getattr(pyreadstat, function)(io.BytesIO(content), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        is_encoding = isinstance(error, UnicodeError) or "encoding" in str(error)
        advice = "Set `encoding`." if is_encoding else "It may be damaged or cut short."
        raise ValueError(f"Cannot read {origin} as {kind}: {error}. " + message(advice)) from None
    if function == "read_xport":
        _check_xport(content, len(frame) * sum(about.variable_storage_width.values()), origin)
    # ReadStat passes over an end that is cut among the labels.
    if content.startswith(b"<stata_dta>") and b"</stata_dta>" not in content[-64:]:
        raise ValueError(f"The file {origin} is cut short.")
    labels, notes = about.variable_value_labels, list[str]()
    if catalogue and about.variable_to_label:
        labels, notes = _labels_in(catalogue, about.variable_to_label, options, pyreadstat)
    table = LabelledTable(frame.infer_objects(), labels, about.variable_measure, options)
    table.notes += tuple(notes)
    return table


def catalogue_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file that bears the name of the data, or its default name."""
    stem = path.name[: path.name.lower().rfind(".sas7bdat")]
    names = (f"{stem}.sas7bcat", f"{stem}.SAS7BCAT", "formats.sas7bcat", "FORMATS.SAS7BCAT")
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def _labels_in(
    catalogue: Path, formats: Mapping[str, str], options: Options, pyreadstat: Any
) -> tuple[dict[str, Any], list[str]]:
    """Return each column's labels, and a note. The data are whole without them."""

    def bare(name: str) -> str:
        return name.rstrip(".0123456789").upper()  # SMOKE8. is SMOKE at a width of 8.

    try:
        about = pyreadstat.read_sas7bcat(catalogue, encoding=options.encoding)[1]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        return {}, [f"Columns hold their codes, since {catalogue.name!r} cannot be read: {error}."]
    known = {bare(name): labels for name, labels in about.value_labels.items()}
    labels = {name: known[bare(own)] for name, own in formats.items() if bare(own) in known}
    return labels, [f"Value labels are from {catalogue.name!r}."] * bool(labels)


def _check_xport(content: bytes, n_read: int, origin: str) -> None:
    """The format does not count its rows, but pads the last one with spaces to a whole record."""
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise ValueError(f"The file {origin} holds several data sets. Export each by itself.")
    end = content.find(b"HEADER RECORD*******OBS") + _XPORT_RECORD + n_read
    if len(content) % _XPORT_RECORD or content[end:].strip():
        raise ValueError(f"The file {origin} is cut short.")
