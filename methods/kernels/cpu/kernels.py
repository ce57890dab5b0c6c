"""The tuned pass in fp32 on a CPU: each convolution goes to `winograd` where that suits, else to `direct`."""

import numpy as np
import torch
from torch import Tensor, nn

from roofbench.methods.kernels.cpu import direct, winograd
from roofbench.methods.kernels.cpu.activation import Activation, deactivate
from roofbench.methods.kernels.cpu.offsets import Shape
from roofbench.methods.kernels.cpu.threads import use_torchs_threads
from roofbench.methods.kernels.plain import Kernels, Layer, is_3x3, slope_of


class CpuKernels(Kernels):
    def forward(self, layer: Layer, x: Tensor) -> Tensor:
        if not (shape := _shape(layer, x)):
            return super().forward(layer, x)
        return _convolve(layer, x, shape, slope_of(layer), bias=layer.bias)

    def tangent(self, layer: Layer, x: Tensor, outputs: Tensor) -> Tensor:
        if not (shape := _shape(layer, x)):
            return super().tangent(layer, x, outputs)
        return _convolve(layer, x, shape, slope_of(layer), frozen=outputs)

    def input_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        if not (shape := _shape(layer, x)):
            return super().input_gradient(layer, x, delta)
        return _convolve(layer, delta, shape.transpose(), 1.0)

    def weight_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        if not (shape := _shape(layer, x)):
            return super().weight_gradient(layer, x, delta)
        images, deltas = _pixels(x), _pixels(delta)
        if _is_for_winograd(layer, x):
            return winograd.weight_gradient(images, deltas).permute(0, 3, 1, 2)
        return direct.weight_gradient(images, deltas, shape).permute(0, 3, 1, 2)

    def delta(
        self, layer: Layer, gradient: Tensor, outputs: Tensor, summed: int
    ) -> tuple[Tensor, Tensor | None]:
        if gradient.dim() != 4 or not summed:
            return super().delta(layer, gradient, outputs, summed)
        delta = torch.empty_like(outputs, memory_format=torch.channels_last)
        given, signs, found = (_pixels(tensor).flatten(1).numpy() for tensor in (gradient, outputs, delta))
        sums = torch.zeros(outputs.shape[2] * outputs.shape[3], outputs.shape[1])
        use_torchs_threads()
        deactivate(given, signs, found, np.float32(slope_of(layer)), summed, sums.view(-1).numpy())
        return delta, sums.sum(dim=0)

    def sparse_product(self, weights: Tensor, x: Tensor) -> Tensor:
        return torch.bmm(weights.expand(len(x), -1, -1).to_sparse(), x)


def _is_for_winograd(layer: Layer, x: Tensor) -> bool:
    return is_3x3(layer) and winograd.suits(x.shape[2], *layer.weight.shape[:2])


def _shape(layer: Layer, x: Tensor) -> Shape | None:
    """None for what PyTorch must do. The compiled loops check no bounds."""
    if not isinstance(layer, nn.Conv2d) or x.shape[1:] != (layer.in_channels, x.shape[-1], x.shape[-1]):
        return None
    size, kernel, stride = x.shape[-1], layer.kernel_size[0], layer.stride[0]
    shape = Shape(size, size // stride, layer.in_channels, layer.out_channels, kernel, stride)
    return shape if shape.is_supported else None


def _pixels(x: Tensor) -> Tensor:
    return x.detach().permute(0, 2, 3, 1).contiguous()


def _convolve(
    layer: Layer,
    x: Tensor,
    shape: Shape,
    slope: float,
    bias: Tensor | None = None,
    frozen: Tensor | None = None,
) -> Tensor:
    images, weight = _pixels(x), _pixels(layer.weight)
    y = torch.empty(len(x), shape.result, shape.result, shape.outputs) if frozen is None else _pixels(frozen)
    row_bias = np.zeros((shape.result, shape.outputs), np.float32)
    if bias is not None:
        row_bias[:] = bias.detach().numpy()
    activation = Activation(row_bias.ravel(), np.float32(slope), frozen is not None)
    if _is_for_winograd(layer, x):
        winograd.convolve(
            images, weight.transpose(0, 3).flip(1, 2) if shape.transposed else weight, y, activation
        )
    else:
        direct.convolve(images, weight, shape, y, activation)
    return y.permute(0, 3, 1, 2)
