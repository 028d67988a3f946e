"""The plans in use, and the way from tensors to their kernels. Every microsecond here counts."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import _C, Tensor, is_grad_enabled
from torch.autograd import forward_ad
from torch.compiler import is_compiling
from torch.nn import functional

from .. import _core
from .._plan import Plan
from .._report import refusals_as_errors

TYPE_NAMES = {
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e5m2: "e5m2",
    torch.int8: "s8",
}
_TYPES = {name: dtype for dtype, name in TYPE_NAMES.items()}
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": lambda x: x,
    "relu": functional.relu,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": functools.partial(functional.gelu, approximate="tanh"),
}
GATES = {"swiglu": "silu", "geglu": "gelu", "geglu_tanh": "gelu_tanh"}
_MOST_KEPT = 4096
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_guards = _C._dynamo.guards  # Its allocators pass the dispatcher by, as torch.compile's code does.


def width(n: int, activation: str) -> int:
    return n // 2 if activation in GATES else n


class Product(NamedTuple):
    """What an op must match in a plan. A plain tuple of these fields is equal to it."""

    device: int  # -1 for the CPU.
    dtype: torch.dtype
    weights: str  # As in "bf16:column".
    output: torch.dtype
    n: int
    k: int
    bias: bool = False
    activation: str = "identity"
    scales: str | int = "none"  # The kind of block scales, or a narrow weight's group.
    zero_point: bool = False
    experts: int = 0


class _Source(NamedTuple):
    launcher: _core.Launcher
    product: int
    is_invariant: bool


_kernels: dict[tuple[object, ...], list[_Source]] = {}  # The first that covers a call runs it.
repeats: dict[object, tuple[Callable[..., bool], Callable[..., Tensor | None]]] = {}


def products_of(plan: Plan, device: int) -> Iterator[tuple[int, Product]]:
    """Those that an op can run, each with its place in the plan."""
    for index, entry in enumerate(plan.document["products"]):
        problem = entry["problem"]
        dtype, output = (_TYPES.get(problem[name].partition(":")[0]) for name in "AD")
        has_twin = problem["activation"] in (*ACTIVATIONS, *GATES)
        if dtype and output and has_twin and plan.native.is_plain(index):
            product = Product(
                device,
                dtype,
                problem["B"],
                output,
                **{name: problem[name] for name in ("n", "k", "bias", "activation")},
                scales=problem["scale_group" if "scale_group" in problem else "block_scale"],
                zero_point=problem.get("zero_point", False),
                experts=problem.get("experts", 0),
            )
            yield index, product


def use_plan(plan: Plan | str | os.PathLike[str], device: int | None = None) -> None:
    """From now on the ops run the plan's kernels, on that GPU or else the current one."""
    plan = plan if isinstance(plan, Plan) else Plan.load(plan)
    if plan.document["compute_capability"] == 0 or not torch.cuda.is_available():
        device = -1
    elif device is None:
        device = torch.cuda.current_device()
    with refusals_as_errors(), torch.cuda.device(device):
        launcher = _core.Launcher(plan.native, device)
    _in_use.append(launcher)
    for index, product in products_of(plan, device):
        newest = _Source(launcher, index, plan.document["batch_invariant"])
        sources = [newest, *_kernels.get(product, ())]
        _kernels[product] = sorted(sources, key=lambda source: not source.is_invariant)
    _prepared.cache_clear()
    repeats.clear()


# A CUDA graph may hold a plan's kernels, so none is ever unloaded.
_in_use: list[_core.Launcher] = []


def forget_plans() -> None:
    """From now on every op goes to PyTorch."""
    _kernels.clear()
    _prepared.cache_clear()
    repeats.clear()


def is_ordinary(*tensors: Tensor | None) -> bool:
    """Whether no gradient, cast or transform needs to see PyTorch's own op."""
    needs_gradients = is_grad_enabled()
    for tensor in tensors:
        if tensor is not None and (
            type(tensor) not in _PLAIN_TYPES
            or (needs_gradients and tensor.requires_grad)
            or tensor.layout != torch.strided
            or tensor.is_nested
        ):
            return False
    return not (
        _C._is_any_autocast_enabled()
        or _C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
    )


