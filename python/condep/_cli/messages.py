"""Errors and notes, in the words of the command line."""

import re
import sys

_WORDS = (
    "against|bins|correction|counts|decimal|encoding|exclude|given|method|missing|on|sep|shard|"
    "sheet|size|target|top|workers"
)

# Quoted text is the user's own, and is matched only so that it is passed over.
_OPTION = re.compile(
    rf"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?<![\w-])(?P<flag>
        min_rows|n_resamples|na_values|pad_rows|rank_by|rng|similar_labels|skip_footer|skip_rows
        | (?:(?<=[Ss]et\ )|(?<=[Uu]se\ )|(?<=lower\ )|(?<=it\ with\ )|(?<=named\ in\ ))
          (?:{_WORDS})
        | ^(?:{_WORDS}|alpha|c)(?=\ (?:must|may|for|names)\ )
    )\b
    | (?P<declare>declare\ (?:it|the\ column)\ categorical)""",
    re.VERBOSE,
)


def _respell(match: re.Match[str]) -> str:
    if match["declare"]:
        return "name it in --categorical"
    if name := match["flag"]:
        return "--seed" if name == "rng" else "--" + name.replace("_", "-")
    return match[0]


def with_flags(message: str) -> str:
    """Return a message of the library with its options spelled as flags."""
    return _OPTION.sub(_respell, message)


def say(kind: str, message: object) -> None:
    print(f"condep: {kind}: {with_flags(str(message))}", file=sys.stderr)
