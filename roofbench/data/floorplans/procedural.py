"""Synthetic flats: a day zone with a balcony, and behind it bedrooms and wet rooms along a corridor.

Only `Random.random` and plain arithmetic are used, so every version of Python gives the same plans.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roofbench.floorplans.plan import ROOM_TYPES, Box, Plan

LIVING, KITCHEN, BEDROOM, BATHROOM, UNLABELLED, CLOSET, BALCONY, CORRIDOR, DINING, LAUNDRY = range(
    len(ROOM_TYPES)
)
PLANS_BY_ROOMS = dict(
    enumerate([20, 80, 200, 220, 240, 260, 280, 300, 300, 260, 240, 200, 160, 110, 80, 50], 1)
)
ID_PREFIX = "synthetic-"
PIXELS_A_METRE, LONGEST_SIDE = 17, 236

# A flat of n rooms has the first n of these, after each has moved by a few places.
_PRIORITY = (
    *(BATHROOM, KITCHEN, BEDROOM, CLOSET, BALCONY, CORRIDOR, BEDROOM, BATHROOM, CLOSET),
    *(LAUNDRY, DINING, BEDROOM, CLOSET, UNLABELLED, BALCONY, BEDROOM, CLOSET),
)
_SQUARE_METRES = {
    LIVING: (15, 26),
    KITCHEN: (6, 10),
    BEDROOM: (9, 15),
    BATHROOM: (3.5, 6),
    UNLABELLED: (3.5, 7),
    CLOSET: (2.8, 4),
    DINING: (7, 12),
    LAUNDRY: (3, 4.5),
}


class _Room(NamedTuple):
    type: int
    area: float


def procedural_plans() -> list[Plan]:
    builder = _Builder(random.Random(2020))
    sizes = builder.shuffled([size for size, plans in PLANS_BY_ROOMS.items() for _ in range(plans)])
    return [builder.flat(f"{ID_PREFIX}{number:04}", size) for number, size in enumerate(sizes, start=1)]


class _Builder:
    """Works in metres. The corridor runs down from the origin, and the day zone lies above it."""

    def __init__(self, rng: random.Random) -> None:
        self.random = rng.random

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def shuffled(self, items: Sequence) -> list:
        return sorted(items, key=lambda _: self.random())

    def flat(self, name: str, size: int) -> Plan:
        ranked = sorted(enumerate(_PRIORITY), key=lambda item: item[0] + self.between(0, 1.5 + item[0] / 2.5))
        types = [LIVING, *(kind for _, kind in ranked[: size - 1])]
        rooms = [_Room(kind, self.between(*_SQUARE_METRES[kind])) for kind in types if kind in _SQUARE_METRES]
        day = [room for room in rooms if room.type in (LIVING, KITCHEN, DINING)]
        night = self.night_zone([room for room in rooms if room not in day], CORRIDOR in types)
        placed = [*self.day_zone(day, [box for _, box in night]), *night]
        placed += itertools.islice(self.balconies(placed), types.count(BALCONY))
        return self.on_canvas(name, self.shuffled(placed))

    def night_zone(self, rooms: list[_Room], has_corridor: bool) -> list[tuple[int, Box]]:
        sides: list[list[list[_Room]]] = [[], []]
        for suite in self.suites(rooms):
            min(sides, key=lambda side: _area(*side)).append(suite)
        largest = max(_area(*side) for side in sides)
        length = max(2.0, largest / self.between(2.9, 3.9))
        half = self.between(0.55, 0.75) if has_corridor else 0.0
        placed = [(CORRIDOR, (-half, 0.0, half, length))] if has_corridor else []
        for sign, side in zip((-1, 1), sides, strict=True):
            depth = max(1.8, _area(*side) / length)
            reach = min(length, _area(*side) / depth)
            for suite, (top, bottom) in zip(side, _shares(0, reach, side), strict=True):
                # A suite's second room lies behind its first if there is depth for that, else beside it.
                behind = bottom - top < depth
                start, end = (half, half + depth) if behind else (top, bottom)
                for room, span in zip(suite, _shares(start, end, [[room] for room in suite]), strict=True):
                    across, along = (span, (top, bottom)) if behind else ((half, half + depth), span)
                    left, right = sorted(sign * edge for edge in across)
                    placed.append((room.type, (left, along[0], right, along[1])))
        return placed

    def suites(self, rooms: list[_Room]) -> list[list[_Room]]:
        """A closet goes with a bedroom, and a laundry room with a bathroom, while there are any."""
        hosts = {CLOSET: BEDROOM, LAUNDRY: BATHROOM}
        suites = [[room] for room in rooms if room.type not in hosts]
        for room in (room for room in rooms if room.type in hosts):
            free = (suite for suite in suites if len(suite) == 1 and suite[0].type == hosts[room.type])
            if suite := next(free, None):
                suite.append(room)
            else:
                suites.append([room])
        return self.shuffled(suites)

    def day_zone(self, rooms: list[_Room], behind: list[Box]) -> list[tuple[int, Box]]:
        left, right = min((box[0] for box in behind), default=0), max((box[2] for box in behind), default=0)
        right = max(right, left + _area(rooms) / self.between(3.8, 5.2))
        depth = max(3.0, _area(rooms) / (right - left))
        columns = self.shuffled([column for column in (rooms[:1], rooms[1:]) if column])
        return [
            (room.type, (x0, y0, x1, y1))
            for column, (x0, x1) in zip(columns, _shares(left, right, columns), strict=True)
            for room, (y0, y1) in zip(column, _shares(-depth, 0, [[room] for room in column]), strict=True)
        ]

    def balconies(self, placed: list[tuple[int, Box]]) -> Iterator[tuple[int, Box]]:
        """One outside the living room, then one at the far end."""
        x0, y0, x1, _ = next(box for kind, box in placed if kind == LIVING)
        x2, _, x3, y3 = max((box for _, box in placed), key=lambda box: (round(box[3], 6), box[2] - box[0]))
        yield BALCONY, (x0, y0 - self.between(1.1, 1.7), x1, y0)
        yield BALCONY, (x2, y3, x3, y3 + self.between(1.1, 1.7))

    def on_canvas(self, name: str, placed: list[tuple[int, Box]]) -> Plan:
        left, top, right, bottom = zip(*(box for _, box in placed), strict=True)
        scale = min(PIXELS_A_METRE, LONGEST_SIDE / max(max(right) - min(left), max(bottom) - min(top)))
        flip_x, flip_y, swap = (self.random() < 0.5 for _ in range(3))
        boxes = []
        for _, box in placed:
            x, y = (
                sorted(round(round(edge, 6) * (-scale if flip else scale)) for edge in edges)
                for edges, flip in ((box[::2], flip_x), (box[1::2], flip_y))
            )
            x, y = (y, x) if swap else (x, y)
            boxes.append((x[0], y[0], x[1], y[1]))
        return Plan(name, tuple(kind for kind, _ in placed), tuple(boxes)).centred()


def _area(*groups: Sequence[_Room]) -> float:
    """Summed in whole square centimetres, as the rounding of `sum` over floats changed in Python 3.12."""
    return sum(round(room.area * 1e4) for group in groups for room in group) / 1e4


def _shares(start: float, end: float, groups: Sequence[Sequence[_Room]]) -> Iterator[tuple[float, float]]:
    """The stretch from `start` to `end`, cut in proportion to the groups' areas."""
    cuts = (
        start + (end - start) * _area(*groups[:done]) / _area(*groups) for done in range(1, len(groups) + 1)
    )
    return itertools.pairwise([start, *cuts])
