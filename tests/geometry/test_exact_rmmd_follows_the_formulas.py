import math

import numpy as np
import pytest

from roofbench.benchmarks.baselines.exact import model, model_distance, plain_exact_rmmd
from roofbench.metrics import exact
from roofbench.metrics.exact import exact_distance, exact_rmmd, matched_facets
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.surface import Facet, Surface
from roofbench.roofs.symmetry import SYMMETRIES, turned
from tests.geometry import houses
from tests.geometry.houses import GABLE, gable, hip, roof, wild_roofs

DIAGONAL = 16 * math.sqrt(2)
ON_A_GRID = wild_roofs(60, seed=3, noises=(0,))
"""Full of equal costs."""


def uneven(count, seed):
    """Roofs with no symmetry, so that no two of them tie."""
    drawn = wild_roofs(count * 5, seed, noises=(0.4,))
    return [one for one in drawn if len(one.primitives) > 2 and len(surface_of(one).facets) > 4][:count]


def test_a_lower_ridge_moves_half_of_the_corners():
    lower = roof(gable("x", (0, 16), (0, 8), math.degrees(math.atan(3 / 4))))
    assert exact_distance(GABLE, lower) == pytest.approx(0.5)


def test_unmatched_facets_cost_the_diagonal():
    # Each long facet's two ridge corners move 4 m, and the hip's two ends find no partner.
    to_hip, to_gable = 2, (2 + 2 + 2 * DIAGONAL) / 4
    assert exact_distance(GABLE, roof(hip("x", (0, 16), (0, 8)))) == pytest.approx((to_hip + to_gable) / 2)


def test_unmatched_corners_cost_the_diagonal_and_colinear_points_are_no_corners():
    square = np.array([(0, 0, 0), (8, 0, 0), (16, 0, 0), (16, 16, 0), (0, 16, 0)], float)
    a, b = (Surface("", (Facet((ring,)),)) for ring in (square, square[:4]))
    assert exact_distance(a, b) == pytest.approx((DIAGONAL / 4 + 0) / 2)


def test_a_sample_serves_one_symmetry_only():
    assert exact_rmmd([GABLE], [GABLE]).value == pytest.approx(7 / 8 * DIAGONAL)
    assert exact_rmmd([GABLE], []).value == pytest.approx(DIAGONAL)


def test_a_roof_without_facets_is_as_far_as_an_unmatched_one():
    assert exact_distance(GABLE, roof(gable("x", (0, 16), (0, 1e-6)))) == pytest.approx(DIAGONAL)


def test_a_roof_is_at_no_distance_from_itself():
    for shape in ON_A_GRID[:20]:
        assert exact_distance(shape, shape) == 0
    every_turn = [turned(shape, symmetry) for shape in ON_A_GRID[:8] for symmetry in SYMMETRIES]
    assert exact_rmmd(ON_A_GRID[:8], every_turn).value == pytest.approx(0, abs=1e-6)


def test_distances_are_symmetric_and_those_of_the_plain_version():
    shapes = uneven(30, seed=4) + ON_A_GRID[:20]
    for a, b in zip(shapes, shapes[::-1], strict=True):
        assert exact_distance(a, b) == pytest.approx(exact_distance(b, a))
        assert exact_distance(a, b) == pytest.approx(model_distance(model(a), model(b)), abs=1e-6)


@pytest.mark.parametrize("samples", [5, 10])
def test_sets_score_as_in_the_plain_version(samples):
    reference, *rest = uneven(1 + samples, seed=5)
    assert exact_rmmd([reference], rest).value == pytest.approx(plain_exact_rmmd([reference], rest))


def test_the_lower_bounds_change_nothing(monkeypatch):
    pruned = exact_rmmd(ON_A_GRID[:6], ON_A_GRID[6:])
    monkeypatch.setattr(exact, "lower_bounds", lambda *_: 0)
    assert exact_rmmd(ON_A_GRID[:6], ON_A_GRID[6:]).per_reference.tolist() == pruned.per_reference.tolist()


@pytest.mark.parametrize("block", [64, 4])
def test_moving_scaling_reordering_and_turning_references_change_nothing(monkeypatch, block):
    monkeypatch.setattr(exact, "BLOCK", block)
    changed = [roof(*one.primitives[::-1]).centred(7.3 * n, 0.3 + n / 7) for n, one in enumerate(ON_A_GRID)]
    before = exact_rmmd(ON_A_GRID[:6], ON_A_GRID[6:])
    after = exact_rmmd([turned(one, n) for n, one in enumerate(changed[5::-1])], changed[:5:-1])
    assert after.per_reference[::-1] == pytest.approx(before.per_reference)
    assert exact_rmmd(ON_A_GRID[:6], [surface_of(one) for one in ON_A_GRID[6:]]).value == before.value


def test_every_block_is_full_and_has_all_the_samples():
    samples = [turned(GABLE, symmetry) for symmetry in SYMMETRIES] * 32
    value, costs = exact_rmmd([GABLE] * 128, samples)
    assert (value, len(costs)) == (pytest.approx(DIAGONAL / 2), 128)
    assert exact_rmmd([GABLE] * 65, samples * 2).value == 0


def test_matched_facets_index_each_shapes_own_surface():
    one = surface_of(houses.L_SHAPE)
    assert matched_facets(houses.L_SHAPE, Surface("", one.facets[::-1])) == [(n, 5 - n) for n in range(6)]
    assert matched_facets(roof(hip("x", (0, 16), (0, 8))), GABLE) == [(0, 0), (1, 1)]
