"""Convolutions on a CPU that are strided or have few channels, which PyTorch's own do slowly.

Each is a `gathered_product` over a few zero-padded images at a time. A row of the product is a group of
neighbouring output pixels, enough of them to fill a vector.
"""

import functools
import math
from typing import NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roofbench.methods.shared.activation import Activation, activate
from roofbench.methods.shared.gathered_product import THIN, WIDE, add_product

_PIXELS_AT_ONCE = 192


class Shape(NamedTuple):
    """A square convolution with padding 1, from `size` to `result` pixels a side, or else its transpose."""

    size: int
    result: int
    inputs: int
    outputs: int
    kernel: int
    stride: int
    transposed: bool = False

    def transpose(self) -> "Shape":
        return Shape(self.result, self.size, self.outputs, self.inputs, self.kernel, self.stride, True)


class _Plan(NamedTuple):
    """The offsets for a chunk of images. A transposed stride has a product for each phase of the output."""

    rows: NDArray
    """(phases, groups): where each group's window starts in the padded images."""
    targets: NDArray
    """(phases, groups): where each group starts in the results."""
    columns: NDArray
    """(phases, window): the offsets in a window."""
    weights: NDArray
    """(phases, panels, window, width): places in the flat weights; -1 stands for zero."""
    group: int
    """The number of values that a group yields."""
    chunk: int


def convolve(x: Tensor, weight: Tensor, shape: Shape, y: Tensor, activation: Activation) -> None:
    """Into `y`. Images are (images, height, width, channels).

    `weight` is (outputs, kernel, kernel, inputs) of the convolution, not of its transpose.
    """
    plan = _plan(shape)
    panels = _taken(weight.numpy().reshape(-1), plan.weights)
    _convolve(x.numpy(), *plan[:3], panels, plan.chunk, y.numpy(), *activation, numba.get_num_threads())


def weight_gradient(x: Tensor, delta: Tensor, shape: Shape) -> Tensor:
    """In the layouts that `convolve` has."""
    plan = _plan(shape)
    order = np.argsort(plan.targets[0])
    sums = np.zeros((numba.get_num_threads(), *plan.weights.shape[1:]), np.float32)
    _correlate(x.numpy(), plan.rows[0, order], plan.columns[0], delta.numpy(), plan.group, plan.chunk, sums)
    gradient = torch.zeros(shape.outputs, shape.kernel, shape.kernel, shape.inputs)
    _fold(sums, plan.weights, gradient.view(-1).numpy())
    return gradient


