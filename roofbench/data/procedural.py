"""Synthetic houses: a main block, with wings across its ridge and steps along it.

`procedural.jsonl` is the frozen output of `benchmark_roofs`, and is what the dataset `procedural` reads.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roofbench.data.procedural_plans import PLANS, Cross, Part, Step, Wing
from roofbench.roofs.roof import Axis, Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned
from roofbench.roofs.validity import overlap, visible_areas

FROZEN = Path(__file__).with_name("procedural.jsonl")
COUNTS = {2: 152, 3: 256, 4: 68, 5: 26}
"""Houses by primitive count, as in the paper's dataset."""

ID_PREFIX = "synthetic-"
LONGEST_HOUSE = 30.0
NARROWEST_PART = 3.6
NARROWEST_YARD = 2.5
SMALLEST_JOG = 0.8
LEAST_VISIBLE_AREA = 8.0

Span = tuple[float, float]


def benchmark_roofs() -> list[Roof]:
    rng = random.Random("procedural")
    counts = sorted(
        (count for count, houses in COUNTS.items() for _ in range(houses)), key=lambda _: rng.random()
    )
    return [_house(rng, count, f"{number:04}") for number, count in enumerate(counts, start=1)]


def draw_roofs(size: int, seed: int, count: int | None = None, stream: str = "fresh") -> list[Roof]:
    """New houses from the frozen file's distribution, all of `count` primitives if that is given."""
    rng = random.Random(f"{stream}-{seed}")
    counts = [count] * size if count else rng.choices(list(COUNTS), list(COUNTS.values()), k=size)
    return [_house(rng, count, f"{stream}-{number:04}") for number, count in enumerate(counts, start=1)]


def _house(rng: random.Random, count: int, number: str) -> Roof:
    # The plan and style are drawn once, so that those that are harder to fit keep their share.
    plan = rng.choices(PLANS[count], [plan.weight for plan in PLANS[count]])[0]
    pitch = round(rng.triangular(20, 48, 33), 1)
    cross_pitch = pitch if rng.random() < 0.75 else round(pitch + rng.uniform(3, 10), 1)
    builder = _Builder(rng, {"x": pitch, "y": cross_pitch}, hipped=rng.random() < 0.5)
    while (primitives := builder.attempt(plan.parts)) is None:
        pass
    roof = turned(Roof(f"{ID_PREFIX}{number}-{plan.name}", primitives), _pick(rng, SYMMETRIES)).centred()
    rounded = (replace(one, x=_rounded(one.x), y=_rounded(one.y)) for one in roof.primitives)
    return Roof(roof.id, tuple(rounded))


