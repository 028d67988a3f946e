"""Calls a user's function on the profiler's buffers. Only a contender imports PyTorch."""

import contextlib
import functools
import importlib
import inspect
import json
import runpy
import sys
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter
from pathlib import Path
from typing import Any

from . import _core

Kernels = Mapping[str, Callable[..., Any]]
View = tuple[object, str, list[int], list[int]]  # Bytes, type, shape and strides.

_DTYPES = {
    "bf16": "bfloat16",
    "tf32": "float32",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "cf16": "complex32",
    "cf32": "complex64",
    "cf64": "complex128",
}
_STEMS = {"f": "float", "s": "int", "u": "uint"}

_loaded: dict[str, Kernels] = {}


class PluginError(Exception):
    """Its text is the whole message."""


def describe(error: BaseException) -> str:
    if isinstance(error, PluginError):
        return str(error)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    frames = [frame for frame in frames if "runpy" not in frame.filename]
    place = f" ({frames[0].filename}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


@contextlib.contextmanager
def offered(callables: Kernels) -> Iterator[None]:
    _loaded[_core.HOSTS_KERNELS] = callables
    path = sys.path.copy()
    try:
        yield
    finally:
        sys.path[:] = path
        _loaded.clear()  # A script may be edited before the next run.


def _kernels_in(script: str) -> Kernels:
    if script not in _loaded:
        sys.path.insert(0, str(Path(script).parent))  # As when Python runs it.
        kernels = runpy.run_path(script, run_name=Path(script).stem).get("KERNELS")
        if not isinstance(kernels, Mapping) or not kernels:
            raise PluginError('it must define KERNELS, such as {"mine": function}')
        _loaded[script] = kernels
    return _loaded[script]


def names_in(script: str) -> list[str]:
    for name, function in _kernels_in(script).items():
        if not isinstance(name, str) or not callable(function):
            raise PluginError(f"{name!r} must be a name, with something callable as its value")
    importlib.import_module("torch")
    return list(_kernels_in(script))


def _parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """Those after the two inputs that a keyword can give."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # One of PyTorch's own: torch.mm takes out, and Tensor.mm does not.
        is_method = inspect.ismethoddescriptor(function)
        return {} if is_method else {"out": Parameter("out", Parameter.KEYWORD_ONLY)}
    return {
        parameter.name: parameter
        for place, parameter in enumerate(parameters)
        if parameter.kind >= Parameter.KEYWORD_ONLY
        or (parameter.kind == Parameter.POSITIONAL_OR_KEYWORD and place >= 2)
    }


def _tensor(view: View) -> Any:
    import torch

    memory, name, shape, strides = view
    dtype = getattr(torch, _DTYPES.get(name) or _STEMS[name[0]] + name[1:])
    if 0 in shape:
        return torch.empty(shape, dtype=dtype, device=torch.from_dlpack(memory).device)
    return torch.from_dlpack(memory).view(dtype).as_strided(shape, strides)


def _scalar(value: float | list[float]) -> float | complex:
    return complex(*value) if isinstance(value, list) else value


class Contender:
    """One function on one problem."""

    def __init__(self, script: str, name: str, problem: str) -> None:
        self._function = _kernels_in(script)[name]
        self._problem = json.loads(problem)
        self._parameters = _parameters_of(self._function)
        self._lent: list[weakref.ref[Any]] = []
        self._pool: Any = None
        self.returns_result = not self._takes("out")

    def _takes(self, keyword: str) -> bool:
        return keyword in self._parameters or any(
            parameter.kind == Parameter.VAR_KEYWORD for parameter in self._parameters.values()
        )

    def _has_default(self, keyword: str) -> bool:
        return (
            keyword in self._parameters and self._parameters[keyword].default is not Parameter.empty
        )

    def why_unsupported(self, needed: list[str]) -> str | None:
        lacking = [
            name for name in needed if name not in ("a", "b", "out") and not self._takes(name)
        ]
        if not lacking:
            return None
        return f"the function has no parameter named {' or '.join(dict.fromkeys(lacking))}"

    def bind(self, views: Mapping[str, View | None]) -> Callable[[int, bool], None]:
        """The result takes the stream to run on, and whether D must be written."""
        import torch

        problem = self._problem
        given = {name: _tensor(view) for name, view in views.items() if view}
        given.setdefault("b", given["a"])  # rank_k has no B.
        for name in "ab":
            if problem[f"transform_{name}"] == "conjugate" and given[name].is_complex():
                given[name] = given[name].conj()
        self._lent += map(weakref.ref, given.values())
        a, b, out = given.pop("a"), given.pop("b"), given["out"]
        given = (
            {name: None for name in views.keys() - {"a", "b"} if not self._has_default(name)}
            | {name: _scalar(problem[name]) for name in ("alpha", "beta")}
            | {"activation": problem["activation"], "problem": problem}
            | given
        )
        keywords = {name: value for name, value in given.items() if self._takes(name)}
        call = functools.partial(self._function, a, b, **keywords)

        def run(stream: int, copies: bool) -> None:
            place = self._on_gpu(stream, out.device) if out.is_cuda else contextlib.nullcontext()
            with place, torch.no_grad():
                result = call()
                is_result = isinstance(result, torch.Tensor) and result.shape == out.shape
                if "out" in keywords:
                    if is_result and result.data_ptr() != out.data_ptr():
                        raise PluginError("it takes out, but returned another tensor")
                elif not is_result:
                    raise PluginError(
                        f"it must take out=, or return a tensor of shape {tuple(out.shape)}"
                    )
                elif copies:
                    out.copy_(result)

        return run

    @contextlib.contextmanager
    def _on_gpu(self, stream: int, device: object) -> Iterator[None]:
        """A graph points at its temporaries, so they come from a pool that lasts as long."""
        from torch import cuda

        self._pool = self._pool or cuda.MemPool()
        with cuda.stream(cuda.ExternalStream(stream, device)), cuda.use_mem_pool(self._pool):
            yield

    def close(self) -> None:
        """The buffers are about to be freed, so a tensor that the function kept gets a copy."""
        for lent in self._lent:
            if (tensor := lent()) is not None:
                tensor.data = tensor.clone()
        self._pool = None
