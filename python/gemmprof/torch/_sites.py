"""The places in a model that a kernel can take over: layers, alone or sharing an input."""

import dataclasses
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from ._launch import TYPE_NAMES, Product
from ._ops import stacked_linear, weight_form
from ._source import children_sharing_input


@dataclasses.dataclass
class Site:
    name: str
    products: list[Product]
    forwards: dict[nn.Module, Callable[..., Any]]  # What each of these modules would then run.
    layers: Sequence[nn.Module] = ()  # Whose weights must lie one after another.
    rows_per_token: int = 1

    def swap_in(self) -> None:
        for name in ("weight", "bias") if len(self.layers) > 1 else ():
            _stack([each for layer in self.layers if (each := getattr(layer, name)) is not None])
        for module, forward in self.forwards.items():
            forward.__name__ = "forward"  # So that a pickle holds the class's own.
            _swapped_in.add(forward)
            module.forward = MethodType(forward, module)


_swapped_in: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def has_foreign_forward(module: nn.Module) -> bool:
    if "forward" not in vars(module):
        return False
    function = getattr(module.forward, "__func__", None)
    return function is not type(module).forward and function not in _swapped_in


def swap_out(modules: Iterable[nn.Module]) -> None:
    for module in modules:
        if not has_foreign_forward(module):
            for name in ("forward", "_shared_input"):
                vars(module).pop(name, None)


def _stack(parameters: Sequence[Tensor]) -> None:
    if not parameters:
        return
    with torch.inference_mode(parameters[0].is_inference()):
        parts = torch.cat([each.detach() for each in parameters]).split(list(map(len, parameters)))
        for parameter, part in zip(parameters, parts, strict=True):
            # Each gets a storage of its own over that memory, so that it is saved as before.
            parameter.data = torch.from_dlpack(part)


def is_untouched(module: nn.Module) -> bool:
    if module._forward_hooks or module._forward_pre_hooks:
        return False
    return "forward" not in module.__dict__ or not has_foreign_forward(module)


def _weight_of(layer: nn.Module) -> Tensor:
    """As [n, k]. GPT-2's Conv1D keeps the transpose."""
    return layer.weight if type(layer) is nn.Linear else layer.weight.T


def is_layer(module: object) -> bool:
    kind = type(module)
    is_linear = kind is nn.Linear or (kind.__name__, kind.__module__) == (
        "Conv1D",
        "transformers.pytorch_utils",
    )
    return (
        is_linear
        and isinstance(module, nn.Module)
        and is_untouched(module)
        and type(module.weight) is nn.Parameter
        and module.weight.dtype in TYPE_NAMES
        and module.weight.device.type in ("cpu", "cuda")
        and module.weight.numel() > 0
    )


def product_of_layers(layers: Sequence[nn.Module], activation: str = "identity") -> Product | None:
    """None unless they can run as one."""
    products = [
        Product(w.get_device(), w.dtype, weight_form(w) or "", w.dtype, 0, w.shape[1], has_bias)
        for w, has_bias in ((_weight_of(layer), layer.bias is not None) for layer in layers)
    ]
    form = products[0].weights
    if len(set(products)) > 1 or not form or (len(layers) > 1 and form.endswith("row")):
        return None
    n = sum(len(_weight_of(layer)) for layer in layers)
    return products[0]._replace(n=n, activation=activation)


def run_layers(x: Tensor, layers: Sequence[nn.Module], activation: str) -> Tensor | None:
    """None where PyTorch must run them."""
    weights, biases = [], []
    for layer in layers:
        # An attribute takes several times as long, and one that was reparametrized is not here.
        parameters = layer._parameters
        if "weight" not in parameters or "bias" not in parameters:
            return None
        weight, bias = parameters["weight"], parameters["bias"]
        weights.append(weight if isinstance(layer, nn.Linear) else weight.T)
        if bias is not None:
            biases.append(bias)
    return stacked_linear(x, weights, biases, activation)


def _layer_forward(self: nn.Module, input: Tensor) -> Tensor:
    out = run_layers(input, (self,), "identity")
    return type(self).forward(self, input) if out is None else out


def layer_site(name: str, layer: nn.Module) -> Iterator[Site]:
    if product := product_of_layers([layer]):
        yield Site(name, [product], {layer: _layer_forward}, [layer])


class _SharedInput:
    """The first of the layers to be called runs them all, and the rest collect their parts."""

    def __init__(self, layers: Sequence[nn.Module]) -> None:
        self.layers = layers
        self.widths = [layer.out_features for layer in layers]
        self.waiting: list[tuple[Tensor, Tensor] | None] = [None] * len(layers)


def _shared_forward(self: nn.Module, input: Tensor) -> Tensor:
    shared, place = self._shared_input
    waiting = shared.waiting
    if place > 0:
        held, waiting[place] = waiting[place], None
        # A hook may have changed the weights since.
        if held is not None and held[0] is input and not self._forward_pre_hooks:
            return held[1]
    elif (out := run_layers(input, shared.layers, "identity")) is not None:
        parts = out.split_with_sizes(shared.widths, -1)
        for other in range(1, len(parts)):
            waiting[other] = input, parts[other]
        return parts[0]
    return nn.Linear.forward(self, input)


class _MergedSite(Site):
    def swap_in(self) -> None:
        super().swap_in()
        shared = _SharedInput(self.layers)
        for place, layer in enumerate(self.layers):
            layer._shared_input = shared, place


def merged_sites(module: nn.Module, free: dict[str, nn.Module]) -> Iterator[Site]:
    """`free` holds the module's children that are layers, and that no other site has."""
    for names in children_sharing_input(type(module), set(free)):
        layers = [free[name] for name in names]
        if product := product_of_layers(layers):
            forwards = dict.fromkeys(layers, _shared_forward)
            yield _MergedSite("+".join(names), [product], dict(forwards), layers)