class _Call(NamedTuple):
    run: Callable[..., Tensor | None]  # Takes a contiguous x, and the addresses that `launch` does.
    is_invariant: bool


def _bind(source: _Source, product: Product, shape: torch.Size, size: int) -> _Call:
    start, index = source.launcher.launch, source.product
    device, dtype = product.device, product.output
    like = torch.empty(*shape[:-1], width(product.n, product.activation), device="meta")
    m, sizes, strides = math.prod(shape[:-1]), tuple(like.shape), like.stride()
    empty = _guards._empty_strided_cpu if device < 0 else _guards._empty_strided_cuda

    def run(x: Tensor, weights: int, *others: int) -> Tensor | None:
        if device >= 0 and device != _C._cuda_getDevice():
            with torch.cuda.device(device):
                return run(x, weights, *others)
        stream = 0 if device < 0 else _C._cuda_getCurrentRawStream(device)
        out = empty(sizes, strides, dtype)
        workspace = empty((size,), (1,), torch.uint8) if size else None
        scratch = 0 if workspace is None else workspace.data_ptr()
        is_done = start(index, m, stream, scratch, x.data_ptr(), weights, out.data_ptr(), *others)
        return out if is_done else None

    return _Call(run, source.is_invariant)


@functools.lru_cache(maxsize=_MOST_KEPT)
def _prepared(product: tuple[Any, ...], shape: torch.Size) -> _Call | None:
    own = Product(*product)
    if own not in _kernels or shape[-1:] != (own.k,):
        return None
    with torch.cuda.device(own.device):
        for source in _kernels[own]:
            size = source.launcher.workspace_bytes(source.product, math.prod(shape[:-1]))
            if size >= 0:
                return _bind(source, own, shape, size)
    return None


def launch(product: tuple[Any, ...], x: Tensor, weights: int, *others: int) -> Tensor | None:
    """None if no plan covers the call.

    After the weights' address come those of the bias, both inputs' scales, the zero points and the
    offsets, with 0 for any that is absent. The caller has checked their shapes.
    """
    call = _prepared(product, x.shape) if (x.is_cuda or x.is_cpu) and not x.is_neg() else None
    if call is None:
        return None
    if call.is_invariant and (x.data_ptr() % 16 or not x.is_contiguous()):
        x = x.clone(memory_format=torch.contiguous_format)  # PyTorch would add in another order.
    return call.run(x, weights, *others) if x.is_contiguous() else None


def may_repeat(x: Tensor) -> bool:
    return type(x) is Tensor and not (
        is_compiling()
        or is_grad_enabled()
        or _C._len_torch_dispatch_stack()
        or forward_ad._current_level >= 0
        or x.is_nested
    )


def note_repeat(key: object, product: tuple[Any, ...], x: Tensor, *others: Tensor) -> None:
    """After a launch, lets the next on such tensors pass with one check in place of all the rest.

    It is the check of torch.compile. It covers types, devices, shapes, strides and dispatch keys,
    but not what `may_repeat` does.
    """
    call = _prepared(product, x.shape)
    if call is not None and x.is_contiguous():
        if len(repeats) >= _MOST_KEPT:
            repeats.clear()
        alike = _guards.TensorGuards(x, *others, dynamic_dims_sizes=None, dynamic_dims_strides=None)
        repeats[key] = alike.check, call.run


def opaque(name: str, ours: Callable[..., Tensor | None], theirs: Callable[..., Tensor]) -> Any:
    """An op that a compiler or a tracer records whole. `theirs` gives its schema."""

    def run(*arguments: object) -> Tensor:
        out = ours(*arguments)
        return theirs(*arguments).contiguous() if out is None else out

    schema = torch.library.infer_schema(theirs, mutates_args=())
    op = torch.library.custom_op(f"gemmprof::{name}", run, mutates_args=(), schema=schema)
    op.register_fake(lambda *arguments: theirs(*arguments).contiguous())
    return op


def is_recorded() -> bool:
    """Whether PyTorch must see an op for each call."""
    return bool(
        is_compiling()
        or _C._len_torch_dispatch_stack()
        or _C._is_tracing()
        or _C._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch)
    )
