"""LeakyReLU and its gradient on a CPU, each fused with the bias."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray


class Activation(NamedTuple):
    """How a convolution's sums become its result; see `activate`."""

    row_bias: NDArray
    """The bias, repeated for each pixel of a row."""
    slope: np.float32
    frozen: bool


@numba.njit(cache=True, inline="always")
def activate(sums: NDArray, bias: NDArray, slope: np.float32, frozen: bool, target: NDArray) -> None:
    """LeakyReLU of `sums` + `bias`, or if `frozen` of `sums` alone, by the signs that `target` holds."""
    if frozen:  # two loops, as a choice inside one would not be vectorised
        for at in range(len(target)):
            target[at] = sums[at] * (np.float32(1) if target[at] > 0 else slope)
    else:
        for at in range(len(target)):
            value = sums[at] + bias[at]
            target[at] = value * (np.float32(1) if value > 0 else slope)


@numba.njit(cache=True, parallel=True)
def deactivate(
    gradient: NDArray, outputs: NDArray, delta: NDArray, slope: np.float32, summed: int, sums: NDArray
) -> None:
    """Sets `delta`, the gradient before the activation, and adds its first `summed` rows to `sums`."""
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
