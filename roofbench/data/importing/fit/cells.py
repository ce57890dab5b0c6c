"""The search's compiled inner loops: how well primitives reproduce a grid of cells.

A primitive is a row of top, bottom, left, right, then the pitches in radians of its top and bottom facets and
of its left and right ones; a gable has 0 for its ends. A roof's loss is an area: the source that it leaves
uncovered, and in part the area where it overhangs, faces another way or has another pitch.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.data.importing.faces import Floats

UNMATCHED, OUTSIDE = 4, -1
LANES = 8

_MISTAKE = np.float32(0.6)
_TOO_HIGH = np.float32(3)
_PER_RADIAN = np.float32(0.5)
_NOISE = 1e-3
_MIN_PITCH, _MAX_PITCH = np.radians(5), np.radians(85)

Cells = NDArray[np.float32]
Canvas = tuple[Cells, Cells, NDArray[np.int32]]
"""A roof on the grid: each cell's height, loss, and the side that it faces."""


class Grid(NamedTuple):
    """The centres of rows and columns; each cell's area, the side that it faces, and its pitch.

    A mistake above a cell's ceiling costs extra, since no further primitive can cover it.
    """

    y: Cells
    x: Cells
    areas: Cells
    sides: NDArray[np.int32]
    pitches: Cells
    ceilings: Cells

    def without_ceilings(self) -> "Grid":
        return self._replace(ceilings=np.full_like(self.ceilings, 1e9))


def ridge_axis(row: Floats | Sequence[float]) -> int:
    """0 if the ridge lies between top and bottom, 1 if between left and right: whichever pair meets lower."""
    rises = [math.tan(row[4 + axis]) * (row[2 * axis + 1] - row[2 * axis]) or math.inf for axis in (0, 1)]
    return int(rises[1] < rises[0])


@njit(cache=True)
def within(table: Floats, top: Any, bottom: Any, left: Any, right: Any) -> Any:
    """The sum over a range of cells, from their summed-area table."""
    return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]


