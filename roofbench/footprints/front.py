"""The moving outline of a straight skeleton, and the faces that it leaves behind.

It is a table with a row for each vertex, which also describes the edge that leaves the vertex.
"""

import math

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import integer, kernel

# Columns of `front`: the vertex is at (X, Y) at time BORN; its edge is NX x + NY y = OFFSET + SPEED t.
X, Y, BORN, VX, VY, NX, NY, OFFSET, SPEED, COLLAPSE, SPLIT = range(11)
# Columns of `links`. TARGET is the edge that the vertex will split, and CHANGED the event that last moved it.
NEXT, PREVIOUS, FACE, TARGET, CHANGED = range(5)
ARCS, FACES = range(2)
NONE = -1
TOP = 0
"""The face that covers what is left at the ceiling, or when nothing moves any more."""

_IN_LINE = math.cos(math.radians(25))


@kernel
def position(front: Floats, v: int, time: float) -> tuple[float, float]:
    age = time - front[v, BORN]
    return front[v, X] + age * front[v, VX], front[v, Y] + age * front[v, VY]


@kernel
def emit(arcs: Floats, counts: Indices, face: int, x0: float, y0: float, x1: float, y1: float) -> None:
    if face != NONE and (x0 != x1 or y0 != y1):
        row = min(counts[ARCS], len(arcs) - 1)
        arcs[row, 0], arcs[row, 1], arcs[row, 2], arcs[row, 3], arcs[row, 4] = x0, y0, x1, y1, face
        counts[ARCS] += 1


@kernel
def arrive(
    front: Floats, links: Indices, arcs: Floats, counts: Indices, v: int, time: float, x: float, y: float
) -> None:
    """Bring a vertex to a place. Its path parts the faces on its two sides."""
    emit(arcs, counts, links[links[v, PREVIOUS], FACE], front[v, X], front[v, Y], x, y)
    emit(arcs, counts, links[v, FACE], x, y, front[v, X], front[v, Y])
    front[v, X], front[v, Y], front[v, BORN] = x, y, time


@kernel
def launch(
    front: Floats, links: Indices, arcs: Floats, planes: Floats, counts: Indices, v: int, speed: float
) -> None:
    """Start a new face on the edge from `v`. Both its ends have arrived at the present."""
    w, face, time = links[v, NEXT], min(counts[FACES], len(planes) - 1), front[v, BORN]
    counts[FACES] += 1
    offset = front[v, NX] * front[v, X] + front[v, NY] * front[v, Y] - speed * time
    planes[face, 0], planes[face, 1] = front[v, NX] / speed, front[v, NY] / speed
    planes[face, 2], planes[face, 3] = -offset / speed, face
    emit(arcs, counts, links[v, FACE], front[w, X], front[w, Y], front[v, X], front[v, Y])
    emit(arcs, counts, face, front[v, X], front[v, Y], front[w, X], front[w, Y])
    front[v, OFFSET], front[v, SPEED], links[v, FACE] = offset, speed, face


@kernel
def root_of(planes: Floats, face: int) -> int:
    while planes[face, 3] != face:
        face = int(planes[face, 3])
    return face


@kernel
def merge(front: Floats, links: Indices, planes: Floats, u: int, v: int, fold: float) -> None:
    """Make the faces of two edges one, if they move alike."""
    sin = front[u, NX] * front[v, NY] - front[u, NY] * front[v, NX]
    cos = front[u, NX] * front[v, NX] + front[u, NY] * front[v, NY]
    if front[u, SPEED] == front[v, SPEED] > 0 and abs(sin) < fold and cos > 0:
        planes[root_of(planes, links[v, FACE]), 3] = root_of(planes, links[u, FACE])


@kernel
def steer(front: Floats, links: Indices, planes: Floats, v: int, fold: float) -> int:
    """Give a vertex the velocity that keeps it on both its edges, or name the one that must speed up."""
    u = links[v, PREVIOUS]
    ax, ay, a = front[u, NX], front[u, NY], front[u, SPEED]
    bx, by, b = front[v, NX], front[v, NY], front[v, SPEED]
    cos, sin = ax * bx + ay * by, ax * by - ay * bx
    if a == b and cos > 0:
        front[v, VX], front[v, VY] = a * (ax + bx) / (1 + cos), a * (ay + by) / (1 + cos)
        merge(front, links, planes, u, v, fold)
    elif cos > _IN_LINE and sin < 1e-3:
        return u if a < b else v
    else:
        sin = sin if abs(sin) > 1e-13 else 1e-13
        front[v, VX], front[v, VY] = (a * by - b * ay) / sin, (b * ax - a * bx) / sin
    return NONE


@kernel
def close(front: Floats, links: Indices, arcs: Floats, counts: Indices, v: int, time: float) -> None:
    """End the loop through `v`. What it still encloses goes to the top face."""
    w = v
    while True:
        x, y = position(front, w, time)
        arrive(front, links, arcs, counts, w, time, x, y)
        w = links[w, NEXT]
        if w == v:
            break
    is_open = links[links[v, NEXT], NEXT] != v
    while links[v, NEXT] != NONE:
        w = links[v, NEXT]
        emit(arcs, counts, links[v, FACE], front[w, X], front[w, Y], front[v, X], front[v, Y])
        if is_open:
            emit(arcs, counts, integer(TOP), front[v, X], front[v, Y], front[w, X], front[w, Y])
        links[v, NEXT], v = NONE, w
