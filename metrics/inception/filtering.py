"""Convolutions with fewer multiplications (Lavin and Gray, 2016), as plans of sparse matrices.

Along one axis a tile of outputs is `collect @ ((taps @ kernel) * (spread @ inputs))`. The products in the
middle become dense matrix products over the channels, and there are 1.4 to 5 times fewer than directly.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

TILES_PER_BAND = 16
"""Enough to keep a matrix product busy, and few enough for its operands to stay in the cache."""

_POINTS = {  # by their number, beside infinity; near the unit circle, rounding errors stay small
    2: (0, 1),
    3: (0, 1, -1),
    5: (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2),
    7: (0, 1, -1, 1 / 2, -1 / 2, 2, -2),
}


class Axis(NamedTuple):
    """A convolution along one axis."""

    length: int
    kernel: int
    stride: int
    padding: int

    @property
    def outputs(self) -> int:
        return (self.length + 2 * self.padding - self.kernel) // self.stride + 1


class Mixing(NamedTuple):
    """A sparse matrix, its rows in an order that reuses what was just read."""

    rows: NDArray[np.int64]
    starts: NDArray[np.int64]
    columns: NDArray[np.int64]
    weights: NDArray[np.float32]


class Band(NamedTuple):
    """Some rows of tiles: steps from all pixels to (products, tiles), and from there to its own pixels."""

    spread: list[Mixing]
    collect: list[Mixing]
    pixels: slice


def mixing(matrix: sparse.sparray) -> Mixing:
    matrix = sparse.csr_array(matrix)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    rows = np.argsort(np.append(matrix.indices, 0)[matrix.indptr[:-1]], kind="stable")
    matrix = matrix[rows]
    return Mixing(
        rows, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype("f4")
    )


def transformed_kernels(weight: NDArray, down: Axis, across: Axis) -> NDArray[np.float32]:
    """(out, in, height, width) weights as (products, in, out)."""
    taps = np.kron(_algorithm(down)[0], _algorithm(across)[0])
    by_tap = weight.transpose(2, 3, 1, 0).reshape(taps.shape[1], -1)
    return (taps @ by_tap).astype(np.float32).reshape(len(taps), *weight.shape[1::-1])


@functools.cache
def bands(down: Axis, across: Axis) -> list[Band]:
    (spread_y, collect_y), (spread_x, collect_x) = _tiled(down), _tiled(across)
    (p, tile_rows, height), (q, tile_columns, width) = spread_y.shape, spread_x.shape
    tile_height = len(_algorithm(down)[1])
    spread_x, collect_x = spread_x.reshape(-1, width), collect_x.reshape(across.outputs, -1)
    plan = []
    for tiles in np.array_split(
        range(tile_rows), np.clip(tile_rows * tile_columns // TILES_PER_BAND, 1, tile_rows)
    ):
        top, bottom = tiles[0] * tile_height, min((tiles[-1] + 1) * tile_height, down.outputs)
        by_product = (
            np.arange(p * len(tiles) * q * tile_columns).reshape(p, len(tiles), q, -1).swapaxes(1, 2).ravel()
        )
        spread = [
            _kron(spread_y[:, tiles].reshape(-1, height), np.eye(width)),
            _kron(np.eye(p * len(tiles)), spread_x)[by_product],
        ]
        collect = [
            _kron(collect_y[top:bottom, :, tiles].reshape(bottom - top, -1), np.eye(q * tile_columns))[
                :, by_product
            ],
            _kron(np.eye(bottom - top), collect_x),
        ]
        if 1 in (p, q):  # one step only moves pixels
            spread, collect = [spread[1] @ spread[0]], [collect[1] @ collect[0]]
        pixels = slice(top * across.outputs, bottom * across.outputs)
        plan.append(Band([*map(mixing, spread)], [*map(mixing, collect)], pixels))
    return plan


@functools.cache
def average_pool(side: int, counts_padding: bool) -> Mixing:
    """The mean of each 3x3 window of a square image."""
    window = np.abs(np.subtract.outer(range(side), range(side))) <= 1
    line = window / (3 if counts_padding else window.sum(1, keepdims=True))
    return mixing(_kron(line, line))


def _kron(outer: NDArray, inner: NDArray) -> sparse.csr_array:
    return sparse.kron(sparse.coo_array(outer), sparse.coo_array(inner), format="csr")


def _tiled(axis: Axis) -> tuple[NDArray, NDArray]:
    """The whole axis's `spread` (products, tiles, inputs) and `collect` (outputs, products, tiles)."""
    taps, collect = _algorithm(axis)
    size, products = collect.shape
    tiles = -(-axis.outputs // size)
    # Output i times tap j must meet the input that lies under them, and no other: solve for `spread`.
    under = axis.stride * np.arange(tiles * size)[:, None] + np.arange(axis.kernel) - axis.padding
    wanted = (under[..., None] == np.arange(axis.length)).reshape(tiles, -1, axis.length)
    spread = np.linalg.pinv((collect[:, None] * taps.T).reshape(-1, products)) @ wanted
    collect = np.einsum("ip,st->sipt", collect, np.eye(tiles)).reshape(-1, products, tiles)[: axis.outputs]
    return np.where(np.abs(spread) < 1e-10, 0, spread).swapaxes(0, 1), collect


def _algorithm(axis: Axis) -> tuple[NDArray, NDArray]:
    """`taps` (products, kernel) and `collect` (tile, products): polynomials evaluated at a few points."""
    if axis.kernel == 1:
        return np.eye(1), np.eye(1)
    if (
        axis.stride == 2
    ):  # the outer taps are a kernel of 2 over every other input; the middle one goes directly
        size = 2 if axis.outputs % 2 == 0 else 3
        taps = linalg.block_diag(_at_real_points(size + 1, 2), np.ones((size, 1)))[:, [0, 2, 1]]
        return taps, np.hstack((_at_real_points(size + 1, size).T, np.eye(size)))
    if axis.kernel == 7:  # too long for real points in fp32: a Fourier transform of the whole axis
        count = axis.length + axis.padding
        return _at_roots_of_unity(count, axis.kernel), _at_roots_of_unity(count, axis.outputs).T
    count = 4 + axis.kernel - 1
    return _at_real_points(count, axis.kernel), _at_real_points(count, 4).T


def _at_real_points(count: int, terms: int) -> NDArray:
    return np.vstack((np.vander(_POINTS[count - 1], terms, increasing=True), np.eye(terms)[-1]))


def _at_roots_of_unity(count: int, terms: int) -> NDArray:
    """For an even count. A complex product is three real ones, of its factors' shadows on three lines."""
    angles = 2 * np.pi / count * np.outer(np.arange(count // 2 + 1), np.arange(terms))
    shadows = [np.cos(angles[1:-1] + turn * np.pi / 3) for turn in range(3)]
    return np.vstack((np.cos(angles[[0, -1]]), *shadows))
