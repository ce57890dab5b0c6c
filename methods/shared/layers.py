"""The layers of the generators and critics. Each includes its LeakyReLU, unless it is bare."""

import itertools
from abc import abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from roofbench.methods.kernels import tape

SLOPE = 0.1


class Layer(nn.Module):
    """An affine map, then a LeakyReLU unless `slope` is None."""

    weight: Tensor
    bias: nn.Parameter
    slope: float | None

    @abstractmethod
    def affine(self, x: Tensor, bias: Tensor | None) -> Tensor: ...

    def activated(self, x: Tensor) -> Tensor:
        y = self.affine(x, self.bias)
        return y if self.slope is None else functional.leaky_relu_(y, self.slope)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        return tuned.layer(self, x) if (tuned := tape.current()) else self.activated(x)


class Conv(Layer, nn.Conv2d):
    bias: nn.Parameter

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, bare: bool = False
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, padding=1)
        self.slope = None if bare else SLOPE

    def affine(self, x: Tensor, bias: Tensor | None) -> Tensor:
        return functional.conv2d(x, self.weight, bias, self.stride, 1)


class Dense(Layer, nn.Linear):
    def __init__(self, inputs: int, outputs: int, slope: float | None = None) -> None:
        super().__init__(inputs, outputs)
        self.slope = slope

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(1))

    def affine(self, x: Tensor, bias: Tensor | None) -> Tensor:
        return functional.linear(x, self.weight, bias)


class Volume(Dense):
    """A bare linear layer whose output is a channels-last volume."""

    def __init__(self, inputs: int, channels: int, size: int) -> None:
        super().__init__(inputs, channels * size * size)
        self.volume = (size, size, channels)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).unflatten(1, self.volume).permute(0, 3, 1, 2)


class Restraint(nn.Module):
    """The identity, which adds to the loss `weight` / 2 x the square of each logit's excess, per node.

    Early in training a generator overshoots to all background. Its softmax is then flat, and nothing leads
    back.
    """

    def __init__(self, weight: float, limit: float = 4.0) -> None:
        super().__init__()
        self.strength, self.limit = weight, limit

    def forward(self, logits: Tensor) -> Tensor:
        if self.strength and logits.requires_grad:
            excess = functional.softshrink(logits.detach(), self.limit)
            logits.register_hook(lambda gradient: gradient.add(excess, alpha=self.strength / len(excess)))
        return logits


def convs(*channels: int, kernel: int = 3, stride: int = 1, bare_last: bool = False) -> nn.Sequential:
    """One convolution from each number of channels to the next."""
    steps = list(itertools.pairwise(channels))
    return nn.Sequential(
        *(
            Conv(*step, kernel, stride, bare_last and index == len(steps) - 1)
            for index, step in enumerate(steps)
        )
    )


def upsample(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(SLOPE, inplace=True))


def join(*volumes: Tensor) -> Tensor:
    """Along the channels. The result is channels-last whatever the parts are."""
    return torch.cat([volume.permute(0, 2, 3, 1) for volume in volumes], dim=3).permute(0, 3, 1, 2)


def precise(x: Tensor) -> Tensor:
    """In at least fp32, which a softmax, a warp or a mean of scores needs."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


@torch.no_grad()
def he_initialise(network: nn.Module) -> None:
    """He et al. (2015), drawn on the CPU as a new layer's weights are."""
    for layer in network.modules():
        if isinstance(layer, Layer | nn.ConvTranspose2d) and layer.bias is not None:
            # With stride 2, an output of a transposed convolution meets a quarter of the taps.
            inputs = (
                layer.weight.numel() / len(layer.bias) / (4 if isinstance(layer, nn.ConvTranspose2d) else 1)
            )
            gain = 1 if getattr(layer, "slope", SLOPE) is None else 2
            layer.weight.copy_(torch.randn(layer.weight.shape) * (gain / inputs) ** 0.5)
            layer.bias.zero_()


@torch.no_grad()
def start_smooth(generator: nn.Module, critic: nn.Module) -> None:
    """Makes each upsampling bilinear, and each of the critic's full-size convolutions nearly the identity.

    A random transposed convolution draws stripes (Odena et al., 2016), which a narrow generator may never
    unlearn, and a critic of a few random filters is blind to much of an image.
    """
    for layer in generator.modules():
        if isinstance(layer, nn.ConvTranspose2d):
            taps = layer.weight.new_tensor([0.25, 0.75, 0.75, 0.25])
            layer.weight.copy_(2 * layer.weight[:, :, :1, :1] * taps.outer(taps))
    for layer in critic.modules():
        if isinstance(layer, Conv) and layer.stride == (1, 1):
            outputs = torch.arange(layer.out_channels)
            layer.weight.mul_(0.5)[outputs, outputs % layer.in_channels, 1, 1] += 0.85
