"""The weighted straight skeleton: every edge moves inwards at its own speed, and sweeps out a face.

Time is height. An edge of speed 0 is a gable and sweeps nothing. Where an edge comes to lie in line with a
faster one, it takes that speed, so a slope runs on over a wall that is set back.

The front is a table with a row for each vertex, which also describes the edge that leaves the vertex.
"""

import math

import numpy as np
from numba import njit

from roofbench.footprints.footprint import Floats, Indices

# Columns of `front`: the vertex is at (X, Y) at time BORN; its edge is NX x + NY y = OFFSET + SPEED t.
X, Y, BORN, VX, VY, NX, NY, OFFSET, SPEED, COLLAPSE, SPLIT = range(11)
# Columns of `links`. TARGET is the edge that the vertex will split, and CHANGED the event that last moved it.
NEXT, PREVIOUS, FACE, TARGET, CHANGED = range(5)
ARCS, FACES = range(2)
NONE = -1
TOP = 0
"""The face that covers what is left at the ceiling, or when nothing moves any more."""

_JITTER = 1e-6  # metres; it breaks every tie, so that events come one at a time
_IN_LINE = math.cos(math.radians(25))
_kernel = njit(cache=True, error_model="numpy")


@_kernel
def _at(front: Floats, v: int, time: float) -> tuple[float, float]:
    age = time - front[v, BORN]
    return front[v, X] + age * front[v, VX], front[v, Y] + age * front[v, VY]


@_kernel
def _emit(arcs: Floats, counts: Indices, face: int, x0: float, y0: float, x1: float, y1: float) -> None:
    if face != NONE and (x0 != x1 or y0 != y1):
        row = min(counts[ARCS], len(arcs) - 1)
        arcs[row, 0], arcs[row, 1], arcs[row, 2], arcs[row, 3], arcs[row, 4] = x0, y0, x1, y1, face
        counts[ARCS] += 1


@_kernel
def _arrive(
    front: Floats, links: Indices, arcs: Floats, counts: Indices, v: int, time: float, x: float, y: float
) -> None:
    """Bring a vertex to a place. Its path parts the faces on its two sides."""
    _emit(arcs, counts, links[links[v, PREVIOUS], FACE], front[v, X], front[v, Y], x, y)
    _emit(arcs, counts, links[v, FACE], x, y, front[v, X], front[v, Y])
    front[v, X], front[v, Y], front[v, BORN] = x, y, time


@_kernel
def _launch(
    front: Floats, links: Indices, arcs: Floats, planes: Floats, counts: Indices, v: int, speed: float
) -> None:
    """Start a new face on the edge from `v`. Both its ends have arrived at the present."""
    w, face, time = links[v, NEXT], min(counts[FACES], len(planes) - 1), front[v, BORN]
    counts[FACES] += 1
    offset = front[v, NX] * front[v, X] + front[v, NY] * front[v, Y] - speed * time
    planes[face, 0], planes[face, 1] = front[v, NX] / speed, front[v, NY] / speed
    planes[face, 2], planes[face, 3] = -offset / speed, face
    _emit(arcs, counts, links[v, FACE], front[w, X], front[w, Y], front[v, X], front[v, Y])
    _emit(arcs, counts, face, front[v, X], front[v, Y], front[w, X], front[w, Y])
    front[v, OFFSET], front[v, SPEED], links[v, FACE] = offset, speed, face


@_kernel
def _root(planes: Floats, face: int) -> int:
    while planes[face, 3] != face:
        face = int(planes[face, 3])
    return face


@_kernel
def _steer(front: Floats, links: Indices, planes: Floats, v: int, fold: float) -> int:
    """Give a vertex the velocity that keeps it on both its edges, or name the one that must speed up."""
    u = links[v, PREVIOUS]
    ax, ay, a = front[u, NX], front[u, NY], front[u, SPEED]
    bx, by, b = front[v, NX], front[v, NY], front[v, SPEED]
    cos, sin = ax * bx + ay * by, ax * by - ay * bx
    if a == b and cos > 0:
        front[v, VX], front[v, VY] = a * (ax + bx) / (1 + cos), a * (ay + by) / (1 + cos)
        if a > 0 and abs(sin) < fold:
            planes[_root(planes, links[v, FACE]), 3] = _root(planes, links[u, FACE])
    elif cos > _IN_LINE and sin < 1e-3:
        return u if a < b else v
    else:
        sin = sin if abs(sin) > 1e-13 else 1e-13
        front[v, VX], front[v, VY] = (a * by - b * ay) / sin, (b * ax - a * bx) / sin
    return NONE


