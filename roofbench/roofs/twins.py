"""Near-twins: roofs that are equal within 0.1 m under a symmetry, in any position and primitive order.

With both bounding boxes centred, the primitives must pair off with the same shape and ridge axis, and with
their sides, ridge heights and the runs of their hip ends within the tolerance. Splits compare roofs
`at_one_size`, so that no unit of length and no scaled copy hides a twin.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned

TWIN_TOLERANCE = 0.1
_REACH = TWIN_TOLERANCE + 1e-9  # so that a difference of exactly 0.1 counts, however it rounds
COMMON_SIDE = 10.0
"""At this long side the tolerance is 1% of a roof."""


def at_one_size(roofs: Sequence[Roof]) -> list[Roof]:
    return [roof.centred(scale=COMMON_SIDE / roof.long_side) for roof in roofs]


def twin_groups(roofs: Sequence[Roof]) -> NDArray[np.int64]:
    """Each roof's group, numbered from 0 by first appearance. A chain of twins is one group."""
    groups = np.arange(len(roofs))
    for members in _by_count(roofs).values():
        keys = np.array([_key(roofs[index]) for index in members])
        tree = KDTree(keys)
        crowded = np.isfinite(tree.query(keys, k=2, p=np.inf, distance_upper_bound=_REACH)[0][:, 1])
        waiting = np.ones(len(members), dtype=bool)
        for first in np.flatnonzero(crowded):
            if not waiting[first]:
                continue
            waiting[first] = False
            group, expanded = [first], set()
            for member in group:
                roof = roofs[members[member]]
                groups[members[member]] = members[first]
                if roof.primitives in expanded:  # an exact copy has no neighbours of its own
                    continue
                expanded.add(roof.primitives)
                near = np.array(tree.query_ball_point(keys[member], _REACH, p=np.inf))
                if waiting[near].any():
                    views = _views(roof)
                    twins = [other for other in near[waiting[near]] if _matches(views, roofs[members[other]])]
                    waiting[twins] = False
                    group += twins
    return np.unique(groups, return_inverse=True)[1]


def has_twin(roofs: Sequence[Roof], others: Sequence[Roof]) -> NDArray[np.bool_]:
    """Whether each of `roofs` has a near-twin among `others`."""
    found = np.zeros(len(roofs), dtype=bool)
    others = list({other.primitives: other for other in others}.values())
    candidates = _by_count(others)
    for count, members in _by_count(roofs).items():
        if count not in candidates:
            continue
        tree = KDTree([_key(others[index]) for index in candidates[count]])
        for index in members:
            if near := tree.query_ball_point(_key(roofs[index]), _REACH, p=np.inf):
                views = _views(roofs[index])
                found[index] = any(_matches(views, others[candidates[count][other]]) for other in near)
    return found


def _by_count(roofs: Sequence[Roof]) -> dict[int, list[int]]:
    members = defaultdict(list)
    for index, roof in enumerate(roofs):
        members[len(roof.primitives)].append(index)
    return dict(members)


def _key(roof: Roof) -> list[float]:
    """Numbers that no symmetry or order changes, and that differ between twins by the tolerance at most."""
    top, bottom, left, right = roof.bounds
    parts = roof.primitives
    offsets = [abs(sum(part.x) - left - right) / 2 for part in parts]
    offsets += [abs(sum(part.y) - top - bottom) / 2 for part in parts]
    return [
        *sorted(part.width / 2 for part in parts),
        *sorted(part.length / 2 for part in parts),
        *sorted(part.ridge_height for part in parts),
        *sorted(offsets),
    ]


def _row(primitive: Primitive) -> tuple[float, ...]:
    end = primitive.pitches[2 if primitive.ridge == "x" else 0]
    run = 0.0 if end is None else primitive.ridge_height / math.tan(math.radians(end))
    return (*primitive.sides, primitive.ridge_height, run, primitive.ridge == "x", end is None)


def _rows(roof: Roof) -> NDArray[np.float64]:
    return np.array([_row(primitive) for primitive in roof.centred().primitives])


def _views(roof: Roof) -> NDArray[np.float64]:
    return np.array([_rows(turned(roof, symmetry)) for symmetry in SYMMETRIES])


def _matches(views: NDArray[np.float64], other: Roof) -> bool:
    apart = np.abs(views[:, :, None] - _rows(other)).max(axis=-1) > _REACH
    hopeful = apart[~apart.all(axis=-1).any(axis=-1)]
    return any(not pairs[linear_sum_assignment(pairs)].any() for pairs in hopeful)
