"""The CPU network's layers. Images are (height, width, images, channels): each pixel is a long vector."""

import math
import threading
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from roofbench.metrics.inception import filtering
from roofbench.metrics.inception.filtering import Axis, Mixing
from roofbench.metrics.inception.kernels import activate, mix

BATCH_NORM_EPSILON = 1e-3


class Workspace(threading.local):
    """Each thread's buffers, by name. Fresh memory for every layer would cost a page fault for every page."""

    def __init__(self) -> None:
        self.buffers: dict[str, NDArray[np.float32]] = {}

    def take(self, name: str, *shape: int) -> NDArray[np.float32]:
        size = math.prod(shape)
        if len(self.buffers.get(name, ())) < size:
            spare = np.empty(size + 16, np.float32)
            self.buffers[name] = spare[-spare.ctypes.data % 64 // 4 :]  # aligned to cache lines
        return self.buffers[name][:size].reshape(shape)

    def mixed(self, name: str, matrix: Mixing, source: NDArray) -> NDArray[np.float32]:
        target = self.take(name, len(matrix.rows), source.shape[1])
        mix(matrix, source, target)
        return target

    def product(self, left: NDArray, right: NDArray, name: str = "product") -> NDArray[np.float32]:
        result = self.take(name, *left.shape[:-1], right.shape[-1])
        torch.matmul(torch.from_numpy(left), torch.from_numpy(right), out=torch.from_numpy(result))
        return result


def folded(weights: Mapping[str, torch.Tensor], name: str) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """A convolution's weight and bias, with its batch norm folded in."""
    kernel, gain, shift, mean, variance = (
        weights[f"{name}.{part}"].double().numpy()
        for part in ("conv.weight", "bn.weight", "bn.bias", "bn.running_mean", "bn.running_var")
    )
    gain = gain / np.sqrt(variance + BATCH_NORM_EPSILON)
    return kernel * gain[:, None, None, None], (shift - mean * gain).astype(np.float32)


def resized(image: NDArray[np.uint8], device: str) -> torch.Tensor:
    """(1, 3, 299, 299) from 0 to 1, as pytorch-fid makes it."""
    pixels = torch.from_numpy(image).to(device)[None].permute(0, 3, 1, 2) / 255
    return torch.nn.functional.interpolate(pixels, (299, 299), mode="bilinear")


def by_channel(images: NDArray) -> NDArray:
    return images.reshape(-1, images.shape[-1])


class Convolution:
    """Wider than 1x1, with bias and ReLU, for square images of one size."""

    def __init__(
        self, weight: NDArray, bias: NDArray, side: int, stride: int = 1, padded: bool = True
    ) -> None:
        down, across = (Axis(side, size, stride, size // 2 * padded) for size in weight.shape[2:])
        self.kernels = filtering.transformed_kernels(weight, down, across)
        self.bands = filtering.bands(down, across)
        self.bias, self.side = bias, down.outputs

    def __call__(self, work: Workspace, images: NDArray, target: NDArray, place: int = 0) -> NDArray:
        count, channels = images.shape[2:]
        for band in self.bands:
            values = images.reshape(-1, count * channels)
            for name, step in zip(("first", "second"), band.spread, strict=False):
                values = work.mixed(name, step, values)
            values = work.product(values.reshape(len(self.kernels), -1, channels), self.kernels)
            values = values.reshape(-1, count * len(self.bias))
            for name, step in zip(("first", "second"), band.collect, strict=False):
                values = work.mixed(name, step, values)
            pixels = target.reshape(-1, *target.shape[2:])[band.pixels]
            activate(values.reshape(-1, len(self.bias)), 0, self.bias, by_channel(pixels), place)
        return target
