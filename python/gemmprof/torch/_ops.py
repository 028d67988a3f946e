"""Dense, gated, scaled and grouped products, each with a twin in PyTorch to fall back on."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ._launch import ACTIVATIONS, GATES, TYPE_NAMES, is_ordinary, is_recorded, launch, opaque, width

_BLOCK = 128
_COLUMNS, _ROWS = (
    {dtype: f"{name}:{layout}" for dtype, name in TYPE_NAMES.items()}
    for layout in ("column", "row")
)


def activate(sums: Tensor, activation: str) -> Tensor:
    if activation in GATES:
        gates, values = sums.chunk(2, dim=-1)
        return ACTIVATIONS[GATES[activation]](gates) * values
    if activation not in ACTIVATIONS:
        raise ValueError(f"{activation!r} is not one of {', '.join([*ACTIVATIONS, *GATES])}")
    return ACTIVATIONS[activation](sums)


def address(tensor: Tensor | None, shape: tuple[int, ...], dtype: torch.dtype, x: Tensor) -> int:
    """0 for no tensor, and an odd number, which no launch takes, for one that is not as given."""
    if tensor is None:
        return 0
    is_right = tensor.shape == shape and tensor.dtype is dtype and tensor.device == x.device
    return tensor.data_ptr() if is_right and tensor.is_contiguous() else 1


def weight_form(weight: Tensor) -> str | None:
    """How a plan names an [n, k] weight."""
    if weight.is_contiguous():
        return _COLUMNS.get(weight.dtype)
    return _ROWS.get(weight.dtype) if weight.stride() == (1, len(weight)) else None


def _stacked_rows(parts: Sequence[Tensor]) -> int:
    """0 unless each part starts where the one before it ends."""
    first = parts[0]
    dtype, rows, start = first.dtype, 0, first.data_ptr()
    row_bytes = first.nbytes // max(first.shape[0], 1)
    for part in parts:
        count = part.shape[0]
        is_alike = part.dtype is dtype and part.nbytes == count * row_bytes
        if not is_alike or part.data_ptr() != start + rows * row_bytes or not part.is_contiguous():
            return 0
        rows += count
    return rows


def _their_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor:
    parts = [functional.linear(x, w, biases[i] if biases else None) for i, w in enumerate(weights)]
    if len(parts) == 2 and activation in GATES:
        return ACTIVATIONS[GATES[activation]](parts[0]) * parts[1]
    return activate(parts[0] if len(parts) == 1 else torch.cat(parts, dim=-1), activation)


def _our_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor | None:
    weight, dtype = weights[0], x.dtype
    shape = weight.shape
    if len(shape) != 2 or weight.dtype is not dtype or weight.device != x.device:
        return None
    n, k = shape
    bias = address(biases[0], (n,), dtype, x) if biases else 0
    if len(weights) > 1:
        n = _stacked_rows(weights)
        if biases and _stacked_rows(biases) != n:
            return None
    product = (x.get_device(), dtype, weight_form(weight), dtype, n, k, bias != 0, activation)
    return launch(product, x, weight.data_ptr(), bias, 0, 0, 0, 0)


_linear_op = opaque("linear", _our_linear, _their_linear)


def stacked_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor | None:
    """As `linear`, with weights that lie one after another. None where PyTorch must run it."""
    if not is_ordinary(x, *weights, *biases):
        return None
    return (_linear_op if is_recorded() else _our_linear)(x, weights, biases, activation)


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str = "identity"
) -> Tensor:
    """`torch.nn.functional.linear`, then an activation.

    Under swiglu, geglu and geglu_tanh the weight's rows are the gates and then the values.
    """
    arguments = x, [weight], [] if bias is None else [bias], activation
    out = None
    if is_ordinary(x, weight, bias):
        out = (_linear_op if is_recorded() else _our_linear)(*arguments)
    return _their_linear(*arguments) if out is None else out


def _their_grouped(x: Tensor, weights: Tensor, offsets: Tensor, activation: str) -> Tensor:
    return activate(torch._grouped_mm(x, weights.transpose(1, 2), offs=offsets), activation)


def _our_grouped(x: Tensor, weights: Tensor, offsets: Tensor, activation: str) -> Tensor | None:
    if weights.ndim != 3 or x.ndim != 2:
        return None
    (experts, n, k), dtype = weights.shape, x.dtype
    groups = address(offsets, (experts,), torch.int32, x)
    if groups % 4:
        return None
    product = (x.get_device(), dtype, _COLUMNS.get(dtype), dtype, n, k, False, activation)
    addresses = (address(weights, weights.shape, dtype, x), 0, 0, 0, 0, groups)
    return launch((*product, "none", False, experts), x, *addresses)


def dispatcher(
    name: str, ours: Callable[..., Tensor | None], theirs: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    """A function that runs whichever of the two suits the call."""
    op = opaque(name, ours, theirs)

    def run(*arguments: object) -> Tensor:
        out = None
        if is_ordinary(*(each for each in arguments if isinstance(each, Tensor))):
            out = (op if is_recorded() else ours)(*arguments)
        return theirs(*arguments) if out is None else out

    return run


_grouped = dispatcher("grouped_linear", _our_grouped, _their_grouped)


def grouped_linear(
    x: Tensor, weights: Tensor, offsets: Tensor, activation: str = "identity"
) -> Tensor:
    """`linear` for each expert. The weights are [experts, n, k].

    `offsets` is an int32 tensor with the row of x at which each expert's rows end. Rows after the
    last are left unset.
    """
    return _grouped(x, weights, offsets, activation)


def _scale_kind(weight: Tensor, weight_scales: Tensor) -> str:
    n, k = weight.shape
    if weight_scales.shape in ((n,), (n, 1), (1, n)):
        return "row"
    kinds = {(-(-n // _BLOCK), -(-k // _BLOCK)): "block128", (n, -(-k // _BLOCK)): "vec128"}
    if tuple(weight_scales.shape) not in kinds:
        shapes = " or ".join(map(str, [(n,), *kinds]))
        raise ValueError(f"weight_scales is {tuple(weight_scales.shape)}, and must be {shapes}")
    return kinds[tuple(weight_scales.shape)]


def _their_scaled(
    x: Tensor,
    weight: Tensor,
    x_scales: Tensor,
    weight_scales: Tensor,
    bias: Tensor | None,
    activation: str,
    dtype: torch.dtype,
) -> Tensor:
    (n, k), kind = weight.shape, _scale_kind(weight, weight_scales)
    rows = x.reshape(-1, k)
    if kind == "row":
        scales = x_scales.reshape(-1, 1), weight_scales.reshape(n, 1)
    else:
        if kind == "block128":
            weight_scales = weight_scales.repeat_interleave(_BLOCK, dim=0)[:n]
        scales = (
            x_scales.reshape(len(rows), -1).repeat_interleave(_BLOCK, dim=1)[:, :k],
            weight_scales.repeat_interleave(_BLOCK, dim=1)[:, :k],
        )
    sums = (rows.float() * scales[0]) @ (weight.float() * scales[1]).T
    sums = sums if bias is None else sums + bias
    return activate(sums, activation).to(dtype).view(*x.shape[:-1], width(n, activation))


def _lines(scales: Tensor) -> Tensor:
    """The same matrix, with each row starting on 16 bytes."""
    length = -(-scales.shape[1] // 4) * 4
    if scales.stride() == (length, 1):
        return scales
    return functional.pad(scales, (0, length - scales.shape[1])).contiguous()


def _our_scaled(
    x: Tensor,
    weight: Tensor,
    x_scales: Tensor,
    weight_scales: Tensor,
    bias: Tensor | None,
    activation: str,
    dtype: torch.dtype,
) -> Tensor | None:
    (n, k), kind = weight.shape, _scale_kind(weight, weight_scales)
    m, blocks = x.numel() // max(k, 1), 1 if kind == "row" else -(-k // _BLOCK)
    scales = [x_scales, weight_scales]
    if x_scales.numel() != m * blocks or any(
        each.dtype is not torch.float32 or each.device != x.device for each in scales
    ):
        return None
    if kind == "row":
        scales = [each.contiguous() for each in scales]
    else:
        by_blocks = weight_scales if kind == "block128" else weight_scales.T
        scales = [_lines(x_scales.reshape(m, blocks).T), _lines(by_blocks)]
    form = _COLUMNS.get(weight.dtype)
    return launch(
        (x.get_device(), x.dtype, form, dtype, n, k, bias is not None, activation, kind, False, 0),
        x,
        address(weight, (n, k), weight.dtype, x),
        address(bias, (n,), dtype, x),
        *(each.data_ptr() for each in scales),
        0,
        0,
    )


_scaled = dispatcher("scaled_linear", _our_scaled, _their_scaled)


def scaled_linear(
    x: Tensor,
    weight: Tensor,
    x_scales: Tensor,
    weight_scales: Tensor,
    bias: Tensor | None = None,
    activation: str = "identity",
    dtype: torch.dtype = torch.bfloat16,
) -> Tensor:
    """`linear` on FP8 or int8 inputs with float32 scales, into `dtype`.

    The weight's scales are [n], or [n, k / 128], or [n / 128, k / 128]. Those of x are [m] for the
    first, and otherwise [m, k / 128].
    """
    return _scaled(x, weight, x_scales, weight_scales, bias, activation, dtype)
