from dataclasses import replace

import numpy as np
import pytest

from roofbench.data.datasets import load_dataset
from roofbench.data.export import export
from roofbench.data.shapes import read_shapes
from roofbench.metrics.exact import exact_rmmd
from roofbench.metrics.scores import score
from roofbench.roofs.mesh import solid_of
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.raster import normal_image
from roofbench.roofs.recovery import recovered
from roofbench.roofs.roof import Primitive
from roofbench.roofs.symmetry import turned, upright
from tests.metrics.support import REFERENCES, SAMPLES, roof, rough_roofs, sheared, surface

METRICS = ["rmmd", "rmmd-exact", "precision", "novelty", "validity", "chamfer", "planarity", "copying"]
ROOFS = [replace(roof, id=str(number)) for number, roof in enumerate([*REFERENCES[:3], *SAMPLES[:27]])]


def scores(shapes):
    return score(shapes[:3], shapes[3:], METRICS, train=shapes[20:])


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".city.json"])
def test_an_exported_roof_scores_the_same(tmp_path, suffix):
    export(ROOFS, path := tmp_path / f"roofs{suffix}")
    meshes = sorted(read_shapes(path), key=lambda mesh: int(mesh.id))
    expected, found = scores(ROOFS), scores(meshes)
    for name in (
        "rmmd",
        "rmmd-exact",
        "precision",
        "novelty",
        "novelty-held-out",
        "validity",
        "planarity",
        "copy-share",
        "leak-share",
        "chamfer",
        "chamfer-coverage",
        "chamfer-1nna",
    ):
        assert found[name] == pytest.approx(expected[name], abs=1e-4), name
    assert found["near-copies"] is None, "a mesh has no primitives"
    np.testing.assert_array_equal(
        [*map(normal_image, meshes)], [*map(normal_image, ROOFS)], "so FID is equal"
    )


def test_pixels_on_hips_valleys_and_steps_go_to_the_same_facet():
    roofs = rough_roofs(150, seed=3)
    differing = sum(
        (normal_image(roof) != normal_image(surface_of(roof))).any(axis=2).sum() for roof in roofs
    )
    assert differing <= 1, "of 600,000 pixels, one may lie within rounding of an edge without being on it"


def noisy(vertices):
    return vertices + np.random.default_rng(len(vertices)).normal(0, 0.01, vertices.shape)


def in_8_bits(vertices):
    step = np.ptp(vertices, axis=0).max() / 255
    return np.round(vertices / step) * step


def as_triangles(roofs, change, path):
    lines, first = [], 1
    for number, solid in enumerate(map(solid_of, roofs)):
        lines += [f"o {number}", *(f"v {x + 50 * number} {z} {y}" for x, y, z in change(solid.vertices))]
        lines += [f"f {a} {b} {c}" for a, b, c in solid.triangles()[0] + first]
        first += len(solid.vertices)
    path.write_text("\n".join(lines))
    return read_shapes(path)


def corner_counts(shape):
    return sorted(sum(map(len, facet.rings)) for facet in shape.facets)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("change", [noisy, in_8_bits])
def test_noise_and_rounding_move_no_score_by_5_percent(tmp_path, change):
    meshes, names = as_triangles(SAMPLES, change, tmp_path / "roofs.obj"), ["rmmd", "rmmd-exact", "validity"]
    expected, found = (score(REFERENCES[:8], one, [*names, "planarity"]) for one in (SAMPLES, meshes))
    assert [found[name] for name in names] == pytest.approx([expected[name] for name in names], rel=0.05)
    assert "unfit" not in found["about"]["rmmd"]
    assert 1e-4 < found["planarity"] < 2e-3


@pytest.mark.parametrize("change", [noisy, in_8_bits])
def test_the_recovered_facets_are_the_true_ones(tmp_path, change):
    roofs = load_dataset("procedural").roofs[:20]
    meshes = as_triangles(roofs, change, tmp_path / "roofs.obj")
    assert [corner_counts(recovered(one)) for one in meshes] == [
        corner_counts(surface_of(one)) for one in roofs
    ]


@pytest.mark.parametrize("size", [0.01, 1, 1000])
def test_the_tolerance_follows_the_size_and_keeps_what_is_coarser(size):
    def facets(fold):
        corners = np.array([(0, 0, 0), (10, 0, 0), (10, 5, 3), (0, 5, 3 + fold)]) * size + (4e5, 6e6, 0)
        return corner_counts(recovered(surface([corners[[0, 1, 2]]], [corners[[0, 2, 3]]])))

    assert (facets(0.1), facets(0.5)) == ([4], [3, 3])
    assert recovered(roof(Primitive("x", (0, 30 * size), (0, 0.01 * size), 30))).facets == ()


def test_the_released_distance_says_when_edges_are_not_along_the_axes():
    skewed, names = [*map(sheared, ROOFS)], ["rmmd", "precision", "rmmd-exact"]
    straight, found = score(ROOFS[:3], ROOFS[3:], names), score(ROOFS[:3], skewed[3:], names)
    assert ["unfit" in found["about"][name] for name in names] == [True, True, False]
    assert "% of the samples are skew" in found["about"]["rmmd"]["unfit"]
    assert found["rmmd-exact"] == pytest.approx(straight["rmmd-exact"], rel=0.05)
    assert "references" in score(skewed[:3], ROOFS[3:], ["rmmd"])["about"]["rmmd"]["unfit"]
    assert "unfit" not in score(ROOFS[:3], ROOFS[4:] + skewed[:1], ["rmmd"])["about"]["rmmd"]


def test_a_set_in_one_pose_scores_as_it_does_turned_at_random():
    posed = [upright(one) for one in load_dataset("procedural").roofs[:170]]
    symmetries = np.random.default_rng(1).integers(8, size=160)
    at_random = [turned(one, symmetry) for one, symmetry in zip(posed[10:], symmetries, strict=True)]
    found, expected = (score(posed[:10], one, ["rmmd-exact"]) for one in (posed[10:], at_random))
    assert found["rmmd-exact"] == pytest.approx(expected["rmmd-exact"], rel=0.05)
    assert exact_rmmd(posed[:10], posed[10:]).value > 1.08 * found["rmmd-exact"], "left as it lies, it loses"
    assert found["about"]["rmmd-exact"]["revision"] == 2
