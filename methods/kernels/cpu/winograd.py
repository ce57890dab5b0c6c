"""3 x 3 convolutions on a CPU with a quarter of the multiplications (Lavin and Gray, 2016).

Each 4 x 4 tile of outputs is COLLECT [(TAPS w TAPS') * (SPREAD x SPREAD')] COLLECT'. Summed over the
channels, the 36 products become 36 matrix products. Each thread takes a few bands of 4 rows at a time through
all three stages, so that the tiles stay in its cache.
"""

import numba
import numpy as np
import torch
from numpy.polynomial import polynomial
from numpy.typing import NDArray
from torch import Tensor

from roofbench.methods.kernels.cpu.activation import Activation, activate
from roofbench.methods.kernels.cpu.gathered_product import add_product
from roofbench.methods.kernels.cpu.simd import LANES, vector_product
from roofbench.methods.kernels.cpu.threads import chunks_of, use_torchs_threads

_POINTS = np.array([0, 2 / 3, -2 / 3, 3 / 2, -3 / 2])  # near the unit circle, rounding errors stay small
_OTHERS = [polynomial.polyfromroots(np.delete(_POINTS, index)) for index in range(5)]
_SPREAD = np.array([*(np.append(one, 0) for one in _OTHERS), polynomial.polyfromroots(_POINTS)]).round(12)
_COLLECT = np.vstack([np.vander(_POINTS, 4, increasing=True), np.eye(4)[3]]).T
_SCALES = np.array([polynomial.polyval(point, one) for point, one in zip(_POINTS, _OTHERS, strict=True)])
_TAPS = np.vstack([np.vander(_POINTS, 3, increasing=True) / _SCALES[:, None], np.eye(3)[2]])
_BOTH_TAPS = torch.from_numpy(np.kron(_TAPS, _TAPS)).float()

_spread, _collect, _scatter = (vector_product(matrix) for matrix in (_SPREAD, _COLLECT, _COLLECT.T))
_TILES = 48
_SKEW = 5 * LANES  # rows a power of two apart would compete for one set of the cache


def suits(size: int, outputs: int, inputs: int) -> bool:
    return not (size % 4 or _TILES % (size // 4) or outputs % LANES or inputs % LANES)


def convolve(x: Tensor, weight: Tensor, y: Tensor, activation: Activation) -> None:
    """Into `y`. Images are (images, height, width, channels), and weights (outputs, 3, 3, inputs)."""
    taps = weight.unflatten(0, (-1, LANES)).permute(2, 3, 0, 4, 1).reshape(9, -1)
    panels = (_BOTH_TAPS @ taps).view(36, -1, x.shape[3], LANES)
    _convolve(x.numpy(), panels.numpy(), y.numpy(), *activation, use_torchs_threads())


def weight_gradient(x: Tensor, delta: Tensor) -> Tensor:
    sums = torch.zeros(use_torchs_threads(), 36, delta.shape[3] // LANES, x.shape[3], LANES)
    _correlate(x.numpy(), delta.numpy(), sums.numpy())
    taps = (_BOTH_TAPS.T @ sums.sum(dim=0).flatten(1)).view(3, 3, *sums.shape[2:])
    return taps.permute(2, 4, 0, 1, 3).flatten(0, 1)


@numba.njit(cache=True, parallel=True)
def _convolve(
    x: NDArray, panels: NDArray, y: NDArray, row_bias: NDArray, slope: np.float32, frozen: bool, threads: int
) -> None:
    bands, across = len(x) * x.shape[1] // 4, x.shape[2] // 4
    for thread in numba.prange(threads):
        (tiles, places, channels), (products, _, _) = _space(x), _space(y)
        targets = places // LANES * y.shape[3]
        for first, count in chunks_of(thread, threads, bands, _TILES // across):
            _to_tiles(x, first, count, False, tiles)
            rows = places[: count * across]
            for point in range(36):
                add_product(tiles[point], rows, channels, panels[point], products[point], targets, True)
            _from_tiles(products, first, count, y, row_bias, slope, frozen)


@numba.njit(cache=True, parallel=True)
def _correlate(x: NDArray, delta: NDArray, sums: NDArray) -> None:
    bands, across, threads = len(x) * x.shape[1] // 4, x.shape[2] // 4, len(sums)
    for thread in numba.prange(threads):
        (tiles, places, channels), (deltas, _, _) = _space(x), _space(delta)
        targets = np.arange(len(channels)) * LANES
        for first, count in chunks_of(thread, threads, bands, _TILES // across):
            _to_tiles(x, first, count, False, tiles)
            _to_tiles(delta, first, count, True, deltas)
            columns = places[: count * across]
            for point in range(36):
                panels = deltas[point, :-_SKEW].reshape(-1, 1, _TILES, LANES)
                for number in range(len(panels)):
                    total = sums[thread, point, number].reshape(-1)
                    add_product(tiles[point], channels, columns, panels[number], total, targets, False)


@numba.njit(cache=True)
def _space(images: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Room for 36 planes of (channels / LANES, tiles, LANES), and the offsets of its tiles and channels."""
    channels = np.arange(images.shape[3])
    planes = np.empty((36, _TILES * len(channels) + _SKEW), np.float32)
    return planes, np.arange(_TILES) * LANES, channels // LANES * _TILES * LANES + channels % LANES


@numba.njit(cache=True)
def _to_tiles(images: NDArray, first_band: int, bands: int, are_deltas: bool, planes: NDArray) -> None:
    _, height, width, channels = images.shape
    values, tiles, plane, row = images.reshape(-1), planes.reshape(-1), planes.shape[1], width * channels
    line = row + _SKEW
    halfway = np.empty(6 * line, np.float32)
    for band in range(bands):
        top = (first_band + band) * 4
        first, end = int(top % height == 0), 6 - int(top % height == height - 4)
        for at in range(0, row, LANES):
            if are_deltas:
                _scatter(values, top * row + at, row, 0, 4, halfway, at, line)
            else:
                _spread(values, (top - 1) * row + at, row, first, end, halfway, at, line)
        for down in range(6):
            for at in range(0, channels, LANES):
                for left in range(0, width, 4):
                    source = down * line + left * channels + at
                    target = 6 * down * plane + at * _TILES + (band * width + left) // 4 * LANES
                    if are_deltas:
                        _scatter(halfway, source, channels, 0, 4, tiles, target, plane)
                    else:
                        first, end = int(left == 0), 6 - int(left == width - 4)
                        _spread(halfway, source - channels, channels, first, end, tiles, target, plane)


@numba.njit(cache=True)
def _from_tiles(
    planes: NDArray,
    first_band: int,
    bands: int,
    images: NDArray,
    bias: NDArray,
    slope: np.float32,
    frozen: bool,
) -> None:
    """`planes` holds 36 of (tiles, channels)."""
    width, channels = images.shape[2:]
    tiles, plane, row = planes.reshape(-1), planes.shape[1], width * channels
    rows, line = images.reshape(-1, row), row + _SKEW
    halfway, sums = np.empty(6 * line, np.float32), np.empty(4 * line, np.float32)
    for band in range(bands):
        for down in range(6):
            for left in range(0, width, 4):
                source = 6 * down * plane + (band * width + left) // 4 * channels
                target = down * line + left * channels
                for at in range(0, channels, LANES):
                    _collect(tiles, source + at, plane, 0, 6, halfway, target + at, channels)
        for at in range(0, row, LANES):
            _collect(halfway, at, line, 0, 6, sums, at, line)
        for down in range(4):
            activate(sums[down * line :], bias, slope, frozen, rows[(first_band + band) * 4 + down])
