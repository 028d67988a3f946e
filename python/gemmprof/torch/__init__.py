"""gemmprof's kernels inside PyTorch."""

from ._launch import forget_plans, use_plan
from ._ops import grouped_linear, linear, scaled_linear
from ._optimize import Optimization, optimize
from ._quantized import QuantizedWeight, pack_weight, quantized_linear

__all__ = [
    "Optimization",
    "QuantizedWeight",
    "forget_plans",
    "grouped_linear",
    "linear",
    "optimize",
    "pack_weight",
    "quantized_linear",
    "scaled_linear",
    "use_plan",
]
