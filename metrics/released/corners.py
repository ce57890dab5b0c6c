"""The facets of a raster and their corners, as the released RMMD finds them.

Its outlines are OpenCV's `findContours` (Suzuki and Abe's border following). They are traced here in numba,
as a call into OpenCV for each facet would cost more than all the rest; the tests hold the two equal.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.roofs.roof import CANVAS, PIXEL

SHORTEST_RUN = 3
STRAIGHT_EDGE = 15
"""The pixels that a facet has in the 5x5 window around a point of its straight edge."""

# The kernels work on a flat canvas with a border of background, so that no neighbour is out of bounds.
_BORDER = 2
_STRIDE = CANVAS + 2 * _BORDER
_PIXELS = _STRIDE**2
_EAST, _WEST = 0, 4
_NEIGHBOURS = np.array([1, 1 - _STRIDE, -_STRIDE, -1 - _STRIDE, -1, _STRIDE - 1, _STRIDE, _STRIDE + 1])


@njit(cache=True, nogil=True)
def facets_and_corners(plane: NDArray) -> tuple[NDArray, NDArray]:
    """Two (64, 64) maps: each pixel's facet, by falling area, and the facet it is a corner of; else -1."""
    facet = _label_facets(plane)
    corner = np.full(_PIXELS, -1, np.int32)
    runs = _runs(facet)
    for _, low, high in runs:
        corner[low] = corner[high] = facet[low]
    for along, across in ((1, _STRIDE), (_STRIDE, 1)):
        for _, low, high in runs:
            if (high - low < _STRIDE) == (along == 1):
                _mark_beyond(facet, corner, low - along, across)
                _mark_beyond(facet, corner, high + along, across)
    return _without_border(facet), _without_border(corner)


@njit(cache=True, nogil=True)
def corner_points(height: NDArray, plane: NDArray) -> tuple[NDArray, NDArray]:
    """The corners as (n, 3) points in metres, by facet and then row-major; and how many each facet has."""
    facet, corner = facets_and_corners(plane)
    found, count, facets = np.empty((_PIXELS, 3), np.int64), 0, 0
    for row in range(CANVAS):
        for column in range(CANVAS):
            facets = max(facets, facet[row, column] + 1)
            if corner[row, column] >= 0:
                count = _insert(found, count, corner[row, column], row, column)
    points, counts = np.empty((count, 3)), np.zeros(facets, np.int64)
    for index, (owner, row, column) in enumerate(found[:count]):
        points[index, 0], points[index, 1] = PIXEL * row, PIXEL * column
        points[index, 2] = height[row, column]
        counts[owner] += 1
    return points, counts


@njit(cache=True, nogil=True)
def _without_border(flat: NDArray) -> NDArray:
    return flat.reshape(_STRIDE, _STRIDE)[_BORDER:-_BORDER, _BORDER:-_BORDER]


@njit("i8(i8[:, ::1], i8, i8, i8, i8)", cache=True, nogil=True)
def _insert(table: NDArray, count: int, key: int, first: int, second: int) -> int:
    """Add a row to a table of `count` rows, after all with no greater key. Returns the new count."""
    place = count
    while place and table[place - 1, 0] > key:
        for column in range(3):
            table[place, column] = table[place - 1, column]
        place -= 1
    table[place, 0], table[place, 1], table[place, 2] = key, first, second
    return count + 1


