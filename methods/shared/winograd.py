"""3 x 3 convolutions on a CPU with a quarter of the multiplications (Lavin and Gray, 2016).

Each 4 x 4 tile of outputs is COLLECT [(TAPS w TAPS') * (SPREAD x SPREAD')] COLLECT'. Summed over the
channels, the 36 products become 36 matrix products. Images go through a few at a time, so that the tiles stay
in the cache.
"""

from collections.abc import Iterator

import numba
import numpy as np
import torch
from numpy.polynomial import polynomial
from numpy.typing import NDArray
from torch import Tensor

from roofbench.methods.shared.kernels import Kernels, Layer, is_3x3, slope_of
from roofbench.methods.shared.simd import LANES, vector_product

_POINTS = np.array([0, 2 / 3, -2 / 3, 3 / 2, -3 / 2])  # near the unit circle, rounding errors stay small
_OTHERS = [polynomial.polyfromroots(np.delete(_POINTS, index)) for index in range(5)]
_SPREAD = np.array([*(np.append(one, 0) for one in _OTHERS), polynomial.polyfromroots(_POINTS)]).round(12)
_COLLECT = np.vstack([np.vander(_POINTS, 4, increasing=True), np.eye(4)[3]]).T
_SCALES = np.array([polynomial.polyval(point, one) for point, one in zip(_POINTS, _OTHERS, strict=True)])
_TAPS = np.vstack([np.vander(_POINTS, 3, increasing=True) / _SCALES[:, None], np.eye(3)[2]])
_BOTH_TAPS = torch.from_numpy(np.kron(_TAPS, _TAPS)).float()

_spread, _collect, _scatter = (vector_product(matrix) for matrix in (_SPREAD, _COLLECT, _COLLECT.T))
_TILES = 256
_SKEW = 5 * LANES  # rows a power of two apart would compete for one set of the cache


class WinogradKernels(Kernels):
    def forward(self, layer: Layer, x: Tensor) -> Tensor:
        if not _suits(layer, x):
            return super().forward(layer, x)
        return _convolve(x, layer.weight, slope_of(layer), bias=layer.bias)

    def tangent(self, layer: Layer, x: Tensor, outputs: Tensor) -> Tensor:
        if not _suits(layer, x):
            return super().tangent(layer, x, outputs)
        return _convolve(x, layer.weight, slope_of(layer), frozen=outputs)

    def input_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        if not _suits(layer, x):
            return super().input_gradient(layer, x, delta)
        return _convolve(delta, layer.weight.transpose(0, 1).flip(2, 3), 1.0)

    def weight_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        if not _suits(layer, x):
            return super().weight_gradient(layer, x, delta)
        outputs, inputs = layer.weight.shape[:2]
        total = torch.zeros(36, outputs, inputs)
        for images, deltas in zip(_chunks(x), _chunks(delta), strict=True):
            total.baddbmm_(_tiles(deltas, True).mT, _tiles(images, False))
        return (_BOTH_TAPS.T @ total.flatten(1)).view(3, 3, outputs, inputs).permute(2, 3, 0, 1)

    def delta(
        self, layer: Layer, gradient: Tensor, outputs: Tensor, summed: int
    ) -> tuple[Tensor, Tensor | None]:
        if gradient.dim() != 4 or not summed:
            return super().delta(layer, gradient, outputs, summed)
        delta = torch.empty_like(outputs, memory_format=torch.channels_last)
        given, signs, found = (_pixels(tensor).flatten(1).numpy() for tensor in (gradient, outputs, delta))
        sums = torch.zeros(outputs.shape[2] * outputs.shape[3], outputs.shape[1])
        _delta(given, signs, found, np.float32(slope_of(layer)), summed, sums.view(-1).numpy())
        return delta, sums.sum(dim=0)


