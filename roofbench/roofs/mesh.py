"""A house as a watertight solid: its roof facets, walls under every eave, gable and step, and the ground."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.roofs.plan import OUTSIDE, Plan, Point, plan_of, plan_of_tiling
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.surface import Shape

Kind = Literal["roof", "wall", "ground"]
KINDS: tuple[Kind, ...] = ("roof", "wall", "ground")


class Face(NamedTuple):
    """A planar polygon of vertex indices: the outline, then any holes."""

    kind: Kind
    rings: list[list[int]]
    facet: int = -1
    """For a roof face, its index in `surface_of(shape).facets`."""


@dataclass(frozen=True, slots=True, eq=False)
class Solid:
    """Every edge joins exactly two faces, and the right-hand rule on an outline's numbers points outwards.

    `vertices` (n, 3) are x, y and height in the roof's frame, so the ground is at -WALL_HEIGHT. As y runs
    down, that frame is mirrored: whoever negates y or swaps two axes must also reverse the rings.
    """

    id: str
    vertices: NDArray[np.float64]
    faces: tuple[Face, ...]

    def triangles(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The (m, 3) vertex indices of triangles, wound as their faces, and the index of each one's face."""
        points = self.vertices.tolist()
        by_face = [
            _wall_triangles(face.rings[0], points) if face.kind == "wall" else _plan_triangles(face, points)
            for face in self.faces
        ]
        triangles = np.array([triangle for some in by_face for triangle in some], np.intp).reshape(-1, 3)
        return triangles, np.repeat(np.arange(len(by_face)), [len(some) for some in by_face])


def solid_of(shape: Shape, is_tiling: bool = False) -> Solid:
    """The house under a roof. It has no faces if the whole roof is a sliver.

    `is_tiling` says that the facets share their corners exactly, which saves most of the work.
    """
    plan = (plan_of_tiling if is_tiling else plan_of)(surface_of(shape))
    numbers: dict[tuple[float, float, float], int] = defaultdict(lambda: len(numbers))

    def on(cell: int, ring: list[Point]) -> list[int]:
        return [numbers[*point, plan.heights[point][cell]] for point in ring]

    faces = [
        Face("roof", [on(index, ring) for ring in cell.rings], cell.facet)
        for index, cell in enumerate(plan.cells)
    ]
    faces += [Face("wall", [[numbers[corner] for corner in wall]]) for wall in _walls(plan)]
    faces += [Face("ground", [on(OUTSIDE, ring[::-1]) for ring in rings]) for rings in plan.footprints]
    return Solid(shape.id, np.array(list(numbers), float).reshape(-1, 3), tuple(faces))


def _walls(plan: Plan) -> Iterator[list[tuple[float, float, float]]]:
    """A wall under each edge that stands above its neighbour: up its end, then down its start."""

    def post(point: Point, lower: int, upper: int) -> list[tuple[float, float, float]]:
        # Other faces meet this vertical edge at their own heights, so the wall needs a vertex at each.
        heights = plan.heights[point]
        return [
            (*point, at) for at in sorted(set(heights.values())) if heights[lower] <= at <= heights[upper]
        ]

    for (start, end), cell in plan.edges.items():
        neighbour = plan.edges.get((end, start), OUTSIDE)
        first, last = plan.heights[start], plan.heights[end]
        if first[cell] > first[neighbour] or last[cell] > last[neighbour]:
            yield post(end, neighbour, cell) + post(start, neighbour, cell)[::-1]


def _wall_triangles(ring: list[int], points: list[list[float]]) -> list[tuple[int, int, int]]:
    rising = [vertex for vertex in ring if points[vertex][:2] == points[ring[0]][:2]]
    falling = ring[len(rising) :]
    return [(low, high, falling[-1]) for low, high in pairwise(rising)] + [
        (high, low, rising[-1]) for high, low in pairwise(falling)
    ]


def _plan_triangles(face: Face, points: list[list[float]]) -> list[tuple[int, int, int]]:
    outline, *holes = ([(*points[vertex][:2], vertex) for vertex in ring] for ring in face.rings)
    # The third coordinate carries each vertex's index through the triangulation.
    triangles = shapely.constrained_delaunay_triangles(shapely.Polygon(outline, holes))
    triangles = shapely.orient_polygons(triangles, exterior_cw=face.kind == "ground")
    return shapely.get_coordinates(triangles, include_z=True)[:, 2].astype(int).reshape(-1, 4)[:, :3].tolist()