@njit(cache=True, fastmath=True, error_model="numpy")
def _lay(grid: Grid, row: Floats, canvas: Canvas, table: Floats, to_beat: float) -> float:
    """The loss saved by laying a primitive over a roof, whose losses `table` sums.

    It gives up once the rows left hold too little loss to beat `to_beat`. With no table, it paints the roof.
    """
    keep = len(table) == 0
    heights, losses, shown = canvas
    top, bottom = np.searchsorted(grid.y, row[0]), np.searchsorted(grid.y, row[1])
    left, right = np.searchsorted(grid.x, row[2]), np.searchsorted(grid.x, row[3])
    y0, y1, x0, x1 = np.float32(row[0]), np.float32(row[1]), np.float32(row[2]), np.float32(row[3])
    pitch_y, pitch_x = np.float32(row[4]), np.float32(row[5])
    rise_y = np.float32(np.tan(row[4]) if row[4] else 1e9)
    rise_x = np.float32(np.tan(row[5]) if row[5] else 1e9)
    # Cells past the primitive get a negative height, so a row can run on to the end of a vector register.
    stop = min(left + -(-(right - left) // LANES) * LANES, len(grid.x))
    saved = 0.0
    for i in range(top, bottom):
        if not keep and saved + within(table, i, bottom, left, right) <= to_beat:
            return to_beat
        y = grid.y[i]
        height_y, side_y = rise_y * min(y - y0, y1 - y), np.int32(y - y0 > y1 - y)
        line = np.float32(0)
        for j in range(np.uint64(left), np.uint64(stop)):  # unsigned, so that the loop is vectorised
            x, wanted, old = grid.x[j], grid.sides[i, j], losses[i, j]
            height_x = rise_x * min(x - x0, x1 - x)
            side_x = np.int32(3) if x - x0 > x1 - x else np.int32(2)
            is_y = height_y <= height_x
            off_pitch = min(_PER_RADIAN * abs((pitch_y if is_y else pitch_x) - grid.pitches[i, j]), _MISTAKE)
            height, side = min(height_y, height_x), side_y if is_y else side_x
            mistake = _TOO_HIGH if height > grid.ceilings[i, j] else _MISTAKE
            loss = grid.areas[i, j] * (off_pitch if wanted == side else mistake)
            shows = height > heights[i, j]
            line += old - loss if shows else np.float32(0)
            if keep and shows:
                heights[i, j], losses[i, j], shown[i, j] = height, loss, side
        saved += np.float64(line)
    return saved


@njit(cache=True)
def _laid(grid: Grid, rows: Floats, without: int) -> Canvas:
    canvas = np.zeros_like(grid.areas), grid.areas.copy(), np.full_like(grid.sides, OUTSIDE)
    for i in range(len(grid.y)):
        for j in range(len(grid.x)):
            if grid.sides[i, j] == OUTSIDE:
                canvas[1][i, j] = 0
    for index in range(len(rows)):
        if index != without:
            _lay(grid, rows[index], canvas, np.empty((0, 0)), 0.0)
    return canvas


@njit(cache=True)
def loss_of(grid: Grid, rows: Floats) -> float:
    total = 0.0
    for loss in _laid(grid, rows, len(rows))[1].flat:
        total += np.float64(loss)
    return total


@njit(cache=True)
def summed(cells: Cells) -> Floats:
    """A summed-area table."""
    table = np.zeros((cells.shape[0] + 1, cells.shape[1] + 1))
    for i in range(cells.shape[0]):
        line = 0.0
        for j in range(cells.shape[1]):
            line += cells[i, j]
            table[i + 1, j + 1] = table[i, j + 1] + line
    return table


@njit(cache=True)
def improve(
    grid: Grid, rows: Floats, index: int, pool: Floats, windows: NDArray[np.int64], to_beat: float
) -> bool:
    """Replaces one primitive with the best candidate, given the others, if it saves over `to_beat`."""
    canvas = _laid(grid, rows, index)
    table, row = summed(canvas[1]), rows[index]
    best = before = max(_lay(grid, row, canvas, table, -1e30), to_beat)
    for candidate in range(len(pool)):
        top, bottom, left, right = windows[candidate]
        if within(table, top, bottom, left, right) > best + _NOISE:
            saved = _lay(grid, pool[candidate], canvas, table, best)
            if saved > best + _NOISE:
                best = saved
                for column in range(6):
                    row[column] = pool[candidate, column]
    for step in (0.16, -0.16, 0.08, -0.08, 0.04, -0.04):
        for first, last in ((4, 6), (4, 5), (5, 6)):
            trial = row.copy()
            for column in range(first, last):
                if trial[column]:
                    trial[column] = min(max(trial[column] + step, _MIN_PITCH), _MAX_PITCH)
            saved = _lay(grid, trial, canvas, table, best)
            if saved > best + 50 * _NOISE:
                best, row[4], row[5] = saved, trial[4], trial[5]
    return best > before


@njit(cache=True)
def gross_error(grid: Grid, rows: Floats, reach: float) -> float:
    """The area where roof and source differ by more than a shift of `reach`: a missing or a false facet."""
    shown, total = _laid(grid, rows, len(rows))[2], 0.0
    tops, bottoms = np.searchsorted(grid.y, grid.y - reach), np.searchsorted(grid.y, grid.y + reach)
    lefts, rights = np.searchsorted(grid.x, grid.x - reach), np.searchsorted(grid.x, grid.x + reach)
    for i in range(len(grid.y)):
        for j in range(len(grid.x)):
            if shown[i, j] != grid.sides[i, j]:
                is_shown = is_wanted = False
                for near_i in range(tops[i], bottoms[i]):
                    for near_j in range(lefts[j], rights[j]):
                        is_shown |= shown[near_i, near_j] == grid.sides[i, j]
                        is_wanted |= grid.sides[near_i, near_j] == shown[i, j]
                total += 0 if is_shown and is_wanted else grid.areas[i, j]
    return total
