import numpy as np
import pytest
import shapely

from roofbench.roofs.polygons import corners_of, surface_of
from roofbench.roofs.symmetry import SYMMETRIES, turned
from tests.geometry import houses
from tests.geometry.houses import gable, heights_at, hip, roof, wild_roofs


def corner_counts(shape):
    return sorted(sum(map(len, facet.rings)) for facet in surface_of(shape).facets)


@pytest.mark.parametrize(
    ("shape", "counts"),
    [
        (houses.GABLE, [4, 4]),
        (houses.L_SHAPE, [3, 3, 4, 4, 4, 4]),
        (houses.CROSS, [4] * 8),
        (houses.COURTYARD, [4] * 8),
        (houses.STAGGERED, [4] * 4),
        (roof(gable("x", (0, 8), (0, 8)), gable("x", (8 + 1e-7, 16), (0, 8), 45 + 1e-7)), [4, 4]),
        (roof(*houses.GABLE.primitives * 3), [4, 4]),
        (roof(hip("x", (4, 8), (2, 6)), *houses.GABLE.primitives), [4, 4]),
        (roof(gable("x", (0, 16), (0, 8), 30), *houses.GABLE.primitives), [4, 4]),
        (roof(gable("x", (0, 16), (0, 1e-6))), []),
    ],
    ids=[
        "gable",
        "L",
        "cross",
        "courtyard",
        "staggered",
        "abutting",
        "repeated",
        "hidden",
        "shallower",
        "sliver",
    ],
)
def test_facets_counted_by_hand(shape, counts):
    for symmetry in SYMMETRIES:
        assert corner_counts(turned(shape, symmetry)) == counts


def test_a_turret_leaves_a_hole():
    assert sorted(len(facet.rings) for facet in surface_of(houses.TURRET).facets) == [1, 1, 1, 1, 1, 2]


def test_a_shallow_hip_end_is_steepened_to_meet_the_ridge():
    points = np.concatenate([f.rings[0] for f in surface_of(roof(hip("x", (0, 10), (0, 8), 45, 5))).facets])
    ridge = np.unique(points[points[:, 2] > 0].round(6), axis=0)
    assert ridge.tolist() == [[4.99, 4, 4], [5.01, 4, 4]]


def test_corners_drop_repeats_colinear_points_and_spikes():
    ring = [(1, 0), (2, 0), (2, 0), (2, 1), (5, 1), (2, 1 + 1e-9), (2, 2), (0, 2), (0, 0)]
    assert corners_of(ring, 1e-6) == [(2, 0), (2, 2), (0, 2), (0, 0)]


def test_facets_tile_the_footprint_at_the_height_of_the_highest_primitive():
    x, y = np.random.default_rng(0).uniform(-1, 13, (2, 400))
    for shape in wild_roofs(400):
        found = np.full(len(x), np.nan)
        for facet in surface_of(shape).facets:
            polygon = shapely.Polygon(facet.rings[0], facet.rings[1:])
            assert polygon.is_valid, shape
            inside = shapely.contains_xy(polygon, x, y)
            assert np.isnan(found[inside]).all(), shape
            points = np.concatenate(facet.rings)
            plane = np.linalg.lstsq(np.c_[points[:, :2], np.ones(len(points))], points[:, 2])[0]
            found[inside] = np.c_[x, y, np.ones(len(x))][inside] @ plane
        # A point may fall on a hairline that was dropped.
        assert np.sum(~np.isclose(found, heights_at(shape, x, y), atol=1e-4, equal_nan=True)) <= 1, shape


def test_facets_do_not_depend_on_place_size_turn_or_order():
    for number, shape in enumerate(wild_roofs(150, seed=1, noises=(0, 0.4))):
        if min(min(one.width, one.length) for one in shape.primitives) > 0.1:
            changed = turned(roof(*shape.primitives[::-1]).centred(1e5 / 3, 0.37), number % 8)
            assert corner_counts(changed) == corner_counts(shape), shape
