"""Structures that follow from a footprint by rule."""

from collections.abc import Iterator

import numpy as np

from roofbench.footprints.building import Part, uniform_part
from roofbench.footprints.footprint import Footprint
from roofbench.methods.footprints.sides import LENGTH, NEXT, PREVIOUS, is_end, marked, sides_of


def hips(footprint: Footprint, pitch: float) -> Iterator[list[Part]]:
    yield [uniform_part(footprint, pitch)]


def gables(footprint: Footprint, pitch: float) -> Iterator[list[Part]]:
    """Gables on the two shortest ends; on none; on all; on the shortest; on the second shortest.

    An end is a side between two outer corners, and not beside a shorter end.
    """
    sides, side_of = sides_of(*marked(footprint.rings))
    ends: list[int] = []
    for side in np.argsort(sides[:, LENGTH].round(3), kind="stable").tolist():
        if is_end(sides, side) and sides[side, NEXT] not in ends and sides[side, PREVIOUS] not in ends:
            ends.append(side)
    part = uniform_part(footprint, pitch)
    for chosen in dict.fromkeys(map(tuple, (ends[:2], [], ends, ends[:1], ends[1:2]))):
        yield [part._replace(runs=np.where(np.isin(side_of, chosen), 0.0, part.runs))]
