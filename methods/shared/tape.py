"""The gradient of a gradient penalty, without a second derivative.

A critic made of `Layer`s, maxima and other linear steps is piecewise linear. With g its gradient at the mixed input
and v the penalty's derivative in g, the penalty's gradient in the weights is that of J v: the critic applied to v
with no biases and every activation and maximum frozen. So a critic update is three passes:

1. forward on real, fake and mixed rows together (`Recording`);
2. backward on all of them, to each layer's output;
3. forward on v (`Tangent`), which takes the mixed rows' place in each layer's one weight gradient.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge, get_gradient_edge
from torch.nn import functional

COPIES = 3


class Layer(Protocol):
    weight: Tensor
    bias: Tensor
    slope: float | None

    def affine(self, x: Tensor, bias: Tensor | None) -> Tensor: ...

    def weight_gradient(self, x: Tensor, delta: Tensor) -> Tensor: ...


class Pass:
    """The ordinary pass, which autograd differentiates as usual."""

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        return _activated(layer, layer.affine(x, layer.bias))

    def maximum(self, candidates: Tensor) -> Tensor:
        """Over axis 1."""
        return candidates.max(dim=1).values

    def constant(self, x: Tensor) -> Tensor:
        """Marks a condition: an input of the critic that the penalty does not vary."""
        return x

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


class Recording(Pass):
    def __init__(self) -> None:
        self.edges: list[GradientEdge] = []
        self.layers: list[tuple[Tensor, Tensor]] = []
        self.winners: list[Tensor] = []

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        y = layer.affine(x, layer.bias)
        self.edges.append(get_gradient_edge(y))
        y = _activated(layer, y)
        self.layers.append((x.detach(), y.detach()))
        return y

    def maximum(self, candidates: Tensor) -> Tensor:
        values, winners = candidates.max(dim=1, keepdim=True)
        self.winners.append(winners)
        return values.squeeze(1)

    def constant(self, x: Tensor) -> Tensor:
        return x.detach().requires_grad_()


class Tangent(Pass):
    """`deltas` are the gradients at the recording's edges. Leaves each weight's gradient in `gradients`."""

    def __init__(self, recording: Recording, deltas: Sequence[Tensor]) -> None:
        self.layers = deque(zip(recording.layers, deltas, strict=True))
        self.winners = deque(recording.winners)
        self.gradients: dict[Tensor, Tensor] = {}

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        (inputs, outputs), delta = self.layers.popleft()
        rows = len(x)
        inputs[-rows:].copy_(x)  # free when the layer before wrote its result there
        self._add(layer.weight, layer.weight_gradient(inputs, delta))
        self._add(layer.bias, delta[:-rows].sum([0, *range(2, delta.dim())]))
        y = layer.affine(x, None)
        if layer.slope is None:
            return y
        mixed = outputs[-rows:]
        return torch.ops.aten.leaky_relu_backward.grad_input(y, mixed, layer.slope, True, grad_input=mixed)

    def maximum(self, candidates: Tensor) -> Tensor:
        return candidates.gather(1, self.winners.popleft()[-len(candidates) :]).squeeze(1)

    def constant(self, x: Tensor) -> Tensor:
        return torch.zeros_like(x)

    def _add(self, parameter: Tensor, gradient: Tensor) -> None:
        earlier = self.gradients.get(parameter)
        self.gradients[parameter] = gradient if earlier is None else earlier + gradient


def _activated(layer: Layer, y: Tensor) -> Tensor:
    return y if layer.slope is None else functional.leaky_relu_(y, layer.slope)


_ORDINARY = Pass()
_current: ContextVar[Pass] = ContextVar("pass", default=_ORDINARY)
current = _current.get
