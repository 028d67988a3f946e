"""Layers that an activation or a gate follows, found in the graph of a module's `forward`."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks

from ._launch import ACTIVATIONS, GATES
from ._ops import activate
from ._sites import Site, has_foreign_forward, is_untouched, product_of_layers, run_layers
from ._source import is_one_formula

_GATE_OF = {activation: gate for gate, activation in GATES.items()}
_PRODUCTS = (operator.mul, torch.mul, "mul")


def activation_name(function: Callable[[Tensor], Any]) -> str | None:
    """By what it computes, from near zero to far past any clamp."""
    points = torch.logspace(-3, 4, 256, dtype=torch.float64, device="cpu")
    points = torch.stack((points, -points))
    try:
        values = function(points.clone())
    except Exception:  # It is the model's code, and may want any other input.
        return None
    for name, known in ACTIVATIONS.items():
        is_alike = isinstance(values, Tensor) and values.shape == points.shape
        if (
            is_alike
            and name != "identity"
            and torch.allclose(values.double(), known(points), 0, 1e-7)
        ):
            return name
    return None


class _ChildrenAsLeaves(fx.Tracer):  # type: ignore[misc]
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return True


def _activation_at(module: nn.Module, node: fx.Node) -> str | None:
    if node.all_input_nodes != list(node.args[:1]):
        return None
    if node.op == "call_module":
        function = module.get_submodule(node.target)
        if function.state_dict() or not is_untouched(function) or "Dropout" in repr(function):
            return None
    elif node.op == "call_function":
        function = node.target
    else:
        function = getattr(Tensor, node.target, None) if node.op == "call_method" else None
    return activation_name(lambda x: function(x, *node.args[1:], **node.kwargs))


def _sole_user(node: fx.Node) -> fx.Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def _gate_halves(node: fx.Node) -> list[fx.Node]:
    """The two results of node.chunk(2, dim=-1), if that is its only use."""
    chunk = _sole_user(node)
    if chunk is None or chunk.target not in ("chunk", torch.chunk):
        return []
    halves = sorted(chunk.users, key=lambda half: str(half.args[1:]))
    is_split = (*chunk.args[1:], *chunk.kwargs.values()) == (2, -1)
    picks = [(half.target, half.args[1:]) for half in halves]
    return halves if is_split and picks == [(operator.getitem, (i,)) for i in (0, 1)] else []


Match = tuple[list[fx.Node], str, fx.Node]  # The layers' calls, the activation, and the result.


def _match(module: nn.Module, call: fx.Node, layer_calls: Sequence[fx.Node]) -> Match | None:
    halves = _gate_halves(call)
    activated = _sole_user(halves[0] if halves else call)
    name = activated and _activation_at(module, activated)
    if activated is None or name is None:
        return None
    product = _sole_user(activated)
    if name in _GATE_OF and product and product.target in _PRODUCTS and not product.kwargs:
        for value in set(product.all_input_nodes) - {activated}:
            if _sole_user(value) is product and value in halves:
                return [call], _GATE_OF[name], product
            is_sibling = value in layer_calls and value.args == call.args
            if _sole_user(value) is product and is_sibling and not halves:
                return [call, value], _GATE_OF[name], product
    return None if halves else ([call], name, activated)


def _guarded(module: nn.Module, graph: fx.Graph, absorbed: set[str]) -> Callable[..., Any]:
    """Runs the graph until a child is replaced, as by an adapter, or an absorbed one is hooked."""
    traced = type(fx.GraphModule(module, graph)).forward
    kinds = [type(child) for child in module._modules.values()]
    names = sorted(absorbed)

    def forward(self: nn.Module, *arguments: object, **keywords: object) -> Any:
        children = self._modules
        is_intact = [*map(type, children.values())] == kinds and not (
            _global_forward_hooks or _global_forward_pre_hooks
        )
        for name in names:
            is_intact = is_intact and is_untouched(children[name])
        return (traced if is_intact else type(self).forward)(self, *arguments, **keywords)

    return forward


def _fused(x: Tensor, children: dict[str, nn.Module], names: list[str], activation: str) -> Tensor:
    layers = [children[name] for name in names]  # Several times as quick as attributes.
    out = run_layers(x, layers, activation)
    if out is not None:
        return out
    if len(layers) == 2:
        return ACTIVATIONS[GATES[activation]](layers[0](x)) * layers[1](x)
    return activate(layers[0](x), activation)


def _erase(node: fx.Node, start: fx.Node) -> None:
    """The node, and all that then has no use on the way back to `start`."""
    if node is not start and not node.users:
        inputs = node.all_input_nodes
        node.graph.erase_node(node)
        for each in inputs:
            _erase(each, start)


def _children_called(graph: fx.Graph) -> list[str]:
    return [node.target for node in graph.nodes if node.op == "call_module"]


def fused_site(module: nn.Module, free: dict[str, nn.Module]) -> Iterator[Site]:
    """The first such pattern among the `free` children."""
    if not free or has_foreign_forward(module) or not is_one_formula(module):
        return
    try:
        graph = _ChildrenAsLeaves().trace(module)
    except Exception:  # The model's code may do anything with what stands for its input.
        return
    targets = _children_called(graph)
    calls = [
        node
        for node in graph.nodes
        if node.op == "call_module" and node.target in free and targets.count(node.target) == 1
    ]
    for match in filter(None, (_match(module, call, calls) for call in calls)):
        layer_calls, activation, result = match
        layers = [free[call.target] for call in layer_calls]
        product = product_of_layers(layers, activation)
        if product is None or len({layer.weight.shape for layer in layers}) > 1:
            continue
        names = [call.target for call in layer_calls]
        (x,) = layer_calls[0].all_input_nodes
        with graph.inserting_after(layer_calls[0]):
            fused = graph.call_function(_fused)
        with graph.inserting_before(fused):
            fused.args = (x, graph.create_node("get_attr", "_modules"), names, activation)
        result.replace_all_uses_with(fused)
        _erase(result, x)
        absorbed = Counter(targets) - Counter(_children_called(graph))
        forward = _guarded(module, graph, set(absorbed))
        yield Site("+".join([*names, activation]), [product], {module: forward}, layers)
        return
