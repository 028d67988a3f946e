"""The plans in use, and the way from tensors to their kernels. Every microsecond here counts."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _core
from .._plan import Plan
from .._report import Record, refusals_as_errors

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


_kernels: dict[tuple[object, ...], tuple[_core.Launcher, int]] = {}


def product_of(problem: Record, device: int) -> Product | None:
    dtype, output = (_TYPES.get(problem[name].partition(":")[0]) for name in "AD")
    if dtype is None or output is None:
        return None
    return Product(
        *(device, dtype, problem["B"], output),
        *(problem[name] for name in ("n", "k", "bias", "activation")),
        problem.get("scale_group", problem["block_scale"]),
        problem.get("zero_point", False),
        problem.get("experts", 0),
    )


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
    for index, entry in enumerate(plan.document["products"]):
        product = product_of(entry["problem"], device)
        if product and plan.native.is_plain(index):
            _kernels[product] = launcher, index


# A CUDA graph may hold a plan's kernels, so none is ever unloaded.
_in_use: list[_core.Launcher] = []


def forget_plans() -> None:
    """From now on every op goes to PyTorch."""
    _kernels.clear()


def is_ordinary(*tensors: Tensor | None) -> bool:
    """Whether no gradient, cast or transform needs to see PyTorch's own op."""
    needs_gradients = torch.is_grad_enabled()
    for tensor in tensors:
        if tensor is not None and (
            type(tensor) not in (Tensor, torch.nn.Parameter)
            or (needs_gradients and tensor.requires_grad)
        ):
            return False
    return not (torch._C._is_any_autocast_enabled() or torch._C._are_functorch_transforms_active())


def launch(product: tuple[Any, ...], x: Tensor, columns: int, *addresses: int) -> Tensor | None:
    """None if no plan covers the call.

    The addresses are those of the weights, the bias, both inputs' scales, the zero points and the
    offsets, with 0 for any that is absent. The caller has checked their shapes.
    """
    found = _kernels.get(product)
    device, shape = product[0], x.shape
    if found is None or not x.is_contiguous() or shape[-1:] != (product[5],):
        return None
    if device >= 0 and device != torch._C._cuda_getDevice():
        with torch.cuda.device(device):
            return launch(product, x, columns, *addresses)
    launcher, index = found
    m = x.numel() // shape[-1]
    size = launcher.workspace_bytes(index, m)
    if size < 0:
        return None
    out = x.new_empty((*shape[:-1], columns), dtype=product[3])
    workspace = x.new_empty(size, dtype=torch.uint8) if size else None
    is_done = launcher.launch(
        index,
        m,
        torch._C._cuda_getCurrentRawStream(device) if device >= 0 else 0,
        0 if workspace is None else workspace.data_ptr(),
        x.data_ptr(),
        addresses[0],
        out.data_ptr(),
        *addresses[1:],
    )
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
    return bool(
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )
