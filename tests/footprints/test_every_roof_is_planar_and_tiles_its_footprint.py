from collections import Counter

import numpy as np
import pytest

from roofbench.errors import RoofbenchError
from roofbench.footprints.building import Part, build, uniform_part
from roofbench.footprints.facets import Facets
from roofbench.footprints.footprint import Footprint, footprint_of
from roofbench.roofs.mesh import solid_of
from roofbench.runs.roofing import roofer
from tests.footprints.outlines import COURTYARD, ELL, KINDS, areas, assert_tiles, box, footprint

TEE = [(0, 0), (20, 0), (20, 10), (12, 10), (12, 14), (8, 14), (8, 10), (0, 10)]


def assert_watertight(roof):
    rings = (ring for face in solid_of(roof, is_tiling=True).faces for ring in face.rings)
    edges = Counter(edge for ring in rings for edge in zip(ring, ring[1:] + ring[:1], strict=True))
    assert all(count == 1 and edges[end, start] == 1 for (start, end), count in edges.items())


def top(roof):
    return max(facet.rings[0][:, 2].max() for facet in roof.facets)


@pytest.mark.parametrize("kind", KINDS)
def test_any_slopes_and_gables_on_any_outline(kind):
    for seed in range(48):
        rng = np.random.default_rng(seed)
        outline = Footprint.of("house", kind(rng))
        edges = sum(map(len, outline.rings))
        runs = [np.ones(edges), rng.choice([0, 1.0], edges), rng.choice([0, 0.5, 1, 2], edges)][seed % 3]
        roof = build("house", [Part(outline.rings, runs, rise=1.5 if seed % 4 == 2 else np.inf)])
        assert_tiles(roof, outline)
        assert_watertight(roof)


@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_of_the_learned_method(kind):
    for seed in range(8):
        outline = Footprint.of("house", kind(np.random.default_rng(seed)))
        for roof in roofer("learned")(outline, 3):
            assert_tiles(roof, outline)
            assert_watertight(roof)


@pytest.mark.parametrize(
    ("runs", "expected", "height"),
    [
        ([1, 1, 1, 1], [9, 9, 21, 21], 3),
        ([1, 0, 1, 0], [30, 30], 3),
        ([1, 0, 0.5, 0], [20, 40], 4),
        ([2, 0, 0, 0], [60], 3),
        ([0, 0, 0, 0], [60], 0),
    ],
)
def test_hips_gables_a_saltbox_a_shed_and_a_flat_roof(runs, expected, height):
    roof = build("house", [Part(box(10, 6).rings, np.array(runs, float))])
    assert areas(roof) == expected
    assert top(roof) == pytest.approx(height, abs=1e-4)


def test_a_low_ceiling_leaves_a_flat_top_around_a_courtyard():
    roof = build("house", [uniform_part(COURTYARD, 45)._replace(rise=1)])
    (flat,) = (facet for facet in roof.facets if len(facet.rings) == 2)
    assert flat.rings[0][:, 2] == pytest.approx(1)
    assert max(areas(roof)) == 28 * 22 - 16 * 10


def test_a_flat_annex_stands_a_step_below_its_house():
    house = Part(footprint([(0, 0), (16, 0), (16, 8), (0, 8)]).rings, np.array([1.0, 0, 1, 0]), eaves=1)
    annex = Part(footprint([(0, 8), (6, 8), (6, 14), (0, 14)]).rings, np.zeros(4))
    roof = build("house", [house, annex])
    assert_tiles(roof, ELL)
    assert_watertight(roof)
    assert (areas(roof), top(roof)) == ([36, 64, 64], pytest.approx(5, abs=1e-4))


def test_a_slope_runs_on_over_a_wall_that_is_set_back():
    assert areas(build("house", [Part(ELL.rings, np.array([1.0, 0, 0, 0, 1, 0]))])) == [52, 112]


@pytest.mark.parametrize("noise", [0, 0.001, 0.04])
def test_eaves_in_line_on_both_sides_of_a_wing_are_one_facet(noise):
    for seed in range(10):
        outline = footprint(TEE).shaken(noise, np.random.default_rng(seed))
        assert len(build("house", [uniform_part(outline, 35)]).facets) == 7


def test_an_outline_that_crosses_itself_is_refused():
    bow_tie = np.array([(0.0, 0), (10, 8), (10, 0), (0, 6)])
    with pytest.raises(RoofbenchError, match="simple polygon"):
        build("house", [Part((bow_tie,), np.ones(4))])


def test_a_footprint_shows_nothing_of_the_roof():
    gabled = build("house", [Part(ELL.rings, np.array([1.0, 0, 1, 1, 0, 1]))])
    hipped = build("house", [uniform_part(ELL, 30)])
    assert len(Facets.of(gabled).plans) == 4
    assert footprint_of(gabled).rings[0].shape == (6, 2)
    assert footprint_of(gabled).rings[0] == pytest.approx(footprint_of(hipped).rings[0])