@functools.cache
def _plan(shape: Shape) -> _Plan:
    size, result, inputs, outputs, kernel, stride, transposed = shape
    period = stride if transposed else 1
    pixels = math.gcd(result, 2 ** math.ceil(math.log2(max(1, THIN / outputs))))
    chunk = max(1, _PIXELS_AT_ONCE * period**2 // result**2)

    def axis(first: int, together: int) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """For one phase along an axis: the groups' places, their windows' starts, offsets, and the taps."""
        places = np.arange(first, result, max(period, together))
        made, read = first + np.arange(together), np.arange(-1, kernel + stride * together)[:, None]
        taps = made + 1 - stride * read if transposed else read + 1 - stride * made
        starts = (places - first) // stride if transposed else places * stride
        inside = ((starts + read >= 0) & (starts + read < size)).any(axis=1, keepdims=True)
        taps = np.where((taps >= 0) & (taps < kernel) & inside, taps, -1)
        used = (taps >= 0).any(axis=1)
        return places, starts + 1, read[used, 0], taps[used]

    phases = []
    for top in range(period):
        for left in range(0, period, pixels):
            (ys, tops, downs, y_taps), (xs, lefts, rights, x_taps) = axis(top, 1), axis(left, pixels)
            # Down the columns: a row's spare lanes then never overlap the next row's, which would stall.
            image, x, y = np.ix_(range(chunk), range(len(xs)), range(len(ys)))
            rows = ((image * (size + 2) + tops[y]) * (size + 2) + lefts[x]) * inputs
            targets = ((image * result + ys[y]) * result + xs[x]) * outputs
            down, right, source, pixel, output = np.ix_(
                *map(range, (len(downs), len(rights), inputs, pixels, outputs))
            )
            columns = (downs[down] * (size + 2) + rights[right]) * inputs + source
            ky, kx = y_taps[down, 0], x_taps[right, pixel]
            outer, inner, inners = (source, output, outputs) if transposed else (output, source, inputs)
            weights = np.where(kx < 0, -1, ((outer * kernel + ky) * kernel + kx) * inners + inner)
            phases.append((rows.ravel(), targets.ravel(), columns.ravel(), weights.reshape(columns.size, -1)))
    rows, targets, columns, weights = zip(*phases, strict=True)
    window, group = max(map(len, columns)), pixels * outputs
    width = WIDE if -group % WIDE < THIN else THIN
    columns = [np.pad(one, (0, window - len(one)), mode="edge") for one in columns]
    weights = [
        np.pad(one, ((0, window - len(one)), (0, -group % width)), constant_values=-1) for one in weights
    ]
    panels = np.stack(weights).reshape(len(phases), window, -1, width).swapaxes(1, 2)
    return _Plan(
        np.stack(rows), np.stack(targets), np.stack(columns), panels.astype(np.int32, order="C"), group, chunk
    )


@numba.njit(cache=True, parallel=True)
def _taken(values: NDArray, places: NDArray) -> NDArray:
    flat, taken = places.reshape(-1), np.empty(places.size, np.float32)
    for at in numba.prange(len(flat)):
        taken[at] = values[flat[at]] if flat[at] >= 0 else 0
    return taken.reshape(places.shape)


@numba.njit(cache=True)
def _fold(sums: NDArray, places: NDArray, total: NDArray) -> None:
    flat = places.reshape(-1)
    for share in sums.reshape(len(sums), -1):
        for at in range(len(flat)):
            if flat[at] >= 0:
                total[flat[at]] += share[at]


@numba.njit(cache=True)
def _pad(images: NDArray, padded: NDArray) -> None:
    size, channels = images.shape[2:]
    rows, line = images.reshape(-1, size * channels), (size + 2) * channels
    for row in range(len(rows)):
        source, target = rows[row], padded[(row + row // size * 2 + 1) * line + channels :]
        for at in range(len(source)):
            target[at] = source[at]


@numba.njit(cache=True, parallel=True)
def _convolve(
    x: NDArray, rows: NDArray, targets: NDArray, columns: NDArray, panels: NDArray, chunk: int,
    y: NDArray, bias: NDArray, slope: np.float32, frozen: bool, threads: int,
) -> None:  # fmt: skip
    for thread in numba.prange(threads):
        padded = np.zeros(chunk * (x.shape[1] + 2) ** 2 * x.shape[3], np.float32)
        sums = np.zeros(chunk * y[0].size + WIDE, np.float32)
        end = len(x) * (thread + 1) // threads
        for first in range(len(x) * np.intp(thread) // threads, end, chunk):
            last = min(first + chunk, end)
            groups = rows.shape[1] // chunk * (last - first)
            _pad(x[first:last], padded)
            for phase in range(len(rows)):
                add_product(
                    padded, rows[phase, :groups], columns[phase], panels[phase], sums, targets[phase], False
                )
            lines = y[first:last].reshape(-1, len(bias))
            for line in range(len(lines)):
                activate(sums[line * len(bias) :], bias, slope, frozen, lines[line])
            sums[:] = 0


@numba.njit(cache=True, parallel=True)
def _correlate(
    x: NDArray, rows: NDArray, columns: NDArray, delta: NDArray, group: int, chunk: int, sums: NDArray
) -> None:
    """The same product with the roles of groups and window changed over. Each thread has its own `sums`."""
    threads, count, window, width = sums.shape
    targets = np.arange(window) * width
    for thread in numba.prange(threads):
        padded = np.zeros(chunk * (x.shape[1] + 2) ** 2 * x.shape[3], np.float32)
        panel = np.zeros((1, len(rows), width), np.float32)
        end = len(x) * (thread + 1) // threads
        for first in range(len(x) * np.intp(thread) // threads, end, chunk):
            last = min(first + chunk, end)
            _pad(x[first:last], padded)
            deltas = delta[first:last].reshape(-1, group)
            for number in range(count):
                for row in range(len(deltas)):
                    for at in range(min(width, group - number * width)):
                        panel[0, row, at] = deltas[row, number * width + at]
                factor = delta[first:last].reshape(1, -1, width) if group == width else panel
                add_product(
                    padded,
                    columns,
                    rows[: len(deltas)],
                    factor,
                    sums[thread, number].reshape(-1),
                    targets,
                    False,
                )
