"""Dependence between continuous variables: MIC and distance correlation."""

from condep._continuous.distance import DistanceCorrelationResult, distance_correlation
from condep._continuous.interaction import InteractionMicResult, interaction_mic
from condep._continuous.maximal import MicResult, mic
from condep._continuous.residual import (
    ResidualDistanceCorrelationResult,
    residual_distance_correlation,
)
from condep._continuous.scan import mic_scan

__all__ = [
    "DistanceCorrelationResult",
    "InteractionMicResult",
    "MicResult",
    "ResidualDistanceCorrelationResult",
    "distance_correlation",
    "interaction_mic",
    "mic",
    "mic_scan",
    "residual_distance_correlation",
]
