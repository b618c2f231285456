"""The tests and scans, in the forms that causal-discovery packages and scikit-learn take."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from condep.adapters import causallearn as causallearn
    from condep.adapters import pgmpy as pgmpy
    from condep.adapters import sklearn as sklearn
    from condep.adapters import tigramite as tigramite


def __getattr__(name: str) -> ModuleType:
    if name in ("pgmpy", "causallearn", "sklearn", "tigramite"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
