"""Profiles matrix multiplication on NVIDIA GPUs."""

import importlib

from ._core import VERSION
from ._plan import Plan
from ._profile import profile, tune
from ._report import Error, Report

__all__ = ["Error", "Plan", "Report", "profile", "tune"]
__version__ = VERSION


def __getattr__(name: str) -> object:
    """`gemmprof.torch` imports PyTorch, so it is loaded only when it is used."""
    if name != "torch":
        raise AttributeError(f"module 'gemmprof' has no attribute {name!r}")
    return importlib.import_module(".torch", __name__)
