"""Tests of conditional dependence, with p-values that hold on sparse tables."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from condep import adapters as adapters
    from condep._continuous import DistanceCorrelationResult as DistanceCorrelationResult
    from condep._continuous import InteractionMicResult as InteractionMicResult
    from condep._continuous import MicResult as MicResult
    from condep._continuous import (
        ResidualDistanceCorrelationResult as ResidualDistanceCorrelationResult,
    )
    from condep._continuous import distance_correlation as distance_correlation
    from condep._continuous import interaction_mic as interaction_mic
    from condep._continuous import mic as mic
    from condep._continuous import mic_scan as mic_scan
    from condep._continuous import residual_distance_correlation as residual_distance_correlation
    from condep._data.dataset import Dataset as Dataset
    from condep._files import FileTable as FileTable
    from condep._files import read as read
    from condep._independence.m_matrix import m_eigenvalues as m_eigenvalues
    from condep._independence.m_matrix import m_matrix as m_matrix
    from condep._independence.result import IndependenceResult as IndependenceResult
    from condep._independence.test import independence_test as independence_test
    from condep._interaction.result import InteractionResult as InteractionResult
    from condep._interaction.test import interaction_test as interaction_test
    from condep._measures import entropy as entropy
    from condep._measures import information_distance as information_distance
    from condep._measures import interaction_distance as interaction_distance
    from condep._measures import interaction_information as interaction_information
    from condep._measures import multiinformation as multiinformation
    from condep._measures import mutual_information as mutual_information
    from condep._scan.independence import independence_scan as independence_scan
    from condep._scan.interaction import interaction_scan as interaction_scan
    from condep._scan.merging import merge_scans as merge_scans
    from condep._scan.result import ScanResult as ScanResult

# Names load on first use, so that the command line can answer before NumPy and pandas are imported.
_MODULES = {
    "Dataset": "_data.dataset",
    "independence_test": "_independence.test",
    "IndependenceResult": "_independence.result",
    "m_matrix": "_independence.m_matrix",
    "m_eigenvalues": "_independence.m_matrix",
    "entropy": "_measures",
    "mutual_information": "_measures",
    "multiinformation": "_measures",
    "interaction_information": "_measures",
    "information_distance": "_measures",
    "interaction_distance": "_measures",
    "interaction_test": "_interaction.test",
    "InteractionResult": "_interaction.result",
    "independence_scan": "_scan.independence",
    "interaction_scan": "_scan.interaction",
    "merge_scans": "_scan.merging",
    "ScanResult": "_scan.result",
    "mic": "_continuous",
    "MicResult": "_continuous",
    "InteractionMicResult": "_continuous",
    "DistanceCorrelationResult": "_continuous",
    "ResidualDistanceCorrelationResult": "_continuous",
    "mic_scan": "_continuous",
    "interaction_mic": "_continuous",
    "distance_correlation": "_continuous",
    "residual_distance_correlation": "_continuous",
    "read": "_files",
    "FileTable": "_files",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            value = getattr(import_module(f"condep.{_MODULES[name]}"), name)
        elif name == "adapters":
            value = import_module("condep.adapters")
        elif name == "__version__":
            value = import_module("importlib.metadata").version("condep")
        else:
            raise AttributeError(f"module 'condep' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
