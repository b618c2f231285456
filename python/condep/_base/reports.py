"""Reports that print as plain text, and values for JSON."""

import html
import math
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def format_pvalue(log_pvalue: float, digits: int = 4) -> str:
    if log_pvalue > -700:
        return f"{math.exp(log_pvalue):.{digits}g}"
    exponent, fraction = divmod(log_pvalue / math.log(10), 1)
    mantissa, _, carry = f"{10**fraction:.2e}".partition("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def format_count(count: int) -> str:
    return f"{count:,}" if count < 10**18 else f"about 1e{math.log10(count):.0f}"


def printable(text: object) -> str:
    """Return text with its control characters escaped, so that a terminal cannot act on them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def format_label(label: object) -> str:
    """Return a level as text. pandas turns whole numbers into floats where some are missing."""
    return str(label).removesuffix(".0") if isinstance(label, float) else printable(label)


def format_names(names: Iterable[object], most: int = 8) -> str:
    listed = [printable(name) for name in names]
    if len(listed) > most:
        return f"{', '.join(listed[: most - 1])} and {len(listed) - most + 1:,} more"
    return ", ".join(listed)


def plain(value: Any) -> Any:
    """Return a name, a label or a collection of them as a value that JSON can hold."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    # Readers take every number as a float, and Python refuses to write the longest integers.
    if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def format_report(title: str, rows: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> str:
    rows = list(rows)
    width = max(len(label) for label, _ in rows)
    lines = [title, *(f"  {label:<{width}}  {text}" for label, text in rows)]
    lines += [textwrap.fill(f"Note: {note}", 88, subsequent_indent="      ") for note in notes]
    return "\n".join(lines)


def format_html(
    title: str,
    facts: Iterable[tuple[str, str]],
    rows: Sequence[Sequence[str]],
    notes: Iterable[str],
) -> str:
    """Return a report for a notebook, with a table whose first row holds its headings."""

    def tagged(tag: str, text: str, style: str = "") -> str:
        # MathJax pairs no dollar signs across tags, even where it overlooks the classes below.
        safe = re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))
        return f"<{tag}{style}>{safe}</{tag}>"

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(tagged(tag, cell) for cell in cells)}</tr>"

    left = ' style="text-align: left"'
    stated = (f"<tr>{tagged('th', k, left)}{tagged('td', v, left)}</tr>" for k, v in facts)
    parts = [f"<p>{tagged('b', title)}</p>", f"<table>{''.join(stated)}</table>"]
    if rows:
        body = "".join(line("td", row) for row in rows[1:])
        head = f"<thead>{line('th', rows[0])}</thead>"
        parts.append(f'<table class="dataframe">{head}<tbody>{body}</tbody></table>')
    parts += (tagged("p", note) for note in notes)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Report:
    """Shows a result's ``__str__`` at a prompt and in a notebook."""

    __slots__ = ()

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # MathJax skips <pre>, so a label such as $x$ stays text too.
        return f"<pre>{html.escape(str(self))}</pre>"
