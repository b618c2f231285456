"""A progress bar with the time remaining, which appears only when a job turns out to be long."""

import sys
import time
from functools import cached_property
from typing import Any, Self

DELAY = 2.0
"""Seconds before a bar that was not asked for appears."""


def check_progress(progress: object) -> None:
    if not (progress is None or isinstance(progress, bool)):
        raise TypeError(f"progress must be True, False or None, not {progress!r}.")


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A context in which ``reach`` moves a bar on stderr.

    With ``progress=None`` it shows after a delay, in a terminal or notebook only.
    """

    def __init__(self, total: int, progress: bool | None, unit: str = "tests") -> None:
        check_progress(progress)
        self._total, self._unit, self._asked = total, unit, progress
        self._due = time.monotonic() + (0 if progress else DELAY)
        self._bar: Any = None

    @cached_property
    def _is_wanted(self) -> bool:
        return _someone_is_watching() if self._asked is None else self._asked

    def reach(self, done: float) -> None:
        """Say how much of the total is done."""
        if self._bar is not None:
            self._bar.update(int(done) - self._bar.n)
        elif time.monotonic() >= self._due and self._is_wanted:
            from tqdm import tqdm

            self._bar = tqdm(
                total=self._total,
                initial=int(done),
                unit=f" {self._unit}",
                unit_scale=True,
                miniters=0,
                smoothing=0,  # The recent rate would make the time remaining jump.
                leave=bool(self._asked),
            )

    def __enter__(self) -> Self:
        if self._asked:
            self.reach(0)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._bar is not None:
            if error is None:
                self.reach(self._total)
            self._bar.close()