@_kernel
def _collapse_time(front: Floats, v: int, w: int, now: float) -> float:
    (x0, y0), (x1, y1), dx, dy = _at(front, v, now), _at(front, w, now), front[v, NY], -front[v, NX]
    shrinking = (front[v, VX] - front[w, VX]) * dx + (front[v, VY] - front[w, VY]) * dy
    return now + max((x1 - x0) * dx + (y1 - y0) * dy, 0.0) / shrinking if shrinking > 1e-12 else np.inf


@_kernel
def _split_time(front: Floats, v: int, e: int, f: int, now: float) -> float:
    """When the vertex `v` runs into the edge from `e` to `f`."""
    nx, ny = front[e, NX], front[e, NY]
    closing = front[e, SPEED] - front[v, VX] * nx - front[v, VY] * ny
    x, y = _at(front, v, now)
    gap = x * nx + y * ny - front[e, OFFSET] - front[e, SPEED] * now
    if closing <= 1e-12 or gap < -1e-10:
        return np.inf
    time = now + max(gap, 0.0) / closing
    (x, y), (x0, y0), (x1, y1) = _at(front, v, time), _at(front, e, time), _at(front, f, time)
    return time if (x - x0) * ny - (y - y0) * nx >= 0 and (x1 - x) * ny - (y1 - y) * nx >= 0 else np.inf


@_kernel
def _foresee(front: Floats, links: Indices, size: int, event: int, now: float, edges: Indices) -> None:
    """Bring the times of events up to date, looking again only at what the last event changed."""
    changed = 0
    for v in range(size):
        w = links[v, NEXT]
        if w != NONE and (links[v, CHANGED] == event or links[w, CHANGED] == event):
            front[v, COLLAPSE], edges[changed] = _collapse_time(front, v, w, now), v
            changed += 1
    for v in range(size):
        u, target = links[v, PREVIOUS], links[v, TARGET]
        if links[v, NEXT] == NONE:
            continue
        is_stale = links[v, CHANGED] == event
        if target != NONE and not is_stale:
            end = links[target, NEXT]
            is_stale = end == NONE or links[target, CHANGED] == event or links[end, CHANGED] == event
        if is_stale:
            front[v, SPLIT], links[v, TARGET] = np.inf, NONE
        if front[u, NX] * front[v, NY] < front[u, NY] * front[v, NX]:
            for index in range(size if is_stale else changed):
                e = index if is_stale else edges[index]
                if links[e, NEXT] != NONE and e != v and e != u:
                    time = _split_time(front, v, e, links[e, NEXT], now)
                    if time < front[v, SPLIT]:
                        front[v, SPLIT], links[v, TARGET] = time, e


@_kernel
def _close(front: Floats, links: Indices, arcs: Floats, counts: Indices, v: int, time: float) -> None:
    """End the loop through `v`. What it still encloses goes to the top face."""
    w = v
    while True:
        x, y = _at(front, w, time)
        _arrive(front, links, arcs, counts, w, time, x, y)
        w = links[w, NEXT]
        if w == v:
            break
    is_open = links[links[v, NEXT], NEXT] != v
    while links[v, NEXT] != NONE:
        w = links[v, NEXT]
        _emit(arcs, counts, links[v, FACE], front[w, X], front[w, Y], front[v, X], front[v, Y])
        if is_open:
            _emit(arcs, counts, np.int64(TOP), front[v, X], front[v, Y], front[w, X], front[w, Y])
        links[v, NEXT], v = NONE, w


@_kernel
def _settle(
    front: Floats, links: Indices, arcs: Floats, planes: Floats, counts: Indices, size: int, event: int,
    now: float, fold: float,
) -> None:  # fmt: skip
    """Steer the vertices that the last event changed, and close the loops that it left with no inside."""
    is_settled = False
    while not is_settled:
        is_settled = True
        for v in range(size):
            if links[v, NEXT] == NONE or links[v, CHANGED] != event:
                continue
            if links[links[v, NEXT], NEXT] == v:
                _close(front, links, arcs, counts, v, now)
                continue
            slow = _steer(front, links, planes, v, fold)
            if slow != NONE:
                for end in (slow, links[slow, NEXT]):
                    x, y = _at(front, end, now)
                    _arrive(front, links, arcs, counts, end, now, x, y)
                    links[end, CHANGED], is_settled = event, False
                speed = max(front[v, SPEED], front[links[v, PREVIOUS], SPEED])
                _launch(front, links, arcs, planes, counts, slow, speed)


