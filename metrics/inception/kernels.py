"""The vector loops between the CPU network's matrix products.

Arrays are C-contiguous fp32, with a row for each pixel. Indices are unsigned, which lets numba vectorise.
"""

from numba import njit
from numpy import uint64
from numpy.typing import NDArray

from roofbench.metrics.inception.filtering import Mixing

_kernel = njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"}, error_model="numpy")


@_kernel
def mix(matrix: Mixing, source: NDArray, target: NDArray) -> None:
    """target = matrix @ source"""
    rows, starts, columns, weights = matrix
    width = uint64(source.shape[1])
    for index in range(len(rows)):
        row, first, end = rows[index], starts[index], starts[index + 1]
        if first == end:
            for i in range(width):
                target[row, i] = 0
        for term in range(first, end, 4):  # four terms a pass; any beyond the end weigh nothing
            k1, k2, k3 = min(term + 1, end - 1), min(term + 2, end - 1), min(term + 3, end - 1)
            a, b, c, d = columns[term], columns[k1], columns[k2], columns[k3]
            wa, wb = weights[term], weights[k1] * (k1 > term)
            wc, wd = weights[k2] * (k2 > k1), weights[k3] * (k3 > k2)
            for i in range(width):
                value = wa * source[a, i] + wb * source[b, i] + wc * source[c, i] + wd * source[d, i]
                target[row, i] = value if term == first else value + target[row, i]


@_kernel
def activate(source: NDArray, first: int, bias: NDArray, target: NDArray, place: int) -> None:
    """Add the bias to the channels from `first` on, and put their ReLU in the target's from `place` on."""
    zero = bias.dtype.type(0)
    for row in range(len(source)):
        for i in range(uint64(len(bias))):
            value = source[row, uint64(first) + i] + bias[i]
            target[row, uint64(place) + i] = value if value > zero else zero


@_kernel
def max_pool(source: NDArray, stride: int, padding: int, target: NDArray, place: int) -> None:
    """3x3 windows of (height, width, images, channels), into the target's channels from `place` on."""
    last, offset = len(source) - 1, uint64(place)
    for y in range(target.shape[0]):
        for x in range(target.shape[1]):
            top, left = stride * y - padding, stride * x - padding
            a, b, c = max(left, 0), left + 1, min(left + 2, last)
            for row in range(max(top, 0), min(top + 2, last) + 1):
                for image in range(source.shape[2]):
                    for i in range(uint64(source.shape[3])):
                        value = max(
                            source[row, a, image, i], source[row, b, image, i], source[row, c, image, i]
                        )
                        if row > max(top, 0):
                            value = max(value, target[y, x, image, offset + i])
                        target[y, x, image, offset + i] = value
