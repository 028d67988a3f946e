"""4- and 8-bit weights under 16-bit activations."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .. import _core
from .._report import Error, refusals_as_errors
from ._launch import TYPE_NAMES, launch
from ._ops import activate, address, dispatcher

_LAYOUTS = ("plain", "gptq", "gptq_v2", "awq")  # In the order of WeightFormat.
_KINDS = ("u4", "s4", "u8", "s8")
_RUN_BITS = 128
_POSITIONS = {
    bits: [_core.packed_position(i, _RUN_BITS // bits, bits) for i in range(_RUN_BITS // bits)]
    for bits in (4, 8)
}


class QuantizedWeight(NamedTuple):
    """What `pack_weight` makes."""

    values: Tensor  # Bytes, with a row for each output.
    scales: Tensor  # A row for each group.
    zero_points: Tensor | None
    kind: str
    group: int


def _as_bytes(values: Tensor, kind: str) -> Tensor:
    bits = int(kind[1])
    least = -(2 ** (bits - 1)) if kind[0] == "s" else 0
    smallest, largest = int(values.min()), int(values.max())
    if values.is_floating_point() or smallest < least or largest >= least + 2**bits:
        raise Error(f"the values are {values.dtype} from {smallest} to {largest}, so not {kind}")
    codes = values.to(torch.uint8)
    return codes if bits == 8 else codes[:, 0::2] & 15 | codes[:, 1::2] << 4


def pack_weight(
    values: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
    *,
    kind: str = "u4",
    layout: str = "plain",
) -> QuantizedWeight:
    """From a checkpoint's tensors, once. The scales' type must be that of the activations.

    In the plain layout the values are integers [n, k] or int32 words, and the rest are [n, groups].
    The other layouts are gptq, gptq_v2 and awq. GPTQ's groups must be in order.
    """
    for value, choices in ((kind, _KINDS), (layout, _LAYOUTS)):
        if value not in choices:
            raise Error(f"{value!r} is not one of {', '.join(choices)}")
    if scales.dtype not in (torch.float16, torch.bfloat16) or scales.ndim != 2 or values.ndim != 2:
        raise Error("the values must be a matrix, and the scales one of float16 or bfloat16")
    bits = int(kind[1])
    n, groups = scales.shape if layout == "plain" else reversed(scales.shape)
    k = values.numel() * (32 // bits if values.dtype is torch.int32 else 1) // max(n, 1)
    if groups == 0 or k % groups or k * bits % _RUN_BITS:
        raise Error(f"k is {k}, and must be whole runs of 16 bytes in {groups} equal groups")
    group = k // groups if groups > 1 else 0
    if values.dtype is not torch.int32:
        values = _as_bytes(values, kind)
    arrays = [
        each
        if each is None
        else (each.float() if each.is_floating_point() else each).detach().cpu().contiguous()
        for each in (values, scales, zero_points)
    ]
    with refusals_as_errors():
        parts = _core.pack(
            TYPE_NAMES[scales.dtype], kind, n, k, group, _LAYOUTS.index(layout), *arrays
        )

    def lines(part: bytearray, count: int, dtype: torch.dtype) -> Tensor:
        tensor = torch.frombuffer(part + bytes(-len(part) % 16), dtype=dtype)
        return tensor.view(count, -1).to(values.device, copy=True)

    zeros = lines(parts[2], groups, scales.dtype) if parts[2] else None
    return QuantizedWeight(
        lines(parts[0], n, torch.uint8), lines(parts[1], groups, scales.dtype), zeros, kind, group
    )


def _their_quantized(
    x: Tensor,
    values: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    kind: str,
    group: int,
    bias: Tensor | None,
    activation: str,
) -> Tensor:
    n, bits = len(values), int(kind[1])
    codes = torch.stack((values & 15, values >> 4), dim=-1) if bits == 4 else values
    codes = codes.view(n, -1, _RUN_BITS // bits).to(torch.int16)
    codes = torch.stack([codes[..., position] for position in _POSITIONS[bits]], dim=-1)
    if kind[0] == "s":
        codes -= (codes >> bits - 1) << bits
    weight = codes.view(n, len(scales), -1).to(scales.dtype)
    if zero_points is not None:
        weight = weight - zero_points.T[:n, :, None]
    weight = (weight * scales.T[:n, :, None]).view(n, -1)
    return activate(functional.linear(x, weight, bias), activation)


def _our_quantized(
    x: Tensor,
    values: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    kind: str,
    group: int,
    bias: Tensor | None,
    activation: str,
) -> Tensor | None:
    (n, length), dtype = values.shape, x.dtype
    k = length * 8 // int(kind[1])
    lines = (k // group if group else 1, -(-n // 8) * 8)
    product = (x.get_device(), dtype, f"{kind}:column", dtype, n, k, bias is not None, activation)
    return launch(
        (*product, group, zero_points is not None, 0),
        x,
        address(values, (n, length), torch.uint8, x),
        address(bias, (n,), dtype, x),
        0,
        address(scales, lines, dtype, x),
        address(zero_points, lines, dtype, x),
        0,
    )


_quantized = dispatcher("quantized_linear", _our_quantized, _their_quantized)


def quantized_linear(
    x: Tensor, weight: QuantizedWeight, bias: Tensor | None = None, activation: str = "identity"
) -> Tensor:
    """`linear` on packed weights, each of which stands for (value - zero point) * scale."""
    return _quantized(x, *weight, bias, activation)