@_kernel
def sweep(
    points: Floats, starts: Indices, speeds: Floats, ceiling: float, fold: float, seed: int
) -> tuple[Floats, Floats]:
    """The faces' boundaries, as rows (x0, y0, x1, y1, face) in no order, and their planes.

    A plane's first columns (a, b, c) give the time a x + b y + c. Faces that meet at an angle whose sine is
    under `fold` count as one. There are no arcs if rounding derailed the sweep: try another `seed`.
    """
    size, room = len(points), 4 * len(points) + 8
    front, links = np.zeros((room, 11)), np.full((room, 5), NONE)
    arcs, planes, counts = np.empty((6 * room, 5)), np.zeros((room, 4)), np.zeros(2, np.int64)
    edges, counts[FACES], state = np.empty(room, np.int64), 1, seed + 1
    for ring in range(len(starts) - 1):
        for v in range(starts[ring], starts[ring + 1]):
            w = v + 1 if v + 1 < starts[ring + 1] else starts[ring]
            links[v, NEXT], links[w, PREVIOUS], links[v, CHANGED] = w, v, 0
            for axis in range(2):
                state = (state * state + 48271 * state + 11) % 2147483647
                front[v, axis] = points[v, axis] + _JITTER * (state % 65521 / 32760 - 1)
    for v in range(size):
        dx, dy = front[links[v, NEXT], X] - front[v, X], front[links[v, NEXT], Y] - front[v, Y]
        length = math.sqrt(dx * dx + dy * dy)
        front[v, NX], front[v, NY] = -dy / length, dx / length
        front[v, OFFSET] = front[v, NX] * front[v, X] + front[v, NY] * front[v, Y]
        if speeds[v] > 0:
            _launch(front, links, arcs, planes, counts, v, speeds[v])
    now, event = 0.0, np.int64(0)
    while size < room and event < 2 * room:
        _settle(front, links, arcs, planes, counts, size, event, now, fold)
        _foresee(front, links, size, event, now, edges)
        v, time, is_split = NONE, ceiling, False
        for w in range(size):
            if links[w, NEXT] != NONE and min(front[w, COLLAPSE], front[w, SPLIT]) < time:
                v, time = w, min(front[w, COLLAPSE], front[w, SPLIT])
                is_split = time < front[w, COLLAPSE]
        if v == NONE:
            return _finished(front, links, arcs, planes, counts, size, now, ceiling)
        now, event, u, w = time, event + 1, links[v, PREVIOUS], links[v, NEXT]
        # Of two vertices that meet, the slower one knows its place better.
        is_slower = abs(front[v, VX]) + abs(front[v, VY]) < abs(front[w, VX]) + abs(front[w, VY])
        x, y = _at(front, v if is_split or is_slower else w, now)
        _arrive(front, links, arcs, counts, v, now, x, y)
        if is_split:
            e, w, size = links[v, TARGET], size, size + 1
            for column in range(11):
                front[w, column] = front[v if column < NX else e, column]
            f, links[w, FACE] = links[e, NEXT], links[e, FACE]
            links[w, NEXT], links[f, PREVIOUS], links[e, NEXT], links[v, PREVIOUS] = f, w, v, e
        else:
            _arrive(front, links, arcs, counts, w, now, x, y)
            links[v, NEXT] = NONE
        links[u, NEXT], links[w, PREVIOUS], links[v, CHANGED], links[w, CHANGED] = w, u, event, event
    return arcs[:0], planes[:0]


@_kernel
def _finished(
    front: Floats, links: Indices, arcs: Floats, planes: Floats, counts: Indices, size: int, now: float,
    ceiling: float,
) -> tuple[Floats, Floats]:  # fmt: skip
    for v in range(size):
        if links[v, NEXT] != NONE and front[v, SPEED] > 0:
            now = ceiling
    for v in range(size):
        if links[v, NEXT] != NONE:
            _close(front, links, arcs, counts, v, now)
    planes[TOP, 2] = now
    if counts[ARCS] > len(arcs) or counts[FACES] > len(planes) or now == np.inf:
        return arcs[:0], planes[:0]
    for arc in range(counts[ARCS]):
        arcs[arc, 4] = _root(planes, int(arcs[arc, 4]))
    return arcs[: counts[ARCS]], planes[: counts[FACES]]
