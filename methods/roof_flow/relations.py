"""Roof-Flow's relations as linear equations in a roof's sides, so that they can be kept or made exact."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from roofbench.roofs.roof import COPLANAR_TOLERANCE, SIDES, Primitive, Roof
from roofbench.roofs.validity import overlap

Array = NDArray[np.float64]

LEVEL, ON_RIDGE, KINDS = 4, 5, 6
"""The kinds of relation: 0 to 3 for a side that is colinear, then these two."""

UNCLAIMED_REACH = 0.01
"""How far any relation may fail and still be made exact, as a share of the roof's long side."""

SAME_PITCH = 2.0
"""Degrees within which any two pitches of a roof are taken to be one."""


class Reach(NamedTuple):
    claimed: float
    """As UNCLAIMED_REACH, for a relation that a primitive claims."""
    degrees: float
    """Within which facets on colinear sides are given one pitch."""


REACHES = (Reach(0.1, 20), Reach(0.03, 5), Reach(UNCLAIMED_REACH, 5))
"""Tried in turn: a long move can hide a primitive, as can the loss of its steeper end."""


def sides_of(primitives: Sequence[Primitive]) -> Array:
    """Shape (4 x primitives,)."""
    return np.array([primitive.sides for primitive in primitives], dtype=float).ravel()


def relations(primitives: Sequence[Primitive]) -> tuple[Array, NDArray[np.bool_]]:
    """Each relation that could hold: sides colinear, ridges that meet level, a gable ending on a ridge.

    Returns `rows`, for which rows @ sides is the distance by which each fails, and `parties`, of shape
    (relations, primitives, KINDS), which marks each relation's kind at the primitives that it binds.
    """
    count = len(primitives)
    unit = np.eye(4 * count).reshape(count, 4, -1)
    eaves = [unit[i, :2] if one.ridge == "x" else unit[i, 2:] for i, one in enumerate(primitives)]
    ends = [unit[i, 2:] if one.ridge == "x" else unit[i, :2] for i, one in enumerate(primitives)]
    found = []
    for (i, one), (j, other) in combinations(enumerate(primitives), 2):
        found += [(unit[i, side] - unit[j, side], [i, j], side) for side in SIDES]
        if _meet(one, other):
            ratio = math.sqrt(slope(one.pitch) / slope(other.pitch))
            found.append(
                ((eaves[i][1] - eaves[i][0]) * ratio - (eaves[j][1] - eaves[j][0]) / ratio, [i, j], LEVEL)
            )
    for (i, one), (j, other) in permutations(enumerate(primitives), 2):
        if one.shape == "gable" and one.ridge != other.ridge and _meet(one, other):
            found += [(end - eaves[j].mean(0), [i], ON_RIDGE) for end in ends[i]]
    rows, parties = np.zeros((len(found), 4 * count)), np.zeros((len(found), count, KINDS), dtype=bool)
    for index, (row, bound, kind) in enumerate(found):
        rows[index], parties[index, bound, kind] = row, True
    return rows, parties


def projected(points: Array, rows: Array) -> Array:
    """The nearest points, one a row, at which every `rows @ point` is 0."""
    return points - points @ np.linalg.pinv(rows, rcond=1e-8).dot(rows)


def aligned(
    primitives: Sequence[Primitive], claims: NDArray[np.bool_], reach: Reach = REACHES[0]
) -> list[Primitive]:
    """Make exact, by the least move, the claimed relations and any others that very nearly hold.

    Each of the (primitives, KINDS) `claims` stands for the primitive's nearest relation of that kind,
    among those that every party claims. The first primitive, the main one, agrees to all.
    """
    size = Roof("", tuple(primitives)).long_side
    sides, (rows, parties) = sides_of(primitives), relations(primitives)
    failures = np.where(parties & claims, np.abs(rows @ sides)[:, None, None], np.inf)
    failures[(parties & ~claims)[:, 1:].any((1, 2))] = np.inf
    held = (failures == failures.min(0, initial=reach.claimed * size)).any((1, 2))
    while True:
        # Colinear sides share a pitch, and the pitches say which widths are level.
        primitives = _with_shared_pitches(primitives, projected(sides, rows[held]), reach.degrees)
        rows, _ = relations(primitives)
        sides = projected(sides, rows[held])
        near = ~held & (np.abs(rows @ sides) < UNCLAIMED_REACH * size)
        if not near.any():
            break
        held |= near
    boxes = sides.round(9).reshape(-1, 4).tolist()
    moved = (
        replace(one, y=(box[0], box[1]), x=(box[2], box[3]))
        for one, box in zip(primitives, boxes, strict=True)
    )
    return [_ridge_along_the_top(one) for one in moved]


def slope(pitch: float) -> float:
    return math.tan(math.radians(pitch))


def _meet(one: Primitive, other: Primitive) -> bool:
    return min(overlap(one.x, other.x), overlap(one.y, other.y)) > 0


def _with_shared_pitches(primitives: Sequence[Primitive], sides: Array, degrees: float) -> list[Primitive]:
    """Average the pitches that are nearly equal, or within `degrees` where `sides` are colinear."""
    pitches = np.array([(one.pitch, one.end_pitch or one.pitch) for one in primitives]).ravel()
    linked = np.abs(pitches[:, None] - pitches) < SAME_PITCH
    for (i, one), (j, other) in combinations(enumerate(primitives), 2):
        for side in SIDES:
            colinear = abs(sides[4 * i + side] - sides[4 * j + side]) < COPLANAR_TOLERANCE
            pitch, other_pitch = one.raw_pitches[side], other.raw_pitches[side]
            if colinear and pitch and other_pitch and abs(pitch - other_pitch) < degrees:
                end_ridge = "y" if side < 2 else "x"
                linked[2 * i + (one.ridge == end_ridge), 2 * j + (other.ridge == end_ridge)] = True
    groups = connected_components(linked, directed=False)[1]
    shared = (np.bincount(groups, pitches) / np.bincount(groups))[groups].reshape(-1, 2).tolist()
    return [
        replace(one, pitch=pitch, end_pitch=end_pitch if one.end_pitch else None)
        for one, (pitch, end_pitch) in zip(primitives, shared, strict=True)
    ]


def _ridge_along_the_top(one: Primitive) -> Primitive:
    """Turn the ridge of a hip whose ends meet first: steepening them would lose their coplanarity."""
    if one.end_pitch is None or one.length * slope(one.end_pitch) >= one.width * slope(one.pitch):
        return one
    return Primitive("y" if one.ridge == "x" else "x", one.x, one.y, one.end_pitch, one.pitch)
