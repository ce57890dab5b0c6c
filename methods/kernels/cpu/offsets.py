"""The offsets that make a convolution, or its transpose, a `gathered_product` over zero-padded images.

A row of the product is a group of neighbouring output pixels, enough of them to fill a vector.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.methods.kernels.cpu.gathered_product import THIN, WIDE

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

    @property
    def period(self) -> int:
        return self.stride if self.transposed else 1

    @property
    def is_supported(self) -> bool:
        return (self.kernel, self.stride) in ((3, 1), (3, 2), (4, 2)) and self.size % self.stride == 0


class Plan(NamedTuple):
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
    rows_by_target: NDArray
    """(groups,): the first phase's `rows`, in the order of the results."""


class _Axis(NamedTuple):
    """One phase of the output along one axis."""

    places: NDArray
    """(groups,): each group's first output pixel."""
    starts: NDArray
    """(groups,): the padded pixel from which its window is measured."""
    reads: NDArray
    """(window,): the offsets that some group needs."""
    taps: NDArray
    """(window, pixels): the kernel's tap that joins them, or -1."""


@functools.cache
def plan_of(shape: Shape) -> Plan:
    pixels = math.gcd(shape.result, 2 ** math.ceil(math.log2(max(1, THIN / shape.outputs))))
    chunk = max(1, _PIXELS_AT_ONCE * shape.period**2 // shape.result**2)
    phases = [
        _phase(shape, _axis(shape, top, 1), _axis(shape, left, pixels), chunk)
        for top in range(shape.period)
        for left in range(0, shape.period, pixels)
    ]
    rows, targets, columns, weights = zip(*phases, strict=True)
    window, group = max(map(len, columns)), pixels * shape.outputs
    width = WIDE if -group % WIDE < THIN else THIN
    all_columns = np.stack([np.pad(one, (0, window - len(one)), mode="edge") for one in columns])
    padded = [
        np.pad(one, ((0, window - len(one)), (0, -group % width)), constant_values=-1) for one in weights
    ]
    panels = (
        np.stack(padded).reshape(len(phases), window, -1, width).swapaxes(1, 2).astype(np.int32, order="C")
    )
    return Plan(
        np.stack(rows), np.stack(targets), all_columns, panels, group, chunk, rows[0][targets[0].argsort()]
    )


def _axis(shape: Shape, first: int, pixels: int) -> _Axis:
    size, result, _, _, kernel, stride, transposed = shape
    places = np.arange(first, result, max(shape.period, pixels))
    made, read = first + np.arange(pixels), np.arange(-1, kernel + stride * pixels)[:, None]
    taps = made + 1 - stride * read if transposed else read + 1 - stride * made
    starts = (places - first) // stride if transposed else places * stride
    inside = ((starts + read >= 0) & (starts + read < size)).any(axis=1, keepdims=True)
    taps = np.where((taps >= 0) & (taps < kernel) & inside, taps, -1)
    used = (taps >= 0).any(axis=1)
    return _Axis(places, starts + 1, read[used, 0], taps[used])


def _phase(shape: Shape, ys: _Axis, xs: _Axis, chunk: int) -> tuple[NDArray, ...]:
    size, result, inputs, outputs, kernel, _, transposed = shape
    # Down the columns: a row's spare lanes then never overlap the next row's, which would stall.
    image, x, y = np.indices((chunk, len(xs.places), len(ys.places)), sparse=True)
    rows = ((image * (size + 2) + ys.starts[y]) * (size + 2) + xs.starts[x]) * inputs
    targets = ((image * result + ys.places[y]) * result + xs.places[x]) * outputs

    sizes = (len(ys.reads), len(xs.reads), inputs, xs.taps.shape[1], outputs)
    down, right, source, pixel, output = np.indices(sizes, sparse=True)
    columns = (ys.reads[down] * (size + 2) + xs.reads[right]) * inputs + source
    ky, kx = ys.taps[down, 0], xs.taps[right, pixel]
    outer, inner, inners = (source, output, outputs) if transposed else (output, source, inputs)
    weights = np.where(kx < 0, -1, ((outer * kernel + ky) * kernel + kx) * inners + inner)
    return rows.ravel(), targets.ravel(), columns.ravel(), weights.reshape(columns.size, -1)
