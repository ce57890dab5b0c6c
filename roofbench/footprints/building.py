"""A roof's structure, and the facets that follow from it. They are planar, and tile the footprint."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from roofbench.errors import RoofbenchError
from roofbench.footprints.aligning import aligned
from roofbench.footprints.footprint import Floats, Footprint, Indices, joined
from roofbench.footprints.kernels import area_of
from roofbench.footprints.straightening import restored, straightened
from roofbench.footprints.wavefront import sweep
from roofbench.footprints.welding import WELD, weld
from roofbench.roofs.surface import Facet, Surface

USUAL_PITCH = 35.0

_COPLANAR = 2e-5
_ATTEMPTS = 8


class Part(NamedTuple):
    """A piece of the footprint under a roof of its own. Where two parts' heights differ, there is a step."""

    rings: tuple[Floats, ...]
    """As a footprint's."""
    runs: Floats
    """For each edge, ring after ring: 1 / tan(pitch), or 0 for a gable. A part with only gables is flat."""
    eaves: float = 0.0
    rise: float = math.inf
    """The height above the eaves at which the roof is cut off flat."""


def uniform_part(footprint: Footprint, pitch: float) -> Part:
    """Hips all round, at this many degrees: the plain straight skeleton."""
    edges = sum(map(len, footprint.rings))
    return Part(footprint.rings, np.full(edges, 1 / math.tan(math.radians(pitch))))


def build(name: str, parts: Sequence[Part]) -> Surface:
    """The parts must tile one piece. Facets that meet share their corners exactly, seen from above."""
    origin = parts[0].rings[0][0]
    outlines = [(points - origin, starts) for points, starts in (joined(part.rings) for part in parts)]
    corners = np.concatenate([points for points, _ in outlines])
    area = sum(area_of(*outline) for outline in outlines)
    borders = 1 + sum(len(part.rings) - 1 for part in parts)
    for attempt in range(_ATTEMPTS):
        all_arcs, all_planes, faces = [], [], 0
        for part, outline in zip(parts, outlines, strict=True):
            arcs, planes = _faces(part, *outline, attempt)
            if faces or part.eaves:
                arcs[:, 4] += faces
                planes[:, 2] += part.eaves
            all_arcs.append(arcs)
            all_planes.append(planes)
            faces += len(planes)
        points, rings = weld(corners, borders, np.concatenate(all_arcs), np.concatenate(all_planes))
        points[:, :2] += origin
        rows = rings.tolist()
        facets = _facets(points, rows)
        if facets and abs(sum(row[2] for row in rows) - area) < 4 * WELD * math.sqrt(
            abs(area) * len(corners)
        ):
            return Surface(name, facets)
    raise RoofbenchError(f"no roof can be built on the footprint {name[:80]!r}; is it a simple polygon?")


def _faces(part: Part, points: Floats, starts: Indices, attempt: int) -> tuple[Floats, Floats]:
    """Each attempt breaks ties anew. Tidying the eaves can go wrong on thin parts, so later ones do not."""
    kept, new_starts = straightened(points, starts, part.runs)
    runs = part.runs[kept]
    moved, strips = aligned(points[kept], new_starts, runs)
    if (len(kept) == len(points) and not len(strips)) or attempt > 1:
        return sweep(points, starts, part.runs, float(part.rise), _COPLANAR, attempt)
    arcs, planes = sweep(moved, new_starts, runs, float(part.rise), _COPLANAR, attempt)
    if not len(arcs):
        return arcs, planes
    more = np.concatenate((strips, restored(points, starts, kept, new_starts)))
    more[:, 4] = planes[(runs > 0).cumsum()[more[:, 4].astype(int)], 3]
    return np.concatenate((arcs, more)), planes


def built(footprint: Footprint, structures: Iterable[Sequence[Part]], answers: int) -> list[Surface]:
    """The first roofs that can be built of these. If none can, the plain skeleton stands in."""
    roofs: list[Surface] = []
    for parts in structures:
        with contextlib.suppress(RoofbenchError):
            roofs.append(build(footprint.id, parts))
        if len(roofs) == answers:
            break
    return roofs or [build(footprint.id, [uniform_part(footprint, USUAL_PITCH)])]


def _facets(points: Floats, rings: list[list[float]]) -> tuple[Facet, ...]:
    """None at all if a hole lies in no outline of its face, which shows that the face is turned over."""
    outlines: list[tuple[float, float, list[Floats]]] = []
    holes, start = outlines.copy(), 0
    for face, end, area in rings:
        (outlines if area > 0 else holes).append((face, area, [points[start : int(end)]]))
        start = int(end)
    for face, _, (hole,) in holes:
        around = [one for one in outlines if one[0] == face and _encloses(one[2][0], hole)]
        if not around:
            return ()
        min(around, key=lambda one: one[1])[2].append(hole)
    return tuple(Facet(tuple(one[2])) for one in outlines)


def _encloses(ring: Floats, hole: Floats) -> bool:
    """Tests the middle of one of the hole's edges, since its corners may touch the ring."""
    x, y = (ring[:, :2] - hole[:2, :2].mean(axis=0)).T
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    return bool((((y > 0) != (next_y > 0)) & ((x * next_y > y * next_x) == (next_y > y))).sum() % 2)
