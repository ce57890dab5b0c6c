"""From the loose arcs of faces to rings that share their corners exactly."""

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import integer, kernel

WELD = 1e-3
"""Metres. Points nearer than this to each other, or to an arc, are joined."""


@kernel
def _node(nodes: Floats, count: int, x: float, y: float) -> int:
    """The first node at this place; `count` if it is new."""
    for node in range(count):
        if abs(nodes[node, 0] - x) < WELD and abs(nodes[node, 1] - y) < WELD:
            return node
    nodes[count, 0], nodes[count, 1] = x, y
    return count


@kernel
def _next_on(nodes: Floats, count: int, start: int, end: int, after: float) -> tuple[int, float]:
    """The first node on the arc beyond the share `after` of its length, and that node's share."""
    dx, dy = nodes[end, 0] - nodes[start, 0], nodes[end, 1] - nodes[start, 1]
    square, first, least = dx * dx + dy * dy, end, 1.0
    for node in range(count):
        x, y = nodes[node, 0] - nodes[start, 0], nodes[node, 1] - nodes[start, 1]
        if (x * dy - y * dx) ** 2 < WELD**2 / 4 * square and node != end:
            share = (x * dx + y * dy) / square
            if after < share < least:
                first, least = node, share
    return first, least


@kernel
def _link(edges: Indices, heads: Indices, size: int, start: int, end: int, face: int) -> int:
    """Add an edge, unless it cancels one of the same face that runs the other way. Gives the new size."""
    edge = heads[end]
    while edge >= 0:
        if edges[edge, 0] == start and edges[edge, 1] == face:
            edges[edge, 1] = -1
            return size
        edge = edges[edge, 2]
    edges[size, 0], edges[size, 1], edges[size, 2], edges[size, 3] = end, face, heads[start], start
    heads[start] = size
    return size + 1


@kernel
def _parts(nodes: Floats, a: int, b: int, c: int, d: int) -> bool:
    """Whether the line through the nodes a and b has c and d on different sides."""
    x, y, dx, dy = nodes[a, 0], nodes[a, 1], nodes[b, 0] - nodes[a, 0], nodes[b, 1] - nodes[a, 1]
    return ((nodes[c, 0] - x) * dy - (nodes[c, 1] - y) * dx) * (
        (nodes[d, 0] - x) * dy - (nodes[d, 1] - y) * dx
    ) < -1e-18


@kernel
def _is_tangled(nodes: Floats, edges: Indices, size: int) -> bool:
    """Whether two edges cross, or two faces claim the same one."""
    for edge in range(size):
        a, b = edges[edge, 3], edges[edge, 0]
        for other in range(edge if edges[edge, 1] >= 0 else 0):
            c, d = edges[other, 3], edges[other, 0]
            if edges[other, 1] >= 0 and (
                (a == c and b == d) or (_parts(nodes, a, b, c, d) and _parts(nodes, c, d, a, b))
            ):
                return True
    return False


@kernel
def _borders(edges: Indices, heads: Indices, size: int) -> int:
    """The number of loops of edges with a face on one side only, or -1 if two of those touch."""
    following, loops = np.full(len(heads), -1), 0
    for edge in range(size):
        start, end = edges[edge, 3], edges[edge, 0]
        back = heads[end]
        while back >= 0 and (edges[back, 0] != start or edges[back, 1] < 0):
            back = edges[back, 2]
        if back < 0 <= edges[edge, 1]:
            if following[start] >= 0:
                return -1
            following[start] = end
    for start in range(len(heads)):
        loops, node = loops + (following[start] >= 0), start
        while following[node] >= 0:
            following[node], node = -1, following[node]
    return loops


@kernel
def weld(corners: Floats, borders: int, arcs: Floats, planes: Floats) -> tuple[Floats, Floats]:
    """The rings' points (x, y, height), and a row (face, end of its points, signed area) for each ring.

    `corners` stay where they are. Each ring is simple, and one of negative area is a hole. There are no
    rings if the faces are tangled, or leave another number of borders than the footprint's `borders`.
    """
    nodes, count = np.empty((len(corners) + 2 * len(arcs), 2)), integer(0)
    for corner in range(len(corners)):
        count = max(count, _node(nodes, count, corners[corner, 0], corners[corner, 1]) + 1)
    ends = np.empty((len(arcs), 2), np.int64)
    for arc in range(len(arcs)):
        for side in range(2):
            ends[arc, side] = _node(nodes, count, arcs[arc, 2 * side], arcs[arc, 2 * side + 1])
            count = max(count, ends[arc, side] + 1)
    # A row of `edges` is (end, face or -1 once it is gone, the next edge from its start, start).
    edges, heads, size = np.empty((8 * len(arcs), 4), np.int64), np.full(count, -1), integer(0)
    points, rings = np.empty((len(edges), 3)), np.empty((len(edges), 3))
    for arc in range(len(arcs)):
        # Both faces of an arc walk it from the same end, so they find the same nodes on it.
        low, high = min(ends[arc, 0], ends[arc, 1]), max(ends[arc, 0], ends[arc, 1])
        node, share = low, 0.0
        while node != high:
            if size == len(edges):
                return points[:0], rings[:0]
            following, share = _next_on(nodes, count, low, high, share)
            start, end = (node, following) if low == ends[arc, 0] else (following, node)
            size, node = _link(edges, heads, size, start, end, int(arcs[arc, 4])), following
    if _is_tangled(nodes, edges, size) or _borders(edges, heads, size) != borders:
        return points[:0], rings[:0]
    path, place, used, found = np.empty(size + 1, np.int64), np.full(count, -1), 0, 0
    for first in range(size):
        face, node, length = edges[first, 1], edges[first, 3], 0
        while face >= 0:
            if place[node] >= 0:
                area, loop = 0.0, place[node]
                for index in range(loop, length):
                    x, y = nodes[path[index], 0], nodes[path[index], 1]
                    ahead = path[index + 1] if index + 1 < length else node
                    area += (x - nodes[node, 0]) * (nodes[ahead, 1] - y) / 2
                    area -= (y - nodes[node, 1]) * (nodes[ahead, 0] - x) / 2
                    points[used, 0], points[used, 1] = x, y
                    points[used, 2] = planes[face, 0] * x + planes[face, 1] * y + planes[face, 2]
                    place[path[index]], used = -1, used + 1
                rings[found, 0], rings[found, 1], rings[found, 2] = face, used, area
                length, found = loop, found + 1
                if length == 0:
                    break
            edge = heads[node]
            while edge >= 0 and edges[edge, 1] != face:
                edge = edges[edge, 2]
            if edge < 0:
                return points[:0], rings[:0]
            path[length], place[node], edges[edge, 1] = node, length, -1
            node, length = edges[edge, 0], length + 1
    return points[:used], rings[:found]
