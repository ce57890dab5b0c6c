"""The search for the best set of primitives of each size, by adding, swapping and dropping candidates."""

from typing import NamedTuple

import numpy as np

from roofbench.data.importing.faces import Floats
from roofbench.data.importing.fit.candidates import Pool
from roofbench.data.importing.fit.cells import Grid, improve, loss_of, ridge_axis

EXACT = 1e-4
"""A loss under this share of the roof's area is rounding."""

_LEAST_GAIN = 0.002
_MAX_ROUNDS = 5


class Found(NamedTuple):
    loss: float
    rows: Floats


def good_roofs(grid: Grid, pool: Pool, most: int, area: float) -> list[Found]:
    """A few roofs with each of 1, 2... primitives, for as long as another one helps.

    A greedy search starts with one large primitive over everything, and is then stuck with it. So one search
    keeps under the source's heights, and another, for houses whose eaves are not level, ignores them.
    """
    free = grid.without_ceilings()
    careful = _grown(grid, pool, most, area)
    if careful and careful[-1].loss < EXACT * area and len(careful) <= 2:
        return careful
    relaxed = [_settled(free, rows.copy(), pool) for _, rows in careful]
    found = [
        *(Found(loss_of(free, rows), rows) for _, rows in careful),
        *relaxed,
        *_grown(free, pool, most, area),
    ]
    return list({round(one.loss, 3): one for one in sorted(found, key=lambda one: -len(one.rows))}.values())


def _grown(grid: Grid, pool: Pool, most: int, area: float) -> list[Found]:
    nothing = np.zeros((0, 6))
    found = [Found(loss_of(grid, nothing), nothing)]
    # One primitive too many is allowed on the way, since an earlier choice may then become needless.
    while len(found) <= most + 1 and found[-1].loss > EXACT * area:
        worthwhile = min(_LEAST_GAIN * area, found[-1].loss / 3)
        loss, rows = _settled(grid, _with_one_more(grid, found[-1].rows, pool), pool)
        if loss > found[-1].loss - worthwhile or (rows[:, 0] == rows[:, 1]).any():
            break
        found.append(Found(loss, rows))
        while len(rows) > 2:
            subsets = (np.delete(rows, index, axis=0) for index in range(len(rows)))
            loss, rows = _settled(grid, min(subsets, key=lambda one: loss_of(grid, one)), pool)
            if loss > found[-2].loss - worthwhile:
                break
            found[-2:] = [Found(loss, rows)]
    return found[1 : most + 1]


def _with_one_more(grid: Grid, rows: Floats, pool: Pool) -> Floats:
    """Adds a primitive, perhaps after pulling back another's end: a block with unlike ends takes two."""
    best = np.vstack((rows, np.zeros(6)))
    start = best.copy()
    improve(grid, best, len(rows), *pool, 0.0)
    for index, row in enumerate(rows):
        axis = 1 - ridge_axis(row)
        for side in (2 * axis, 2 * axis + 1):
            trial = start.copy()
            trial[index, side] += 0.4 * (row[side ^ 1] - row[side])
            if improve(grid, trial, len(rows), *pool, loss_of(grid, trial) - loss_of(grid, best)):
                best = trial
    return best


def _settled(grid: Grid, rows: Floats, pool: Pool) -> Found:
    """Improves each primitive in turn, the last first, until none can be."""
    unchanged = 0
    for turn in range(-1, _MAX_ROUNDS * len(rows)):
        unchanged = 1 if improve(grid, rows, turn % len(rows), *pool, -np.inf) else unchanged + 1
        if unchanged == len(rows):
            break
    return Found(loss_of(grid, rows), rows)