@dataclass
class _Builder:
    rng: random.Random
    pitch: dict[Axis, float]
    """By ridge axis. A hip's ends take the other axis's pitch, so facets that line up are coplanar."""
    hipped: bool

    def attempt(self, parts: Sequence[Part]) -> tuple[Primitive, ...] | None:
        width = self._metres(7, 12)
        length = self._metres(1.2 * width + len(parts), min(2.1 * width + len(parts), 26))
        built = [self._primitive("x", (0, length), (0, width), self.hipped)]
        outer = list(built)  # what each primitive adds to the footprint
        for part in parts:
            host = built[part.host]
            primitive = self._step(host, part) if isinstance(part, Step) else self._wing(host, part)
            if primitive.width < NARROWEST_PART:
                return None
            added = _beyond(primitive, host)
            if any(_crowds(added, other) for index, other in enumerate(outer) if index != part.host):
                return None
            built.append(primitive)
            outer.append(added)
        return tuple(built) if _is_plausible(Roof("", tuple(built))) else None

    def _wing(self, host: Primitive, part: Wing | Cross) -> Primitive:
        ridge = _other(host.ridge)
        (start, end), (near, far) = _spans(host)
        widest = round(2 * host.ridge_height / _slope(self.pitch[ridge]), 6)
        level = self.rng.random() < 0.2 and self.pitch["x"] == self.pitch["y"]
        width = widest if level else self._metres(0.45 * widest, widest - 1.2)
        if isinstance(part, Wing) and part.end:
            inset = 0 if self.rng.random() < 0.8 else self._metres(1, 2.5)
            low = start + inset if part.end < 0 else end - inset - width
        else:
            low = start + self._metres(1.5, max(1.5, end - start - width - 1.5))
        hip = self._is_hip()
        if isinstance(part, Cross):
            along = (near - self._metres(1.5, 6), far + self._metres(1.5, 6))
        else:
            # A gable stops at the host's ridge. A hip runs on to the far eave, or its inner end would show.
            inner = (near if part.side > 0 else far) if hip else (near + far) / 2
            reach = self._metres(1.5, 9) if part.reach is None else self._metres(*part.reach)
            along = (inner, far + reach) if part.side > 0 else (near - reach, inner)
        return self._primitive(ridge, along, (low, low + width), hip)

    def _step(self, host: Primitive, part: Step) -> Primitive:
        (start, end), (near, far) = _spans(host)
        width = self._metres(0.5 * host.width, host.width - 1.2)
        low = _pick(self.rng, (near, near, far - width, far - width, (near + far - width) / 2))
        hip = self._is_hip()
        # The inner end lies deep enough for the ridge to run into the host.
        depth = width if hip else round(width / 2, 1)
        reach = self._metres(2, 7) if host.ridge == "x" else self._metres(1.5, 3.5)
        along = (end - depth, end + reach) if part.end > 0 else (start - reach, start + depth)
        return self._primitive(host.ridge, along, (low, low + width), hip)

    def _primitive(self, ridge: Axis, along: Span, across: Span, hip: bool) -> Primitive:
        x, y = (along, across) if ridge == "x" else (across, along)
        end_pitch = self.pitch[_other(ridge)] if hip else None
        return Primitive(ridge, _rounded(x), _rounded(y), self.pitch[ridge], end_pitch)

    def _is_hip(self) -> bool:
        return self.rng.random() < (0.8 if self.hipped else 0.06)

    def _metres(self, low: float, high: float) -> float:
        return round(self.rng.uniform(low, high), 1)


def _is_plausible(roof: Roof) -> bool:
    primitives = roof.primitives
    jogs = (
        abs(side - other_side)
        for index, primitive in enumerate(primitives)
        for other in primitives[:index]
        for side, other_side in zip(primitive.sides, other.sides, strict=True)
    )
    return bool(
        roof.long_side <= LONGEST_HOUSE
        and not any(0 < jog < SMALLEST_JOG for jog in jogs)
        and all(one.pitches == one.raw_pitches for one in primitives)
        and visible_areas(roof).min() >= LEAST_VISIBLE_AREA
    )


def _beyond(primitive: Primitive, host: Primitive) -> Primitive:
    """The primitive without the end that is buried in its host."""
    (low, high), (start, end) = (primitive.x, host.x) if primitive.ridge == "x" else (primitive.y, host.y)
    span = (end if low >= start else low, start if high <= end else high)
    return replace(primitive, x=span) if primitive.ridge == "x" else replace(primitive, y=span)


def _crowds(first: Primitive, second: Primitive) -> bool:
    """Whether two boxes overlap, or face each other across too narrow a yard."""
    least, most = sorted((overlap(first.x, second.x), overlap(first.y, second.y)))
    return most > 0 and least > -NARROWEST_YARD


def _spans(primitive: Primitive) -> tuple[Span, Span]:
    """Along the ridge, then across it."""
    return (primitive.x, primitive.y) if primitive.ridge == "x" else (primitive.y, primitive.x)


def _other(axis: Axis) -> Axis:
    return "y" if axis == "x" else "x"


def _slope(pitch: float) -> float:
    return math.tan(math.radians(pitch))


def _rounded(span: Span) -> Span:
    return round(span[0], 4), round(span[1], 4)


def _pick[Item](rng: random.Random, items: Sequence[Item]) -> Item:
    """Unlike `Random.choice`, rests on `random()` alone, whose sequence Python promises to keep."""
    return items[int(rng.random() * len(items))]
