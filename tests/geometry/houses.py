"""Roofs for the geometry tests: some worked by hand, and seeded ones as bad as a generator's."""

import random

import numpy as np

from roofbench.roofs.roof import Primitive, Roof


def gable(ridge, x, y, pitch=45.0):
    return Primitive(ridge, x, y, pitch)


def hip(ridge, x, y, pitch=45.0, end_pitch=45.0):
    return Primitive(ridge, x, y, pitch, end_pitch)


def roof(*primitives, id="r"):
    return Roof(id, primitives)


GABLE = roof(gable("x", (0, 16), (0, 8)))
L_SHAPE = roof(hip("x", (0, 16), (0, 6)), hip("y", (0, 6), (0, 12)))
CROSS = roof(gable("x", (0, 16), (5, 11)), gable("y", (5, 11), (0, 16)))
COURTYARD = roof(
    hip("x", (0, 20), (0, 6)),
    hip("x", (0, 20), (14, 20)),
    hip("y", (0, 6), (0, 20)),
    hip("y", (14, 20), (0, 20)),
)
# A steep turret pokes through the middle of one shallow facet.
TURRET = roof(gable("x", (0, 20), (0, 20), 10), hip("x", (8, 13), (2, 6), 70, 70))
CORNER_TO_CORNER = roof(gable("x", (0, 8), (0, 4)), gable("x", (8, 16), (4, 8)))
STAGGERED = roof(gable("x", (0, 8), (0, 8)), gable("x", (8, 16), (3, 11)))


def wild_roofs(count, seed=0, noises=(0, 0, 1e-12, 1e-7, 1e-5, 1e-4, 1e-3, 0.4)):
    """Boxes on a coarse grid, so that they touch, repeat and hide each other, with noise of every size."""
    draw = random.Random(seed)

    def span(noise):
        low, high = (2 * side + draw.uniform(-noise, noise) for side in sorted(draw.sample(range(7), 2)))
        return (low, low + draw.choice([1e-6, 1e-4, 1e-2])) if noise and draw.random() < 0.03 else (low, high)

    def pitch(noise):
        return draw.choice([30, 30, 45, 45, 45, 60, 1, 85]) + draw.uniform(-noise, noise)

    def primitive(noise):
        end_pitch = draw.choice([None, pitch(noise)])
        return Primitive(draw.choice("xy"), span(noise), span(noise), pitch(noise), end_pitch)

    roofs = []
    for number in range(count):
        noise = draw.choice(noises)
        primitives = [primitive(noise) for _ in range(draw.randint(1, 6))]
        roofs.append(roof(*primitives, *primitives[: draw.random() < 0.1], id=f"wild-{seed}-{number}"))
    return roofs


def heights_at(roof, x, y):
    """The definition of a roof, point by point; NaN outside."""
    highest = np.full(np.shape(x), np.nan)
    for primitive in roof.primitives:
        top, bottom, left, right = primitive.sides
        insets = np.array([y - top, bottom - y, x - left, right - x])
        planes = [
            np.tan(np.radians(p)) * inset for p, inset in zip(primitive.pitches, insets, strict=True) if p
        ]
        highest = np.fmax(highest, np.where(insets.min(axis=0) > 0, np.min(planes, axis=0), np.nan))
    return highest
