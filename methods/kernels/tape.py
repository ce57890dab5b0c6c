"""The tuned passes through a network. While one is active, the layers and maxima hand their work to it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import torch
from torch import Tensor

from roofbench.methods.kernels.plain import Kernels, Layer, Neighbours

COPIES = 3


class Tuned:
    """The values and first derivatives of the ordinary pass, sooner."""

    def __init__(self, kernels: Kernels) -> None:
        self.kernels = kernels

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        return _Layer.apply(x, layer.weight, layer.bias, layer, self.kernels, None)

    def join_maximum(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        return _JoinMaximum.apply(x, neighbours, self.kernels, deque())

    def constant(self, x: Tensor) -> Tensor:
        return x

    @contextmanager
    def active(self) -> Iterator[Self]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)


class Recording(Tuned):
    """Keeps what `Tangent` needs; see `critic`."""

    def __init__(self, kernels: Kernels) -> None:
        super().__init__(kernels)
        self.layers: deque[list[Tensor]] = deque()
        """For each layer, after the backward pass: inputs, outputs, delta, and the bias's gradient."""
        self.winners: deque[Any] = deque()
        self.constants: list[Tensor] = []
        """The backward pass must reach these too."""

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        self.layers.append([])
        return _Layer.apply(x, layer.weight, layer.bias, layer, self.kernels, self.layers[-1])

    def join_maximum(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        return _JoinMaximum.apply(x, neighbours, self.kernels, self.winners)

    def constant(self, x: Tensor) -> Tensor:
        self.constants.append(x.detach().requires_grad_())
        return self.constants[-1]


class Tangent(Tuned):
    """Leaves the gradient of each weight and bias in `gradients`. Each layer must be used once."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.kernels)
        self.recording = recording
        self.gradients: dict[Tensor, Tensor] = {}

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        assert layer.weight not in self.gradients
        inputs, outputs, delta, self.gradients[layer.bias] = self.recording.layers.popleft()
        inputs[-len(x) :].copy_(x)  # free when the layer before wrote its result there
        self.gradients[layer.weight] = self.kernels.weight_gradient(layer, inputs, delta)
        return self.kernels.tangent(layer, x, outputs[-len(x) :])

    def join_maximum(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        return self.kernels.join_maximum(x, neighbours, self.recording.winners.popleft())[0]

    def constant(self, x: Tensor) -> Tensor:
        return torch.zeros_like(x)


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, layer: Layer, kernels: Kernels, record: list | None
    ) -> Tensor:
        y = kernels.forward(layer, x)
        ctx.layer, ctx.kernels, ctx.record = layer, kernels, record
        ctx.save_for_backward(x, y)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        for_input, for_weights = ctx.needs_input_grad[:2]
        # The penalty does not depend on the biases, so the mixed rows stay out of their gradient.
        summed = len(x) * for_weights if ctx.record is None else len(x) - len(x) // COPIES
        delta, of_bias = ctx.kernels.delta(ctx.layer, gradient, y, summed)
        if ctx.record is not None:
            ctx.record += [x.detach(), y.detach(), delta, of_bias]
        of_input = ctx.kernels.input_gradient(ctx.layer, x, delta) if for_input else None
        of_weight = ctx.kernels.weight_gradient(ctx.layer, x, delta) if for_weights else None
        return of_input, of_weight, of_bias if for_weights else None, None, None, None


class _JoinMaximum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, neighbours: Neighbours, kernels: Kernels, record: deque) -> Tensor:
        joined, ctx.winners = kernels.join_maximum(x, neighbours)
        ctx.neighbours, ctx.kernels = neighbours, kernels
        record.append(ctx.winners)
        return joined

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.kernels.join_maximum_gradient(gradient, ctx.neighbours, ctx.winners), None, None, None


def constant(x: Tensor) -> Tensor:
    """Marks a condition: an input of the critic that the penalty does not vary."""
    return tuned.constant(x) if (tuned := current()) else x


_current: ContextVar[Tuned | None] = ContextVar("pass", default=None)
current = _current.get
