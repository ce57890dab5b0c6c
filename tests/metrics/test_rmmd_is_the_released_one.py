import numpy as np
import pytest
from scipy import ndimage

from roofbench.benchmarks.baselines import rmmd as oracle
from roofbench.errors import RoofbenchError
from roofbench.metrics.released import search
from roofbench.metrics.released.bounds import in_lanes, lower_bounds
from roofbench.metrics.released.corners import facets_and_corners
from roofbench.metrics.released.packing import describe, pack
from roofbench.metrics.rmmd import all_distances, nearest_samples, rmmd, views_of
from roofbench.roofs.roof import Primitive
from tests.metrics.support import GOLDEN, REFERENCES, SAMPLES, roof, rough_roofs

THREAD = roof(Primitive("x", (0, 30), (0, 0.01), 30))  # covers no pixel
STRIP = roof(Primitive("x", (0, 30), (0, 1), 30))
SPIRES = [roof(Primitive("x", (0, 12), (0, 8), pitch, pitch)) for pitch in (84, 89.999)]
ROUGH = [*rough_roofs(150, seed=1), THREAD, STRIP, *SPIRES]


def test_the_golden_rmmd_and_distances():
    golden = np.load(GOLDEN / "distances.npz")["distance"]
    assert rmmd(REFERENCES, SAMPLES) == pytest.approx(8.454094838538593, abs=1e-6)
    assert (np.abs(all_distances(REFERENCES, SAMPLES) - golden) < 1e-6).mean() >= 0.995


def test_the_oracle_gives_the_golden_distances_too():
    golden = np.load(GOLDEN / "distances.npz")["distance"][:1, :, :10]
    np.testing.assert_allclose(oracle.all_distances(REFERENCES[:1], SAMPLES[:10]), golden, atol=1e-6)


def test_distances_between_rough_roofs_match_the_oracle():
    references, samples = [ROUGH[0], THREAD, SPIRES[0]], ROUGH[-10:]
    np.testing.assert_allclose(all_distances(references, samples), oracle.all_distances(references, samples))


@pytest.mark.parametrize("blur", [0.7, 1.5, 3])
def test_outlines_are_opencvs_even_with_holes_lone_pixels_and_equal_areas(blur):
    rng = np.random.default_rng(0)
    for _ in range(6):
        noise = ndimage.gaussian_filter(rng.normal(size=(64, 64)), blur)
        plane = np.digitize(noise / noise.std(), (-1.2, 0.8)).astype(np.int32) - 1
        facet, corner = facets_and_corners(plane)
        np.testing.assert_array_equal(facet, oracle.label_facets(plane))
        np.testing.assert_array_equal(corner, oracle.mark_corners(facet))


def test_no_bound_exceeds_its_distance():
    references = ROUGH[-10:]
    views = pack([describe(view) for reference in references for view in views_of(reference)])
    others = pack([describe(sample) for sample in ROUGH])
    bounds = np.array([lower_bounds(views, view, others, in_lanes(others)) for view in range(80)])
    distances = all_distances(references, ROUGH).reshape(bounds.shape)
    assert (bounds <= distances).all()
    assert np.median(bounds[:48] / distances[:48].clip(1e-9)) > 0.6, "and they are worth having"


@pytest.mark.parametrize(("shelf", "threads"), [(1, "1"), (7, "2"), (1024, "1")])
def test_the_search_finds_the_first_nearest_whatever_the_batch_size_or_threads(monkeypatch, shelf, threads):
    monkeypatch.setattr(search, "SHELF", shelf)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    references, samples = [*REFERENCES[:3], *ROUGH[:3], THREAD, *SPIRES], 2 * [*ROUGH[-40:], *SAMPLES[:20]]
    table = all_distances(references, samples).reshape(len(references), -1)
    nearest = nearest_samples(references, samples)
    np.testing.assert_array_equal(nearest.distance, table.min(1))
    np.testing.assert_array_equal(nearest.symmetry * len(samples) + nearest.sample, table.argmin(1))


def test_samples_that_cover_no_pixel_cost_the_penalty():
    assert rmmd([THREAD], [THREAD]) == pytest.approx(np.hypot(32, 32) / 2)


def test_position_and_size_do_not_count():
    moved = [sample.centred(-1000, scale=3) for sample in SAMPLES]
    assert rmmd(REFERENCES, moved) == pytest.approx(rmmd(REFERENCES, SAMPLES))


def test_no_samples_is_refused():
    with pytest.raises(RoofbenchError, match="16 and 0"):
        rmmd(REFERENCES, [])
