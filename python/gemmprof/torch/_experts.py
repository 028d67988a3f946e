"""A mixture of experts as transformers keeps it: gate_up_proj and down_proj, a matrix each."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from ._fusion import activation_name
from ._launch import GATES, TYPE_NAMES, Product, is_ordinary
from ._ops import activate, grouped_linear
from ._sites import Site, has_foreign_forward

_PROBE_TOKENS = 4
_PROBE_ERROR = 0.03


def _forward_for(gate: str) -> Callable[[nn.Module, Tensor, Tensor, Tensor], Tensor]:
    def forward(
        self: nn.Module, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor
    ) -> Tensor:
        gate_up, down = self.gate_up_proj, self.down_proj
        if not is_ordinary(hidden_states, top_k_weights, gate_up, down):
            return type(self).forward(self, hidden_states, top_k_index, top_k_weights)
        experts, order = top_k_index.flatten().sort()
        counting = torch.arange(max(len(order), len(down)), device=order.device)
        offsets = torch.searchsorted(experts, counting[: len(down)], right=True, out_int32=True)
        rows = hidden_states.index_select(0, order // top_k_index.shape[1])
        rows = grouped_linear(grouped_linear(rows, gate_up, offsets, gate), down, offsets)
        places = torch.empty_like(order).scatter_(0, order, counting).view_as(top_k_index)
        weights = top_k_weights.to(rows.dtype)
        return functional.embedding_bag(places, rows, per_sample_weights=weights, mode="sum")

    return forward


@torch.no_grad()  # type: ignore[untyped-decorator]
def _computes_the_usual_sum(module: nn.Module, gate: str, top_k: int) -> bool:
    """On a few tokens, small and then large enough to meet any clamp."""
    gate_up, down = module.gate_up_proj, module.down_proj
    draw = torch.Generator().manual_seed(0)
    chosen = torch.rand(_PROBE_TOKENS, len(down), generator=draw).topk(top_k).indices
    weights = torch.rand(_PROBE_TOKENS, top_k, generator=draw).to(down)
    tokens = torch.randn(_PROBE_TOKENS, down.shape[1], generator=draw).to(down)
    for size in (1, 16):
        x = tokens * (size / functional.linear(tokens, gate_up[0]).float().std())
        try:
            given = module(x, chosen.to(x.device), weights).float()
        except Exception:  # It is the model's code, and may take other arguments.
            return False
        usual = torch.zeros_like(given)
        for token, experts in enumerate(chosen.tolist()):
            for weight, expert in zip(weights[token], experts, strict=True):
                usual[token] += weight * (down[expert] @ activate(gate_up[expert] @ x[token], gate))
        if not (given - usual).norm() < _PROBE_ERROR * usual.norm():
            return False
    return True


def experts_site(name: str, module: nn.Module) -> Iterator[Site]:
    parameters = dict(module.named_parameters()) if hasattr(module, "gate_up_proj") else {}
    if set(parameters) != {"gate_up_proj", "down_proj"} or has_foreign_forward(module):
        return
    gate_up, down = parameters["gate_up_proj"], parameters["down_proj"]
    config = getattr(module, "config", None)
    top_k = getattr(config, "num_experts_per_tok", None)
    activation = activation_name(getattr(module, "act_fn", lambda x: x))
    gate = next((gate for gate, own in GATES.items() if own == activation), None)
    if not (gate and top_k and down.ndim == 3 and down.dtype in TYPE_NAMES):
        return
    experts, hidden, inner = down.shape
    is_whole = is_ordinary(gate_up.data) and not getattr(module, "_is_expert_parallel", False)
    if not is_whole or gate_up.shape != (experts, 2 * inner, hidden):
        return
    if _computes_the_usual_sum(module, gate, top_k):
        types = down.get_device(), down.dtype, f"{TYPE_NAMES[down.dtype]}:column", down.dtype
        products = [
            Product(*types, 2 * inner, hidden, activation=gate, experts=experts),
            Product(*types, hidden, inner, experts=experts),
        ]
        yield Site(name, products, {module: _forward_for(gate)}, rows_per_token=top_k)
