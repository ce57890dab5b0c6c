"""The released RMMD in plain NumPy and OpenCV: the tests' oracle, and the baseline for speed.

It shares no code with `roofbench.metrics` or `roofbench.roofs.raster`, on purpose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from roofbench.roofs.roof import Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned

TIE = 1e-9


class Described(NamedTuple):
    facets: list[NDArray]
    """The (n, 3) corners of each facet."""
    penalty: float


def rmmd(references: Sequence[Roof], samples: Sequence[Roof]) -> float:
    return float(all_distances(references, samples).min(axis=(1, 2)).mean())


def all_distances(references: Sequence[Roof], samples: Sequence[Roof]) -> NDArray:
    """(references, 8 symmetries, samples)"""
    described = [describe(sample) for sample in samples]
    views = [[describe(turned(reference, k)) for k in SYMMETRIES] for reference in references]
    return np.array([[[distance(view, sample) for sample in described] for view in row] for row in views])


def distance(a: Described, b: Described) -> float:
    return (_one_way(a, b) + _one_way(b, a)) / 4


def describe(roof: Roof) -> Described:
    height, plane = rasterise(roof)
    facet = label_facets(plane)
    corner = mark_corners(facet)
    pixels = (np.nonzero(corner == number) for number in range(facet.max() + 1))
    facets = [np.column_stack((rows / 2, columns / 2, height[rows, columns])) for rows, columns in pixels]
    return Described(facets, float(np.linalg.norm((32, 32, height.max()))))


def rasterise(roof: Roof) -> tuple[NDArray, NDArray]:
    """The height in metres, and a number for the visible plane (-1 outside)."""
    y, x = np.mgrid[:64, :64]
    scaled = roof.centred(31.75, 63.5 / roof.long_side)  # now in pixels
    heights, sides, planes, known = [], [], [], []
    for primitive in scaled.primitives:
        top, bottom, left, right = primitive.sides
        runs = np.array([y - top, bottom - y, x - left, right - x])
        rises, numbers = np.full(runs.shape, np.inf), np.full(4, -1)
        for side, pitch in enumerate(primitive.pitches):
            if pitch is not None:
                rises[side] = np.tan(np.radians(pitch)) * runs[side] / 2
                known.append((side, primitive.sides[side], pitch))
                numbers[side] = (np.abs(np.subtract(known, known[-1])).max(1) <= 1e-6).argmax()
        heights.append(np.where(runs.min(0) > 1e-6, rises.min(0), -1))
        sides.append((rises <= rises.min(0) + TIE).argmax(0))
        planes.append(numbers[sides[-1]])
    height = np.max(heights, axis=0)
    winner = np.where(np.array(heights) >= height - TIE, sides, 4).argmin(0)
    return np.maximum(height, 0), np.where(height >= 0, np.array(planes)[winner, y, x], -1)


def label_facets(plane: NDArray) -> NDArray:
    pieces = []
    for number in np.unique(plane[plane >= 0]):
        labels, count = ndimage.label(plane == number, np.ones((3, 3)))
        pieces += [labels == label for label in range(1, count + 1)]
    facet = np.full(plane.shape, -1)
    for number, piece in enumerate(sorted(pieces, key=lambda piece: (-piece.sum(), piece.argmax()))):
        facet[piece] = number
    return facet


def mark_corners(facet: NDArray) -> NDArray:
    corner = np.full(facet.shape, -1)
    horizontal: list[NDArray] = []
    vertical: list[NDArray] = []
    for number in range(facet.max() + 1):
        contours, _ = cv2.findContours(
            (facet == number).astype(np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE
        )
        for contour in contours:
            points = contour[:, 0, ::-1]
            for ends in np.stack((points, np.roll(points, -1, axis=0)), axis=1):
                rows, columns = np.abs(ends[1] - ends[0])
                if min(rows, columns) == 0 and max(rows, columns) > 2:
                    corner[ends[:, 0], ends[:, 1]] = number
                    (vertical if rows else horizontal).append(np.sort(ends, axis=0))
    for runs, along in ((horizontal, np.array((0, 1))), (vertical, np.array((1, 0)))):
        for low, high in runs:
            for beyond in (low - along, high + along):
                for row, column in (beyond, beyond - along[::-1], beyond + along[::-1]):
                    if _is_new_corner(facet, corner, row, column):
                        corner[row, column] = facet[row, column]
                        break
    return corner


def _is_new_corner(facet: NDArray, corner: NDArray, row: int, column: int) -> bool:
    if not (0 <= row < 64 and 0 <= column < 64) or facet[row, column] < 0:
        return False
    window = np.s_[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
    own = facet[row, column]
    return (facet[window] == own).sum() != 15 and not (corner[window] == own).any()


def _one_way(a: Described, b: Described) -> float:
    if not a.facets:
        return a.penalty
    choices = []
    for corners in a.facets:
        costs = np.array([_facet_cost(corners, other, a.penalty) for other in b.facets])
        if not len(corners):
            choices.append((len(b.facets) - 1, a.penalty))
        elif not (costs < a.penalty + 1 - TIE).any():
            choices.append((len(b.facets) - 1, a.penalty + 1))
        else:
            choices.append(_choose(costs))
    return _mean_cost(choices, a.penalty)


def _facet_cost(one: NDArray, other: NDArray, penalty: float) -> float:
    if not len(one) or not len(other):
        return np.inf
    gaps = np.linalg.norm(one[:, None] - other, axis=2)
    return sum(_mean_cost([_choose(row) for row in rows], penalty) for rows in (gaps, gaps.T))


def _choose(costs: NDArray) -> tuple[int, float]:
    partner = int((costs <= costs.min() + TIE).argmax())
    return partner, costs[partner]


def _mean_cost(choices: list[tuple[int, float]], penalty: float) -> float:
    kept = dict(sorted(choices, reverse=True))  # each partner's cheapest comes last, and so stays
    return (sum(kept.values()) + penalty * (len(choices) - len(kept))) / len(choices)
