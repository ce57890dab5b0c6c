"""Convolutions on a CPU that are strided or have few channels, which PyTorch's own do slowly.

Each is a `gathered_product` over a few zero-padded images at a time.
"""

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roofbench.methods.kernels.cpu.activation import Activation, activate
from roofbench.methods.kernels.cpu.gathered_product import WIDE, add_product
from roofbench.methods.kernels.cpu.offsets import Shape, plan_of
from roofbench.methods.kernels.cpu.threads import chunks_of, use_torchs_threads


def convolve(x: Tensor, weight: Tensor, shape: Shape, y: Tensor, activation: Activation) -> None:
    """Into `y`. Images are (images, height, width, channels).

    `weight` is (outputs, kernel, kernel, inputs) of the convolution, not of its transpose.
    """
    plan, threads = plan_of(shape), use_torchs_threads()
    panels = _taken(weight.numpy().reshape(-1), plan.weights)
    _convolve(x.numpy(), *plan[:3], panels, plan.chunk, y.numpy(), *activation, threads)


def weight_gradient(x: Tensor, delta: Tensor, shape: Shape) -> Tensor:
    """In the layouts that `convolve` has."""
    plan = plan_of(shape)
    sums = np.zeros((use_torchs_threads(), *plan.weights.shape[1:]), np.float32)
    _correlate(x.numpy(), plan.rows_by_target, plan.columns[0], delta.numpy(), plan.group, plan.chunk, sums)
    gradient = torch.zeros(shape.outputs, shape.kernel, shape.kernel, shape.inputs)
    _fold(sums, plan.weights, gradient.view(-1).numpy())
    return gradient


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
        for first, images in chunks_of(thread, threads, len(x), chunk):
            last = first + images
            groups = rows.shape[1] // chunk * images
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
        for first, images in chunks_of(thread, threads, len(x), chunk):
            last = first + images
            _pad(x[first:last], padded)
            deltas = delta[first:last].reshape(-1, group)
            for number in range(count):
                for row in range(len(deltas)):
                    for at in range(min(width, group - number * width)):
                        panel[0, row, at] = deltas[row, number * width + at]
                factor = delta[first:last].reshape(1, -1, width) if group == width else panel
                total = sums[thread, number].reshape(-1)
                add_product(padded, columns, rows[: len(deltas)], factor, total, targets, False)
