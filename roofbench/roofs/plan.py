"""A roof's facets as cells that tile its plan and share their corners exactly, as a watertight mesh needs."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.roofs.polygons import resolution_of
from roofbench.roofs.roof import WALL_HEIGHT
from roofbench.roofs.surface import Facet, Surface

Point = tuple[float, float]
OUTSIDE = -1
"""The cell around the house, whose height is the ground's."""

_LOWEST_STEP = 4  # in resolutions, as is the next
_WELD = 8
_WELD_ROUNDS = 5
_TILING_STEP = 1e-3  # metres


class Cell(NamedTuple):
    facet: int
    rings: list[list[Point]]
    """The outline, of positive signed area, then any holes."""


class Plan(NamedTuple):
    cells: list[Cell]
    footprints: list[list[list[Point]]]
    """The rings of each separate part of the house."""
    edges: dict[tuple[Point, Point], int]
    """The cell that each directed edge belongs to."""
    heights: dict[Point, dict[int, float]]
    """The height of each cell that meets at a corner; equal where there is no step."""


class _Slope:
    """The plane that fits a facet best, held within the facet's own heights."""

    def __init__(self, facet: Facet) -> None:
        points = np.concatenate(facet.rings)
        centre = points.mean(axis=0)
        gradient = np.linalg.lstsq(points[:, :2] - centre[:2], points[:, 2] - centre[2])[0]
        self.x, self.y, self.height = centre.tolist()
        self.per_x, self.per_y = gradient.tolist()
        self.low, self.high = float(points[:, 2].min()), float(points[:, 2].max())

    def at(self, point: Point) -> float:
        height = self.height + self.per_x * (point[0] - self.x) + self.per_y * (point[1] - self.y)
        return min(max(height, self.low), self.high)


def plan_of(surface: Surface) -> Plan:
    """Where facets overlap, the one that is higher on average wins."""
    if not surface.facets:
        return Plan([], [], {}, {})
    resolution = resolution_of(surface)
    slopes = [_Slope(facet) for facet in surface.facets]
    order = sorted(range(len(slopes)), key=lambda facet: -slopes[facet].height)
    flat = ([ring[:, :2] for ring in surface.facets[facet].rings] for facet in order)
    tiles = np.array([shapely.Polygon(outline, holes) for outline, *holes in flat])
    for attempt in range(_WELD_ROUNDS):
        tiles = _tiled(tiles, resolution)
        cells = [Cell(order[tile], rings) for tile, rings in _parts(tiles)]
        footprints = [rings for _, rings in _parts(np.array([shapely.coverage_union_all(tiles)]))]
        edges = _edges(cells)

        def height(cell: int, point: Point, cells: list[Cell] = cells) -> float:
            return slopes[cells[cell].facet].at(point)

        plan = Plan(cells, footprints, edges, _heights(edges, height, _LOWEST_STEP * resolution))
        pinches = _pinches(plan)
        if not pinches:
            break
        # Parts that touch along a vertical line only are joined by a post, which belongs to the highest.
        for point in pinches:
            highest = max(plan.heights[point], key=plan.heights[point].__getitem__)
            post = shapely.Point(point).buffer(_WELD * resolution * 3**attempt, cap_style="square")
            tile = order.index(cells[highest].facet)
            tiles = shapely.difference(tiles, post)
            tiles[tile] = shapely.union(tiles[tile], post)
        tiles = np.array([_without_hairlines(tile, resolution) for tile in tiles])
    return _split_at_crossings(plan, resolution)


def plan_of_tiling(surface: Surface) -> Plan:
    """As `plan_of`, but at once if the facets tile one piece edge to edge, and are wound as cells are."""
    rings = [[ring.tolist() for ring in facet.rings] for facet in surface.facets]
    heights = [{(x, y): height for ring in some for x, y, height in ring} for some in rings]
    cells = [Cell(facet, [[(x, y) for x, y, _ in ring] for ring in some]) for facet, some in enumerate(rings)]
    edges = _edges(cells)
    border = [edge for edge in edges if edge[::-1] not in edges]
    following = dict(border)
    outlines: list[list[Point]] = []
    while len(following) + sum(map(len, outlines)) == len(border) and following:
        outlines.append([min(following)])
        while (point := following.pop(outlines[-1][-1], None)) in following:
            outlines[-1].append(point)
    areas = [sum((a[0] - b[0]) * (a[1] + b[1]) for a, b in _sides(ring)) for ring in outlines]
    plan = Plan(
        cells, [outlines], edges, _heights(edges, lambda cell, point: heights[cell][point], _TILING_STEP)
    )
    # The outline holds the least corner, so it comes first.
    is_one_piece = areas and areas[0] > 0 and all(area < 0 for area in areas[1:]) and not following
    return (
        _split_at_crossings(plan, _TILING_STEP / _LOWEST_STEP)
        if is_one_piece and not _pinches(plan)
        else plan_of(surface)
    )


