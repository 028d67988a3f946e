"""Dense, gated, scaled and grouped products, each with a twin in PyTorch to fall back on."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ._launch import (
    ACTIVATIONS,
    GATES,
    TYPE_NAMES,
    is_ordinary,
    is_recorded,
    launch,
    may_repeat,
    note_repeat,
    opaque,
    repeats,
    width,
)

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


def _start(parts: Sequence[Tensor]) -> int:
    """As `address`, for parts that must each start where the one before it ends."""
    start = end = parts[0].data_ptr() if parts else 0
    for part in parts:
        if part.data_ptr() != end:
            return 1
        end += part.nbytes
    return start


def _their_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor:
    parts = [functional.linear(x, w, biases[i] if biases else None) for i, w in enumerate(weights)]
    if len(parts) == 2 and activation in GATES:
        return ACTIVATIONS[GATES[activation]](parts[0]) * parts[1]
    return activate(parts[0] if len(parts) == 1 else torch.cat(parts, dim=-1), activation)


def _product_of(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> tuple[object, ...]:
    """As a `Product`; empty if the tensors make none."""
    dtype, device, first = x.dtype, x.device, weights[0]
    if first.ndim != 2 or any(each.dtype is not dtype or each.device != device for each in weights):
        return ()
    n, k = sum(map(len, weights)), first.shape[1]
    if len(weights) > 1 and not all(w.shape[1:] == (k,) and w.is_contiguous() for w in weights):
        return ()
    if biases and (
        len(biases) != len(weights)
        or any(address(b, w.shape[:1], dtype, x) == 1 for w, b in zip(weights, biases, strict=True))
    ):
        return ()
    return x.get_device(), dtype, weight_form(first), dtype, n, k, bool(biases), activation


def _our_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor | None:
    product = _product_of(x, weights, biases, activation)
    return launch(product, x, _start(weights), _start(biases), 0, 0, 0, 0) if product else None


_linear_op = opaque("linear", _our_linear, _their_linear)


def stacked_linear(
    x: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], activation: str
) -> Tensor | None:
    """As `linear`, with weights that lie one after another. None where PyTorch must run it."""
    key = None
    if may_repeat(x):
        key = x.shape, weights[0].shape, len(weights), len(biases), activation
        if (repeat := repeats.get(key)) and repeat[0](x, *weights, *biases):
            start = weights[0].data_ptr() if len(weights) == 1 else _start(weights)
            out = repeat[1](x, start, _start(biases) if biases else 0, 0, 0, 0, 0)
            if out is not None:
                return out
    if not is_ordinary(x, *weights, *biases):
        return None
    if is_recorded():
        return _linear_op(x, weights, biases, activation)
    out = _our_linear(x, weights, biases, activation)
    if key and out is not None:
        note_repeat(key, _product_of(x, weights, biases, activation), x, *weights, *biases)
    return out


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str = "identity"
) -> Tensor:
    """`torch.nn.functional.linear`, then an activation.

    Under swiglu, geglu and geglu_tanh the weight's rows are the gates and then the values.
    """
    arguments = x, [weight], [] if bias is None else [bias], activation
    out = stacked_linear(*arguments)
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
