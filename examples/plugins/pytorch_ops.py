"""PyTorch's own op for each family, as contenders.

gemmprof --plugin=pytorch_ops.py --A=bf16 --D=bf16:row --kernels=torch_mm,wgmma

Each is right only for its family, so name the one that suits the problem.
"""

import torch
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
    """For --block_scale=row with a row-major D."""
    torch._scaled_mm(
        a, b, block_scales_a[:, None], block_scales_b[None, :], out_dtype=out.dtype, out=out
    )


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


KERNELS = {
    "torch_mm": torch.matmul,
    "torch_addmm": addmm,
    "torch_swiglu": swiglu,
    "torch_scaled_mm": scaled_mm,
    "torch_grouped_mm": grouped_mm,
    "torch_scaled_grouped_mm": scaled_grouped_mm,
}
