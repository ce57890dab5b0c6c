"""Inception-v3 for CPUs: pytorch-fid's function, to rounding, in little over half the multiplications."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from roofbench.metrics.inception.filtering import average_pool
from roofbench.metrics.inception.kernels import activate, max_pool
from roofbench.metrics.inception.layers import Convolution, Workspace, by_channel, folded, resized

STEM_BATCH = 4
"""Images at a time in the first layers, whose outputs are the largest."""

# A block's branches in the order of their channels, by torchvision's names: "5x5_ 1 2" is branch5x5_1 and
# then branch5x5_2, and "2a+2b" is two convolutions side by side. `_BLOCKS` lists them by their input's side.
_A = ("1x1", "5x5_ 1 2", "3x3dbl_ 1 2 3", "_pool")
_B = ("3x3", "3x3dbl_ 1 2 3")
_C = ("1x1", "7x7_ 1 2 3", "7x7dbl_ 1 2 3 4 5", "_pool")
_D = ("3x3_ 1 2", "7x7x3_ 1 2 3 4")
_E = ("1x1", "3x3_ 1 2a+2b", "3x3dbl_ 1 2 3a+3b", "_pool")
_BLOCKS: dict[int, dict[str, tuple[str, ...]]] = {
    35: {"5b": _A, "5c": _A, "5d": _A, "6a": _B},
    17: {"6b": _C, "6c": _C, "6d": _C, "6e": _C, "7a": _D},
    8: {"7b": _E, "7c": _E},
}


class CpuInception:
    """Safe in any number of threads. `tensorflow_pools` gives the pooling of the original FID network."""

    def __init__(self, weights: Mapping[str, torch.Tensor], tensorflow_pools: bool) -> None:
        self.work = Workspace()
        weight, bias = folded(weights, "Conv2d_1a_3x3")
        self.first = torch.from_numpy(weight).float(), bias
        self.second = Convolution(*folded(weights, "Conv2d_2a_3x3"), side=149, padded=False)
        self.third = Convolution(*folded(weights, "Conv2d_2b_3x3"), side=147)
        weight, bias = folded(weights, "Conv2d_3b_1x1")
        self.fourth = _as_matrix([weight]), bias
        self.fifth = Convolution(*folded(weights, "Conv2d_4a_3x3"), side=73, padded=False)
        self.blocks = [
            _Block(weights, f"Mixed_{name}", branches, side, tensorflow_pools)
            for side, blocks in _BLOCKS.items()
            for name, branches in blocks.items()
        ]

    def __call__(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """n images of shape (height, width, 3) to (n, 2048)."""
        values = self.work.take("even", 35, 35, len(images), 192)
        for first in range(0, len(images), STEM_BATCH):
            values[:, :, first : first + STEM_BATCH] = self._stem(images[first : first + STEM_BATCH])
        for number, block in enumerate(self.blocks):
            values = block(self.work, values, "even" if number % 2 else "odd")
        return values.mean(axis=(0, 1))

    def _stem(self, images: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        work, count = self.work, len(images)
        values = work.take("odd", 149, 149, count, 32)
        weight, bias = self.first
        for number, image in enumerate(images):
            pixels = 2 * resized(image, "cpu") - 1
            raw = functional.conv2d(pixels, weight, stride=2)[0].permute(1, 2, 0).contiguous().numpy()
            activate(by_channel(raw), 0, bias, values.reshape(149**2, -1), 32 * number)
        values = self.second(work, values, work.take("merged", 147, 147, count, 32))
        values = self.third(work, values, work.take("odd", 147, 147, count, 64))
        max_pool(values, 2, 0, pooled := work.take("merged", 73, 73, count, 64), 0)
        matrix, bias = self.fourth
        values = work.product(by_channel(pooled), matrix, "odd")
        activate(values, 0, bias, by_channel(narrow := work.take("merged", 73, 73, count, 80)), 0)
        values = self.fifth(work, narrow, work.take("odd", 71, 71, count, 192))
        max_pool(values, 2, 0, pooled := work.take("merged", 35, 35, count, 192), 0)
        return pooled


class _Branch:
    """Usually a 1x1 convolution as its `entry`, which the block applies, and then wider ones."""

    def __init__(
        self, weights: Mapping[str, torch.Tensor], names: list[list[str]], side: int, shrinks: bool
    ) -> None:
        steps = [[folded(weights, name) for name in step] for step in names]
        self.is_pool = names[0][0].endswith("_pool")
        self.entry, self.bias = steps[0][0]
        self.has_entry = self.entry.shape[2:] == (1, 1)
        self.channels = sum(len(bias) for _, bias in steps[-1])
        strides = [1] * (len(steps) - 1) + [2 if shrinks else 1]
        self.steps = [
            [Convolution(weight, bias, side, stride, padded=stride == 1) for weight, bias in step]
            for step, stride in list(zip(steps, strides, strict=True))[self.has_entry :]
        ]

    def finish(self, work: Workspace, values: NDArray, target: NDArray, place: int) -> None:
        for number, (layer,) in enumerate(self.steps[:-1]):
            buffer = work.take(f"branch{number % 2}", *values.shape[:3], len(layer.bias))
            values = layer(work, values, buffer)
        for layer in self.steps[-1]:
            layer(work, values, target, place)
            place += len(layer.bias)


class _Block:
    """The branches' 1x1 convolutions are one product. An average pool is linear, so it follows its own."""

    def __init__(
        self,
        weights: Mapping[str, torch.Tensor],
        name: str,
        branches: tuple[str, ...],
        side: int,
        tensorflow: bool,
    ) -> None:
        self.shrinks = "_pool" not in branches
        self.branches = []
        for stem, *steps in map(str.split, branches):
            names = [[f"{name}.branch{stem}{end}" for end in step.split("+")] for step in steps or [""]]
            self.branches.append(_Branch(weights, names, side, self.shrinks))
        self.average = average_pool(side, counts_padding=not tensorflow)
        self.pools_by_maximum = tensorflow and name == "Mixed_7c"
        self.entries = _as_matrix([one.entry for one in self.branches if one.has_entry and not one.is_pool])
        self.pool_entry = _as_matrix([self.branches[-1].entry])  # unused if the block shrinks

    def __call__(self, work: Workspace, images: NDArray, buffer: str) -> NDArray:
        side, _, count, channels = images.shape
        new_side = (side - 1) // 2 if self.shrinks else side
        total = sum(branch.channels for branch in self.branches) + channels * self.shrinks
        target = work.take(buffer, new_side, new_side, count, total)
        merged, first, place = work.product(by_channel(images), self.entries, "merged"), 0, 0
        for branch in self.branches:
            if not branch.has_entry:
                branch.finish(work, images, target, place)
            elif branch.is_pool:
                activate(self._pooled(work, images), 0, branch.bias, by_channel(target), place)
            elif branch.steps:
                entered = work.take("branch1", side, side, count, len(branch.bias))
                activate(merged, first, branch.bias, by_channel(entered), 0)
                branch.finish(work, entered, target, place)
            else:
                activate(merged, first, branch.bias, by_channel(target), place)
            first += len(branch.bias) * branch.has_entry
            place += branch.channels
        if self.shrinks:
            max_pool(images, 2, 0, target, place)
        return target

    def _pooled(self, work: Workspace, images: NDArray) -> NDArray:
        if self.pools_by_maximum:
            max_pool(images, 1, 1, pooled := work.take("first", *images.shape), 0)
            return work.product(by_channel(pooled), self.pool_entry)
        raw = work.product(by_channel(images), self.pool_entry)
        return work.mixed("first", self.average, raw.reshape(len(images) ** 2, -1)).reshape(raw.shape)


def _as_matrix(weights: list[NDArray]) -> NDArray[np.float32]:
    """1x1 convolutions side by side, as (in, out)."""
    return np.ascontiguousarray(np.concatenate(weights)[:, :, 0, 0].T, np.float32)
