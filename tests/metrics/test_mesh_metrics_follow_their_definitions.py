import numpy as np
import pytest

from roofbench.benchmarks.baselines import chamfer as plain
from roofbench.data.datasets import load_dataset
from roofbench.metrics.planarity import planarity
from roofbench.metrics.scores import score
from roofbench.metrics.shared import cloud_search
from roofbench.metrics.shared.clouds import cloud_of, clouds_of
from roofbench.metrics.validity import is_whole
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive
from roofbench.roofs.validity import is_connected
from tests.metrics.support import REFERENCES, SAMPLES, roof, rough_roofs, sheared, surface

CHAMFER = ("chamfer", "chamfer-coverage", "chamfer-1nna")


def test_chamfer_metrics_are_those_of_a_tree_for_each_pair():
    scores = score(REFERENCES[:5], SAMPLES[:5], ["chamfer"])
    mmd, *shares = plain.mmd_coverage_and_1nna(clouds_of(REFERENCES[:5], 0), clouds_of(SAMPLES[:5], 1))
    assert [scores[name] for name in CHAMFER] == pytest.approx([1000 * mmd, *shares], rel=1e-4)


@pytest.mark.parametrize(("batch", "threads"), [(3, "2"), (64, "1")])
def test_the_search_skips_no_nearest_cloud_whatever_the_batch_size(monkeypatch, batch, threads):
    monkeypatch.setattr(cloud_search, "_BATCH", batch)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    odd = [roof(Primitive("x", (0, 12), (0, 8), 84, 84)), roof(Primitive("x", (0, 30), (0, 0.01), 30))]
    shapes = [*odd, *rough_roofs(8, seed=0), *SAMPLES[:10]]
    clouds, others = (np.ascontiguousarray(clouds_of(shapes, seed)[..., ::8]) for seed in (0, 1))
    table = plain.all_distances(clouds, others)
    for found, axis in zip(cloud_search.nearest_clouds(clouds, others), (1, 0), strict=True):
        np.testing.assert_allclose(found.distance, table.min(axis), atol=1e-7)
        np.testing.assert_array_equal(found.number, table.argmin(axis))


def test_points_are_uniform_over_the_area_and_lie_on_it():
    flat = [[(0, 0, 0), (4, 0, 0), (4, 8, 0), (0, 8, 0)], [(1, 2, 0), (3, 2, 0), (3, 6, 0), (1, 6, 0)]]
    steep = [[(4, 0, 0), (7, 0, 4), (7, 8, 4), (4, 8, 0)]]
    x, y, z = cloud_of(surface(flat, steep), np.random.default_rng(0)) * 8 + [[3.5], [4], [0]]
    np.testing.assert_allclose(z, (x - 4).clip(0) * 4 / 3, atol=1e-9)
    assert not ((abs(x - 2) < 0.99) & (abs(y - 4) < 1.99)).any()
    assert [np.mean(x > 4), np.mean(y > 4)] == pytest.approx([40 / 64, 0.5], abs=0.03)


def test_1nna_compares_sets_of_one_size_and_tells_garbage_from_roofs():
    like, unlike = (score(SAMPLES[:24], one, ["chamfer"]) for one in (SAMPLES[24:], rough_roofs(24, seed=0)))
    assert like["about"]["chamfer"]["1nna_each"] == 24
    assert like["chamfer-1nna"] == pytest.approx(0.5, abs=0.15) and unlike["chamfer-1nna"] > 0.65
    assert like["chamfer"] < unlike["chamfer"]


@pytest.mark.parametrize("lift", [0.1, 0.6])
def test_planarity_is_the_distance_from_the_closest_plane_however_a_facet_is_divided(lift):
    quad = np.array([(0, 0, 0), (10, 0, 0), (10, 5, 3), (0, 5, 3 + lift)])
    other_side = [[(0, 5, 3), (10, 5, 3), (10, 10, 0), (0, 10, 0)]]
    for faces in ([quad], [quad[[0, 1, 2]], quad[[0, 2, 3]]]):
        areas = [np.linalg.norm(np.cross(face, np.roll(face, 1, 0)).sum(axis=0)) / 2 for face in faces]
        weights = np.repeat(areas, len(faces[0]))
        least = np.linalg.eigvalsh(np.cov(np.concatenate(faces).T, aweights=weights, ddof=0))[0]
        expected = np.sqrt(least * sum(areas) / (sum(areas) + 10 * np.hypot(5, 3))) / 10
        assert planarity(surface(*([face] for face in faces), other_side)) == pytest.approx(expected)


def test_primitives_and_their_skewed_meshes_are_planar():
    roofs = load_dataset("procedural").roofs[:10]
    assert score(roofs, [*SAMPLES, *map(sheared, roofs)], ["planarity"])["planarity"] < 1e-8


def test_a_mesh_is_whole_exactly_when_its_primitives_are_connected():
    roofs = rough_roofs(40, seed=4)
    connected = [is_connected(one) for one in roofs]
    assert [is_whole(surface_of(one)) for one in roofs] == connected
    assert 5 < sum(connected) < 35


def test_a_gap_is_invalid_but_a_courtyard_is_not():
    wings = [Primitive("x", (0, 20), y, 35, 35) for y in ((0, 6), (14, 20))]
    wings += [Primitive("y", x, (0, 20), 35, 35) for x in ((0, 6), (14, 20))]
    slope = [(0, 0, 0), (10, 0, 0), (10, 8, 4), (0, 8, 4)]
    gap, pinhole = [(2, 2, 1), (6, 2, 1), (4, 6, 3)], [(2, 2, 1), (3, 2, 1), (2, 3, 1.5)]
    shapes = [surface_of(roof(*wings)), surface([slope, pinhole]), surface([slope, gap]), surface()]
    assert [is_whole(shape) for shape in shapes] == [True, True, False, False]