def use_torchs_threads() -> None:
    """Starting numba's threads resets torch's count, so both are set after it."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.get_num_threads()))
    torch.set_num_threads(threads)


def _suits(layer: Layer, x: Tensor) -> bool:
    sizes = layer.weight.shape[:2]
    return (
        is_3x3(layer)
        and not any(size % LANES for size in sizes)
        and not any(size % 4 for size in x.shape[2:])
    )


def _pixels(x: Tensor) -> Tensor:
    return x.detach().permute(0, 2, 3, 1).contiguous()


def _chunks(x: Tensor) -> Iterator[Tensor]:
    return iter(_pixels(x).split(max(1, 16 * _TILES // (x.shape[2] * x.shape[3]))))


def _tiles(images: Tensor, are_deltas: bool) -> Tensor:
    count, height, width, channels = images.shape
    tiles = torch.empty(36, count * height * width // 16, channels)
    _to_tiles(images.numpy(), tiles.view(-1).numpy(), are_deltas)
    return tiles


def _convolve(
    x: Tensor, weight: Tensor, slope: float, bias: Tensor | None = None, frozen: Tensor | None = None
) -> Tensor:
    outputs, inputs = weight.shape[:2]
    kernels = (_BOTH_TAPS @ weight.detach().permute(2, 3, 1, 0).reshape(9, -1)).view(36, inputs, outputs)
    y = torch.empty(len(x), *x.shape[2:], outputs) if frozen is None else _pixels(frozen)
    y = y.permute(0, 3, 1, 2)
    row_bias = np.tile(np.zeros(outputs, np.float32) if bias is None else bias.detach().numpy(), x.shape[3])
    for images, results in zip(_chunks(x), _chunks(y), strict=True):
        products = torch.bmm(_tiles(images, False), kernels).view(-1)
        _from_tiles(products.numpy(), results.numpy(), row_bias, np.float32(slope), frozen is not None)
    return y


@numba.njit(cache=True, parallel=True)
def _to_tiles(images: NDArray, tiles: NDArray, are_deltas: bool) -> None:
    count, height, width, channels = images.shape
    values, plane, row = images.reshape(-1), len(tiles) // 36, width * channels
    line = row + _SKEW
    for band in numba.prange(count * height // 4):
        top, halfway = np.intp(band) * 4, np.empty(6 * line, np.float32)
        first, end = int(top % height == 0), 6 - int(top % height == height - 4)
        for at in range(0, row, LANES):
            if are_deltas:
                _scatter(values, top * row + at, row, 0, 4, halfway, at, line)
            else:
                _spread(values, (top - 1) * row + at, row, first, end, halfway, at, line)
        for down in range(6):
            for left in range(0, width, 4):
                source, target = (
                    down * line + left * channels,
                    6 * down * plane + (top * width // 4 + left) // 4 * channels,
                )
                first, end = int(left == 0), 6 - int(left == width - 4)
                for at in range(0, channels, LANES):
                    if are_deltas:
                        _scatter(halfway, source + at, channels, 0, 4, tiles, target + at, plane)
                    else:
                        _spread(
                            halfway, source - channels + at, channels, first, end, tiles, target + at, plane
                        )


@numba.njit(cache=True, parallel=True)
def _from_tiles(tiles: NDArray, images: NDArray, row_bias: NDArray, slope: np.float32, frozen: bool) -> None:
    count, height, width, channels = images.shape
    plane, row = len(tiles) // 36, width * channels
    rows, line = images.reshape(-1, row), row + _SKEW
    for band in numba.prange(count * height // 4):
        top, halfway, sums = np.intp(band) * 4, np.empty(6 * line, np.float32), np.empty(4 * line, np.float32)
        for down in range(6):
            for left in range(0, width, 4):
                source = 6 * down * plane + (top * width // 4 + left) // 4 * channels
                for at in range(0, channels, LANES):
                    _collect(
                        tiles, source + at, plane, 0, 6, halfway, down * line + left * channels + at, channels
                    )
        for at in range(0, row, LANES):
            _collect(halfway, at, line, 0, 6, sums, at, line)
        for down in range(4):
            source_row, target_row = sums[down * line :], rows[top + down]
            if frozen:  # two loops, as a choice inside one would not be vectorised
                for at in range(row):
                    target_row[at] = source_row[at] * (np.float32(1) if target_row[at] > 0 else slope)
            else:
                for at in range(row):
                    value = source_row[at] + row_bias[at]
                    target_row[at] = value * (np.float32(1) if value > 0 else slope)


@numba.njit(cache=True, parallel=True)
def _delta(
    gradient: NDArray, outputs: NDArray, delta: NDArray, slope: np.float32, summed: int, sums: NDArray
) -> None:
    for block in numba.prange(-(-len(sums) // 4096)):
        start = np.intp(block) * 4096
        total = sums[start : start + 4096]
        for image in range(len(delta)):
            given, signs, found = gradient[image, start:], outputs[image, start:], delta[image, start:]
            counted = np.float32(image < summed)
            for at in range(len(total)):
                value = given[at] if signs[at] > 0 else given[at] * slope
                found[at] = value
                total[at] += value * counted