@njit(cache=True, nogil=True)
def _label_facets(plane: NDArray) -> NDArray:
    """The 8-connected pieces of each plane, numbered by falling area, then by first pixel."""
    unvisited = np.full(_PIXELS, -1, np.int32)
    for row in range(CANVAS):
        for column in range(CANVAS):
            unvisited[(row + _BORDER) * _STRIDE + column + _BORDER] = plane[row, column]
    queue, head, tail = np.empty(_PIXELS, np.int32), 0, 0  # ends up holding one piece after another
    pieces, count = np.empty((_PIXELS, 3), np.int64), 0
    for seed in range(_PIXELS):
        own = unvisited[seed]
        if own < 0:
            continue
        start, queue[tail], unvisited[seed] = tail, seed, -1
        tail += 1
        while head < tail:
            for direction in range(8):
                pixel = queue[head] + _NEIGHBOURS[direction]
                if unvisited[pixel] == own:
                    queue[tail], unvisited[pixel] = pixel, -1
                    tail += 1
            head += 1
        count = _insert(pieces, count, start - tail, start, tail)
    facet = np.full(_PIXELS, -1, np.int32)
    for number in range(count):
        for place in range(pieces[number, 1], pieces[number, 2]):
            facet[queue[place]] = number
    return facet


@njit(cache=True, nogil=True)
def _runs(facet: NDArray) -> NDArray:
    """Rows of (key, low end, high end) in OpenCV's order: by facet, its outline, then holes last first."""
    runs, count = np.empty((2 * _PIXELS, 3), np.int64), 0
    outlined, east_passed = np.zeros(_PIXELS, np.bool_), np.zeros(_PIXELS, np.bool_)
    for pixel in range(_PIXELS):
        own = facet[pixel]
        if own < 0:
            continue
        if not outlined[own]:
            outlined[own] = True
            count = _follow(facet, east_passed, pixel, _WEST, own * _PIXELS, runs, count)
        if facet[pixel + 1] != own and not east_passed[pixel]:
            count = _follow(facet, east_passed, pixel, _EAST, (own + 1) * _PIXELS - pixel, runs, count)
    return runs[:count]


@njit(cache=True, nogil=True, inline="always")
def _follow(
    facet: NDArray, east_passed: NDArray, start: int, outside: int, key: int, runs: NDArray, count: int
) -> int:
    """Add the runs of the outline through `start`, whose neighbour towards `outside` is not of its facet."""
    own = facet[start]
    back = (outside - 1) & 7
    while back != outside and facet[start + _NEIGHBOURS[back]] != own:
        back = (back - 1) & 7
    if back == outside:  # a lone pixel
        east_passed[start] = True
        return count
    last, pixel, heading = start + _NEIGHBOURS[back], start, back ^ 4
    first_turn = latest_turn = -1
    while True:
        direction = (heading ^ 4) + 1
        while facet[pixel + _NEIGHBOURS[direction & 7]] != own:
            direction += 1
        east_passed[pixel] |= direction > 8
        if direction & 7 != heading:
            if first_turn < 0:
                first_turn = pixel
            else:
                count = _add_run(runs, count, key, latest_turn, pixel)
            latest_turn, heading = pixel, direction & 7
        if pixel == last and pixel + _NEIGHBOURS[heading] == start:
            return _add_run(runs, count, key, latest_turn, first_turn)
        pixel += _NEIGHBOURS[heading]


@njit(cache=True, nogil=True)
def _add_run(runs: NDArray, count: int, key: int, one: int, other: int) -> int:
    rows, columns = abs(one // _STRIDE - other // _STRIDE), abs(one % _STRIDE - other % _STRIDE)
    if min(rows, columns) or max(rows, columns) < SHORTEST_RUN:
        return count
    return _insert(runs, count, key, min(one, other), max(one, other))


@njit(cache=True, nogil=True)
def _mark_beyond(facet: NDArray, corner: NDArray, beyond: int, across: int) -> None:
    """Give the facet that a run ends against a corner there, unless it has one or its edge is straight."""
    for pixel in (beyond, beyond - across, beyond + across):
        own = facet[pixel]
        if own < 0:
            continue
        area = corners = 0
        for row in range(pixel - 2 * _STRIDE, pixel + 3 * _STRIDE, _STRIDE):
            for near in range(row - 2, row + 3):
                area += facet[near] == own
                corners += corner[near] == own
        if area != STRAIGHT_EDGE and not corners:
            corner[pixel] = own
            return