def _tiled(polygons: np.ndarray, resolution: float) -> np.ndarray:
    """The polygons with hairline gaps closed, overlaps given to the earlier, and shared edges equal."""
    slack = resolution * shapely.length(polygons).sum()
    area = shapely.area(polygons).sum()
    # GEOS finds a face's owner by a point midway between two corners' y, and drops the face if snapping
    # moved an edge past that point. So near-equal coordinates are made equal, and a loss is tried again.
    polygons = shapely.transform(polygons, lambda xy: _equalised(xy, resolution / 10))
    for snap in (1, 0.2, 0.04):
        tiles = shapely.coverage_clean(
            polygons,
            gap_width=2 * resolution,
            snapping_distance=snap * resolution,
            merge_strategy="min_index",
        )
        covered = shapely.area(tiles).sum() + slack
        if covered >= area or covered >= shapely.union_all(shapely.make_valid(polygons)).area:
            break
    return tiles


def _equalised(points: np.ndarray, tolerance: float) -> np.ndarray:
    for values in points.T:
        ordered = np.sort(values)
        firsts = ordered[np.diff(ordered, prepend=-np.inf) > tolerance]
        values[:] = firsts[np.searchsorted(firsts, values, side="right") - 1]
    return points


def _without_hairlines(tile: shapely.Geometry, resolution: float) -> shapely.MultiPolygon:
    """Snapping would pinch a part this thin again, however it was welded."""
    parts = shapely.get_parts(tile)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 2 * resolution * shapely.length(parts)]))


def _parts(tiles: np.ndarray) -> Iterator[tuple[int, list[list[Point]]]]:
    parts, owners = shapely.get_parts(shapely.orient_polygons(tiles), return_index=True)
    for owner, part in zip(owners.tolist(), parts, strict=True):
        if rings := [shapely.get_coordinates(ring)[:-1].tolist() for ring in shapely.get_rings(part)]:
            yield owner, [[(x, y) for x, y in ring] for ring in rings]


def _sides(ring: list[Point]) -> Iterator[tuple[Point, Point]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def _edges(cells: list[Cell]) -> dict[tuple[Point, Point], int]:
    return {edge: index for index, cell in enumerate(cells) for ring in cell.rings for edge in _sides(ring)}


def _heights(
    edges: dict[tuple[Point, Point], int], height_of: Callable[[int, Point], float], lowest_step: float
) -> dict[Point, dict[int, float]]:
    heights: dict[Point, dict[int, float]] = defaultdict(dict)
    for (start, end), cell in edges.items():
        heights[start][cell] = height_of(cell, start)
        if (end, start) not in edges:
            heights[start][OUTSIDE] = heights[end][OUTSIDE] = -WALL_HEIGHT
    for by_cell in heights.values():
        level = last = -math.inf
        for cell, height in sorted(by_cell.items(), key=lambda item: item[1]):
            if height - last > lowest_step or last == -WALL_HEIGHT:
                level = height
            by_cell[cell], last = level, height
    return heights


def _pinches(plan: Plan) -> list[Point]:
    """The corners at which more than two walls would share a vertical edge."""
    rises = defaultdict(list)
    for (start, end), cell in plan.edges.items():
        neighbour = plan.edges.get((end, start), OUTSIDE)
        if (low := plan.heights[start][neighbour]) < (high := plan.heights[start][cell]):
            rises[start].append((low, high))
    return [
        point
        for point, spans in rises.items()
        if len(spans) > 1 and any(sum(low <= level < high for low, high in spans) > 1 for level, _ in spans)
    ]


def _split_at_crossings(plan: Plan, resolution: float) -> Plan:
    """Add a corner wherever a step changes direction along an edge, so that no wall crosses itself."""
    crossings: dict[tuple[Point, Point], Point] = {}
    for (start, end), cell in plan.edges.items():
        neighbour = plan.edges.get((end, start), OUTSIDE)
        at_start, at_end = plan.heights[start], plan.heights[end]
        above, below = at_start[cell] - at_start[neighbour], at_end[neighbour] - at_end[cell]
        if above * below > 0 and start < end:
            clearance = min(resolution / math.dist(start, end), 0.5)
            share = min(max(above / (above + below), clearance), 1 - clearance)
            point = (start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1]))
            height = at_start[cell] + share * (at_end[cell] - at_start[cell])
            plan.heights[point] = {cell: height, neighbour: height}
            crossings[start, end] = crossings[end, start] = point

    def split(ring: list[Point]) -> list[Point]:
        return [point for edge in _sides(ring) for point in (edge[0], crossings.get(edge)) if point]

    cells = [Cell(cell.facet, [split(ring) for ring in cell.rings]) for cell in plan.cells]
    return Plan(cells, plan.footprints, _edges(cells), plan.heights)
