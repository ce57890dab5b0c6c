"""The lines of a surface on which the sides of its primitives may lie."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.data.importing.faces import Floats
from roofbench.data.importing.fit.slopes import DOWNHILL, FLAT, Slopes
from roofbench.data.importing.planes import heights_on
from roofbench.roofs.roof import SIDES

_SAME_IF_DRAWN, _SAME_IF_MEASURED = (0.01, 0.005), (0.15, 0.08)
"""Lines this close, in metres and in radians of pitch, are one."""

_ECHO = 1.0
"""In a measured roof, eaves implied this near to ones that show are those same eaves."""

_ALONG_AXIS = math.cos(math.radians(15))
_MAX_EAVES, _MAX_CUTS = 9, 16


class Lines(NamedTuple):
    """`eaves` holds for each side rows of (coordinate, pitch, area); `cuts` the y and x of gable ends."""

    eaves: tuple[Floats, ...]
    cuts: tuple[Floats, ...]


class _Line(NamedTuple):
    at: float
    weight: float
    pitch: float = 0.0
    area: float = 0.0


class _Edges:
    """Columns are y and then x, as in the order of sides."""

    def __init__(self, slopes: Slopes) -> None:
        self.start, self.end = slopes.faces.points[:, 1::-1], slopes.faces.following[:, 1::-1]
        self.facet, self.middle = slopes.faces.face_of_point, (self.start + self.end) / 2
        self.lengths = np.hypot(*(self.end - self.start).T)
        self.is_line = np.abs(self.end - self.start)[:, ::-1] > _ALONG_AXIS * self.lengths[:, None]
        sides = np.minimum(slopes.sides[self.facet], 3)
        is_level = self.is_line[np.arange(len(sides)), sides >> 1] & (slopes.sides[self.facet] < FLAT)
        uphill = self.middle[:, ::-1] - 0.05 * DOWNHILL[sides]
        self.is_eaves = is_level & shapely.contains_xy(slopes.plans[self.facet], *uphill.T)
        self.is_ridge = is_level & ~self.is_eaves


def lines_of(slopes: Slopes) -> Lines:
    edges, is_drawn = _Edges(slopes), slopes.is_drawn
    same = _SAME_IF_DRAWN if is_drawn else _SAME_IF_MEASURED
    low, high = edges.start.min(axis=0), edges.start.max(axis=0)
    eaves = []
    for side, (shown, implied) in enumerate(zip(*_eaves(slopes, edges), strict=True)):
        new = [one for one in implied if is_drawn or all(abs(one.at - old.at) > _ECHO for old in shown)]
        inside = (one for one in shown + new if low[side >> 1] - 0.5 <= one.at <= high[side >> 1] + 0.5)
        eaves.append(_strongest(inside, _MAX_EAVES, same)[:, [0, 2, 3]])
    cuts = []
    for axis in (0, 1):
        straight, ridges = edges.is_line[:, axis], edges.is_ridge & edges.is_line[:, 1 - axis]
        lines = [*map(_Line, edges.middle[straight, axis], edges.lengths[straight])]
        lines += _Line(low[axis], 1), _Line(high[axis], 1)
        for ends in (edges.start, edges.end):  # a gable can end unseen where the ridge of a hip does
            lines += map(_Line, ends[ridges, axis], 0.2 * edges.lengths[ridges])
        if is_drawn:  # or anywhere else under another primitive
            lines += map(_Line, edges.start[:, axis], 0.01 * slopes.faces.points[:, 2])
        cuts.append(_strongest(lines, _MAX_CUTS * (2 if is_drawn else 1), same)[:, 0])
    return Lines(tuple(eaves), tuple(cuts))


def _eaves(slopes: Slopes, edges: _Edges) -> tuple[list[list[_Line]], list[list[_Line]]]:
    """By side: eaves that show, and those implied by a facet's plane or mirrored in its ridge."""
    shown: list[list[_Line]] = [[] for _ in SIDES]
    implied: list[list[_Line]] = [[] for _ in SIDES]
    centres, eaves_height = slopes.faces.centres, slopes.eaves_height
    for index in np.flatnonzero(slopes.sides < FLAT):
        side, pitch, area = slopes.sides[index], slopes.pitches[index], slopes.areas[index]
        axis, outward, is_own = side >> 1, 1 if side & 1 else -1, edges.facet == index
        at, weights = edges.middle[:, axis], edges.lengths * area**0.5
        seen = [
            _Line(at[edge], weights[edge], pitch, area) for edge in np.flatnonzero(is_own & edges.is_eaves)
        ]
        height = heights_on(slopes.planes[index], centres[index])
        levels = [eaves_height] if seen else [eaves_height, 0.0]
        guesses = [
            centres[index, 1 - axis] + outward * (height - level) / math.tan(pitch) for level in levels
        ]
        if not seen:
            guesses.append(outward * (outward * edges.start[is_own, axis]).max())
        shown[side] += seen
        implied[side] += (_Line(guess, 0.1 * area, pitch, area) for guess in guesses)
        main = max(seen, key=lambda one: one.weight).at if seen else guesses[0]
        for edge in np.flatnonzero(is_own & edges.is_ridge):
            implied[side ^ 1].append(_Line(2 * at[edge] - main, 0.1 * weights[edge], pitch, area / 10))
    return shown, implied


def _strongest(lines: Iterable[_Line], count: int, same: tuple[float, float]) -> Floats:
    """The heaviest lines that differ from each other."""
    kept: list[_Line] = []
    for line in sorted(lines, key=lambda line: -line.weight):
        if len(kept) == count:
            break
        if not any(abs(line.at - one.at) < same[0] and abs(line.pitch - one.pitch) < same[1] for one in kept):
            kept.append(line)
    return np.array(kept).reshape(-1, 4)
