"""The pieces of a tuned pass, in plain PyTorch. `triton` and `cpu.kernels` speed them up."""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn


class Layer(Protocol):
    weight: Tensor
    bias: nn.Parameter
    slope: float | None

    def affine(self, x: Tensor, bias: Tensor | None) -> Tensor: ...

    def activated(self, x: Tensor) -> Tensor: ...


def is_3x3(layer: Layer) -> bool:
    return layer.weight.shape[2:] == (3, 3) and getattr(layer, "stride", None) == (1, 1)


def slope_of(layer: Layer) -> float:
    return 1.0 if layer.slope is None else layer.slope


class Neighbours(NamedTuple):
    """A symmetric relation between nodes."""

    table: Tensor
    """(nodes, slots). A node with fewer neighbours than slots repeats its first."""
    starts: list[int]
    """For each slot, the first node that has a neighbour of its own in it."""


class Kernels:
    def forward(self, layer: Layer, x: Tensor) -> Tensor:
        return layer.activated(x)

    def tangent(self, layer: Layer, x: Tensor, outputs: Tensor) -> Tensor:
        """The layer with no bias and its activation frozen at `outputs`, which it may overwrite."""
        y = layer.affine(x, None)
        if layer.slope is None:
            return y
        return torch.ops.aten.leaky_relu_backward.grad_input(
            y, outputs, layer.slope, True, grad_input=outputs
        )

    def delta(
        self, layer: Layer, gradient: Tensor, outputs: Tensor, summed: int
    ) -> tuple[Tensor, Tensor | None]:
        """The gradient before the activation, and the bias's gradient from the first `summed` rows."""
        if layer.slope is not None:
            gradient = torch.ops.aten.leaky_relu_backward(gradient, outputs, layer.slope, True)
        return gradient, gradient[:summed].sum(dim=(0, *range(2, gradient.dim()))) if summed else None

    def input_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        return _backward(layer, x, delta, wanted=0) if isinstance(layer, nn.Conv2d) else delta @ layer.weight

    def weight_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        return _backward(layer, x, delta, wanted=1) if isinstance(layer, nn.Conv2d) else delta.T @ x

    def sparse_product(self, weights: Tensor, x: Tensor) -> Tensor:
        """A matrix that is mostly zeros, times each matrix of `x`."""
        return torch.bmm(weights.expand(len(x), -1, -1), x)

    def join_maximum(self, x: Tensor, neighbours: Neighbours, winners: Any = None) -> tuple[Tensor, Any]:
        """(copies, nodes, pixels, channels) joined with its neighbours' maximum, and which neighbours won.

        Given the `winners` of an earlier call, takes those of its last copy.
        """
        best = x.index_select(1, neighbours.table[:, 0])
        found = []
        for slot, start in enumerate(neighbours.starts[1:], start=1):
            rival, held = x.index_select(1, neighbours.table[start:, slot]), best[:, start:]
            # Masks of floats, since booleans and `where` are not vectorised on a CPU.
            found.append(
                winners[slot - 1][-1:] if winners else torch.gt(rival, held, out=torch.empty_like(rival))
            )
            held.lerp_(rival, found[-1])
        return torch.cat([x, best], dim=3), found

    def join_maximum_gradient(self, gradient: Tensor, neighbours: Neighbours, winners: Any) -> Tensor:
        total, left = (half.clone(memory_format=torch.contiguous_format) for half in gradient.chunk(2, dim=3))
        for slot, start in reversed(list(enumerate(neighbours.starts))[1:]):
            won = left[:, start:] * winners[slot - 1]
            left[:, start:] -= won
            total.index_add_(1, neighbours.table[start:, slot], won)
        return total.index_add_(1, neighbours.table[:, 0], left)


def _backward(layer: nn.Conv2d, x: Tensor, delta: Tensor, wanted: int) -> Tensor:
    only = [index == wanted for index in range(3)]
    return torch.ops.aten.convolution_backward(
        delta, x, layer.weight, None, layer.stride, (1, 1), (1, 1), False, (0, 0), 1, only
    )[wanted]
