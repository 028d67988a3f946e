"""PyTorch's own ops, as contenders.

gemmprof --plugin=pytorch_ops.py --A=bf16 --D=bf16:row --kernels=torch_mm,wgmma

Each is right only for its family, so name the one that suits the problem. PyTorch has no BLAS-3 op,
and its sparse one needs an A that it has compressed itself.
"""

from typing import Any

import torch
from gemmprof.torch import QuantizedWeight, quantized_linear
from torch.nn import functional


def addmm(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, bias: torch.Tensor) -> None:
    """For --bias with a row-major D."""
    torch.addmm(bias, a, b, out=out)


def swiglu(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, activation: str) -> None:
    """For --activation=swiglu. In 16 bits it would round twice, which verifying finds."""
    assert activation == "swiglu"
    gates, values = (a @ b).chunk(2, dim=1)
    torch.mul(functional.silu(gates.float()), values, out=out)


def scaled_mm(
    a: torch.Tensor,
    b: torch.Tensor,
    out: torch.Tensor,
    block_scales_a: torch.Tensor,
    block_scales_b: torch.Tensor,
) -> None:
    """For --block_scale=row with a row-major D. On a GPU it takes block128 too."""
    of_a, of_b = (
        each if each.ndim == 2 else each[:, None] for each in (block_scales_a, block_scales_b)
    )
    torch._scaled_mm(a, b, of_a, of_b.T, out_dtype=out.dtype, out=out)


def widened_mm(
    a: torch.Tensor,
    b: torch.Tensor,
    block_scales_b: torch.Tensor,
    zero_points: torch.Tensor | None,
    problem: dict[str, Any],
) -> torch.Tensor:
    """For --B=u4 with --scale_group. PyTorch's own int4 op needs weights that it has packed itself.

    With no plan in use, `quantized_linear` widens the weights by PyTorch's ops, and multiplies.
    """
    zeros = None if zero_points is None else zero_points.T
    values = b.view(problem["n"], -1)
    weight = QuantizedWeight(values, block_scales_b.T, zeros, "u4", problem["scale_group"])
    return quantized_linear(a, weight)


def grouped_mm(a: torch.Tensor, b: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """For --experts, along m or k."""
    return torch._grouped_mm(a, b, offs=groups)


def scaled_grouped_mm(
    a: torch.Tensor,
    b: torch.Tensor,
    groups: torch.Tensor,
    block_scales_a: torch.Tensor,
    block_scales_b: torch.Tensor,
) -> torch.Tensor:
    """For --experts with --block_scale=row."""
    return torch._scaled_grouped_mm(
        a, b, block_scales_a, block_scales_b, offs=groups, out_dtype=torch.bfloat16
    )


def conv2d(a: torch.Tensor, b: torch.Tensor, problem: dict[str, Any]) -> torch.Tensor:
    """For --operation=conv2d: fprop, in one group."""
    images = a.reshape([problem[size] for size in "nhwc"]).permute(0, 3, 1, 2)
    filters = b.T.reshape([problem[size] for size in "krsc"]).permute(0, 3, 1, 2)
    steps = ([problem[f"{name}_{axis}"] for axis in "hw"] for name in ("stride", "pad", "dilation"))
    return torch.conv2d(images, filters, None, *steps).permute(0, 2, 3, 1).flatten(0, 2)


KERNELS = {
    "torch_mm": torch.matmul,
    "torch_addmm": addmm,
    "torch_swiglu": swiglu,
    "torch_scaled_mm": scaled_mm,
    "torch_widened_mm": widened_mm,
    "torch_grouped_mm": grouped_mm,
    "torch_scaled_grouped_mm": scaled_grouped_mm,
    "torch_conv2d": conv2d,
}
