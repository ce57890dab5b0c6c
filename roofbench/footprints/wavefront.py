"""The weighted straight skeleton: every edge moves inwards at its own speed, and sweeps out a face.

Time is height. An edge of speed 0 is a gable and sweeps nothing. Where an edge comes to lie in line with a
faster one, it takes that speed, so a slope runs on over a wall that is set back.
"""

import math

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.front import (
    ARCS,
    CHANGED,
    COLLAPSE,
    FACE,
    FACES,
    NEXT,
    NONE,
    NX,
    NY,
    OFFSET,
    PREVIOUS,
    SPEED,
    SPLIT,
    TARGET,
    TOP,
    VX,
    VY,
    X,
    Y,
    arrive,
    close,
    launch,
    merge,
    position,
    root_of,
    steer,
)  # fmt: skip
from roofbench.footprints.kernels import integer, kernel

_JITTER = 1e-6  # metres; it breaks every tie, so that events come one at a time


@kernel
def _collapse_time(front: Floats, v: int, w: int, now: float) -> float:
    (x0, y0), (x1, y1), dx, dy = position(front, v, now), position(front, w, now), front[v, NY], -front[v, NX]
    shrinking = (front[v, VX] - front[w, VX]) * dx + (front[v, VY] - front[w, VY]) * dy
    return now + max((x1 - x0) * dx + (y1 - y0) * dy, 0.0) / shrinking if shrinking > 1e-12 else np.inf


@kernel
def _split_time(front: Floats, v: int, e: int, f: int, now: float) -> float:
    """When the vertex `v` runs into the edge from `e` to `f`."""
    nx, ny = front[e, NX], front[e, NY]
    closing = front[e, SPEED] - front[v, VX] * nx - front[v, VY] * ny
    x, y = position(front, v, now)
    gap = x * nx + y * ny - front[e, OFFSET] - front[e, SPEED] * now
    if closing <= 1e-12 or gap < -1e-10:
        return np.inf
    time = now + max(gap, 0.0) / closing
    (x, y), (x0, y0), (x1, y1) = position(front, v, time), position(front, e, time), position(front, f, time)
    return time if (x - x0) * ny - (y - y0) * nx >= 0 and (x1 - x) * ny - (y1 - y) * nx >= 0 else np.inf


@kernel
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


@kernel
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
                close(front, links, arcs, counts, v, now)
                continue
            for short in (links[v, PREVIOUS], v):
                (x0, y0), (x1, y1) = position(front, short, now), position(front, links[short, NEXT], now)
                if event and abs(x1 - x0) + abs(y1 - y0) < 2 * fold:
                    merge(front, links, planes, links[short, PREVIOUS], links[short, NEXT], fold)
            slow = steer(front, links, planes, v, fold)
            if slow != NONE:
                for end in (slow, links[slow, NEXT]):
                    x, y = position(front, end, now)
                    arrive(front, links, arcs, counts, end, now, x, y)
                    links[end, CHANGED], is_settled = event, False
                speed = max(front[v, SPEED], front[links[v, PREVIOUS], SPEED])
                launch(front, links, arcs, planes, counts, slow, speed)


@kernel
def sweep(
    points: Floats, starts: Indices, speeds: Floats, ceiling: float, fold: float, seed: int
) -> tuple[Floats, Floats]:
    """The faces' boundaries, as rows (x0, y0, x1, y1, face) in no order, and their planes.

    A plane is (a, b, c, the face that it is part of), and gives the time a x + b y + c. After the top's come
    those of the moving edges, in order. Faces count as one if they meet at an angle whose sine is under
    `fold`, or pass within twice as many metres. If rounding derails the sweep there are no arcs: try
    another `seed`.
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
            launch(front, links, arcs, planes, counts, v, speeds[v])
    now, event = 0.0, integer(0)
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
        x, y = position(front, v if is_split or is_slower else w, now)
        arrive(front, links, arcs, counts, v, now, x, y)
        if is_split:
            e, w, size = links[v, TARGET], size, size + 1
            for column in range(11):
                front[w, column] = front[v if column < NX else e, column]
            f, links[w, FACE] = links[e, NEXT], links[e, FACE]
            links[w, NEXT], links[f, PREVIOUS], links[e, NEXT], links[v, PREVIOUS] = f, w, v, e
        else:
            arrive(front, links, arcs, counts, w, now, x, y)
            links[v, NEXT] = NONE
        links[u, NEXT], links[w, PREVIOUS], links[v, CHANGED], links[w, CHANGED] = w, u, event, event
    return arcs[:0], planes[:0]


@kernel
def _finished(
    front: Floats, links: Indices, arcs: Floats, planes: Floats, counts: Indices, size: int, now: float,
    ceiling: float,
) -> tuple[Floats, Floats]:  # fmt: skip
    for v in range(size):
        if links[v, NEXT] != NONE and front[v, SPEED] > 0:
            now = ceiling
    for v in range(size):
        if links[v, NEXT] != NONE:
            close(front, links, arcs, counts, v, now)
    planes[TOP, 2] = now
    if counts[ARCS] > len(arcs) or counts[FACES] > len(planes) or now == np.inf:
        return arcs[:0], planes[:0]
    for face in range(counts[FACES]):
        planes[face, 3] = root_of(planes, face)
    for arc in range(counts[ARCS]):
        arcs[arc, 4] = planes[int(arcs[arc, 4]), 3]
    return arcs[: counts[ARCS]], planes[: counts[FACES]]
