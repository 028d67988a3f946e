"""The plans in use, and the way from tensors to their kernels. Every microsecond here counts."""

import functools
import math
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import _C, Tensor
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


# A CUDA graph may hold a plan's kernels, so none is ever unloaded.
_in_use: list[_core.Launcher] = []


def forget_plans() -> None:
    """From now on every op goes to PyTorch."""
    _kernels.clear()
    _prepared.cache_clear()


def is_ordinary(*tensors: Tensor | None) -> bool:
    """Whether no gradient, cast or transform needs to see PyTorch's own op."""
    needs_gradients = torch.is_grad_enabled()
    for tensor in tensors:
        if tensor is not None and (
            type(tensor) not in _PLAIN_TYPES or (needs_gradients and tensor.requires_grad)
        ):
            return False
    return not (_C._is_any_autocast_enabled() or _C._are_functorch_transforms_active())


class _Call(NamedTuple):
    launch: Callable[..., bool]
    product: int
    m: int
    workspace_bytes: int
    output: tuple[tuple[int, ...], tuple[int, ...], torch.dtype]  # Shape, strides and type.
    is_invariant: bool


@functools.lru_cache(maxsize=4096)
def _prepared(product: tuple[Any, ...], shape: torch.Size) -> _Call | None:
    own = Product(*product)
    if own not in _kernels or shape[-1:] != (own.k,):
        return None
    m = math.prod(shape[:-1])
    out = torch.empty(*shape[:-1], width(own.n, own.activation), device="meta")
    output = tuple(out.shape), out.stride(), own.output
    for launcher, index, is_invariant in _kernels[own]:
        if (size := launcher.workspace_bytes(index, m)) >= 0:
            return _Call(launcher.launch, index, m, size, output, is_invariant)
    return None


def launch(product: tuple[Any, ...], x: Tensor, weights: int, *others: int) -> Tensor | None:
    """None if no plan covers the call.

    After the weights' address come those of the bias, both inputs' scales, the zero points and the
    offsets, with 0 for any that is absent. The caller has checked their shapes.
    """
    device = product[0]
    if not x.is_cuda:
        if not x.is_cpu:
            return None
        stream, empty = 0, _guards._empty_strided_cpu
    elif device == _C._cuda_getDevice():
        stream, empty = _C._cuda_getCurrentRawStream(device), _guards._empty_strided_cuda
    else:
        with torch.cuda.device(device):
            return launch(product, x, weights, *others)
    call = _prepared(product, x.shape)
    if call is None:
        return None
    run, index, m, size, output, is_invariant = call
    if is_invariant and (x.data_ptr() % 16 or not x.is_contiguous()):
        x = x.clone(memory_format=torch.contiguous_format)  # PyTorch would add in another order.
    elif not x.is_contiguous():
        return None
    out = empty(*output)
    workspace = empty((size,), (1,), torch.uint8) if size else None
    scratch = workspace.data_ptr() if workspace is not None else 0
    is_done = run(index, m, stream, scratch, x.data_ptr(), weights, out.data_ptr(), *others)
    return out if is_done else None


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
    return bool(torch.compiler.is_compiling() or _C._len_torch_dispatch_stack() or _C._is_tracing())
