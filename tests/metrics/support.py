from pathlib import Path

import numpy as np

from roofbench.roofs.file import read_roofs
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.surface import Facet, Surface

GOLDEN = Path(__file__).parents[1] / "golden"
REFERENCES = read_roofs(GOLDEN / "reference.jsonl")
SAMPLES = read_roofs(GOLDEN / "samples.jsonl")


def roof(*primitives):
    return Roof("roof", primitives)


def rough_roofs(count, seed):
    """Boxes thrown on a coarse grid with few pitches: ties, slivers, holes and loose parts abound."""
    rng = np.random.default_rng(seed)

    def primitive():
        x, y = (tuple(np.sort(rng.choice(33, 2, replace=False)).astype(float)) for _ in "xy")
        pitch, end = rng.choice([15.0, 45.0, 45.0, 70.0], 2)
        return Primitive(str(rng.choice(["x", "y"])), x, y, pitch, end if rng.random() < 0.5 else None)

    return [roof(*(primitive() for _ in range(rng.integers(1, 7)))) for _ in range(count)]


def sheared(shape, degrees=3):
    shear = np.array([[1, 0, 0], [np.tan(np.radians(degrees)), 1, 0], [0, 0, 1]])
    return surface(*([ring @ shear for ring in facet.rings] for facet in surface_of(shape).facets))


def surface(*facets):
    """Each facet is a list of rings."""
    return Surface("mesh", tuple(Facet(tuple(np.array(ring, float) for ring in rings)) for rings in facets))
