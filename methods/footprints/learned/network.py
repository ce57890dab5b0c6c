"""A perceptron of two hidden layers, for sampling without PyTorch."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.footprints.footprint import Floats

Layers = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]
"""Each is (inputs + 1, outputs): the weights, then a row of biases."""


@njit(cache=True, fastmath=True)
def _layer(rows: NDArray[np.float32], layer: NDArray[np.float32], floor: float) -> NDArray[np.float32]:
    out = np.dot(rows, layer[:-1])
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] = max(out[row, column] + layer[-1, column], np.float32(floor))
    return out


@njit(cache=True)
def forward(layers: Layers, rows: Floats) -> NDArray[np.float32]:
    return _layer(_layer(_layer(rows.astype(np.float32), layers[0], 0.0), layers[1], 0.0), layers[2], -1e30)
