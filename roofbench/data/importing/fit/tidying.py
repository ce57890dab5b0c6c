"""From the search's rows to a clean roof: near sides and pitches made equal, hidden ends put in one place."""

import math
from itertools import product

import numpy as np

from roofbench.data.importing.faces import Floats
from roofbench.data.importing.fit.candidates import MIN_WIDTH
from roofbench.data.importing.fit.cells import Grid, loss_of, ridge_axis
from roofbench.roofs.roof import SIDES, Primitive

NEAR = (0.3, math.radians(5))
"""Sides and pitches this close are one, measured twice."""

ROUNDING_ONLY = (0.004, math.radians(0.1))
_DECIMALS = 4


def tidied(grid: Grid, rows: Floats, tolerances: tuple[float, float]) -> tuple[Primitive, ...]:
    rows = rows[np.argsort(-_areas(rows), kind="stable")]
    free = grid.without_ceilings()
    hidden = _place_hidden_ends(free, rows)
    weights = _areas(rows)[:, None] * np.hstack((np.where(hidden, 1e-9, 1), np.ones((len(rows), 2))))
    for columns, tolerance in zip(
        (np.s_[:, :2], np.s_[:, 2:4], np.s_[:, 4:]), (tolerances[0], *tolerances), strict=True
    ):
        values = rows[columns]
        used = values > 0 if columns[1].start == 4 else np.ones(values.shape, dtype=bool)
        values[used] = _merged(values[used], weights[columns][used], tolerance)
    rows[:, :4] = rows[:, :4].round(_DECIMALS)
    _end_gables_on_ridges(rows, tolerances[0])
    return tuple(_primitive(*row) for row in _without_needless(free, rows).tolist())


def _without_needless(grid: Grid, rows: Floats) -> Floats:
    """Merging can leave a primitive wholly inside another."""
    loss = loss_of(grid, rows)
    for index in reversed(range(len(rows))):
        if len(rows) > 1 and loss_of(grid, fewer := np.delete(rows, index, axis=0)) <= loss + 1e-3:
            rows = fewer
    return rows


def _areas(rows: Floats) -> Floats:
    return (rows[:, 1] - rows[:, 0]) * (rows[:, 3] - rows[:, 2])


def _ridges(rows: Floats, axis: int) -> list[float]:
    return [(row[2 * axis] + row[2 * axis + 1]) / 2 for row in rows if ridge_axis(row) == axis]


def _place_hidden_ends(grid: Grid, rows: Floats) -> np.ndarray:
    """An end that can move without showing goes to another's ridge line, or else its side or middle."""
    moved = np.zeros((len(rows), 4), dtype=bool)
    loss = loss_of(grid, rows)
    for index, side in product(reversed(range(len(rows))), SIDES):
        axis, others = side >> 1, np.delete(rows, index, axis=0)
        if ridge_axis(rows[index]) == axis:
            continue
        for line in (*_ridges(others, axis), *others[:, side], *others[:, side & 2 :][:, :2].mean(axis=1)):
            trial = rows.copy()
            trial[index, side] = line
            is_wide = trial[index, side | 1] - trial[index, side & 2] >= MIN_WIDTH
            is_new = line != rows[index, side]
            if (
                is_wide
                and ridge_axis(trial[index]) != axis
                and (not is_new or loss_of(grid, trial) <= loss + 1e-3)
            ):
                moved[index, side] = is_new
                rows[index, side] = line
                break
    return moved


def _merged(values: Floats, weights: Floats, tolerance: float) -> Floats:
    """Joins the two nearest groups at their weighted mean, until no two are within the tolerance."""
    values = values.copy()
    while len(gaps := np.diff(levels := np.unique(values))) and gaps.min() < tolerance:
        joined = np.isin(values, levels[gaps.argmin() :][:2])
        values[joined] = np.average(values[joined], weights=weights[joined])
    return values


def _end_gables_on_ridges(rows: Floats, tolerance: float) -> None:
    """Ridges move as sides are merged. An end that is also another primitive's side stays with that side."""
    for axis in (0, 1):
        sides, is_end = rows[:, 2 * axis : 2 * axis + 2], rows[:, 4 + axis] == 0
        for ridge in _ridges(rows, axis):
            sides[(np.abs(sides - ridge) < tolerance) & ~np.isin(sides, sides[~is_end])] = ridge


def _primitive(*row: float) -> Primitive:
    axis = ridge_axis(row)
    pitch, end_pitch = (round(math.degrees(row[4 + one]), 3) for one in (axis, 1 - axis))
    return Primitive("y" if axis else "x", (row[2], row[3]), (row[0], row[1]), pitch, end_pitch or None)
