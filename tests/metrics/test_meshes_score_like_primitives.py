from dataclasses import replace

import numpy as np
import pytest

from roofbench.data.export import export
from roofbench.data.shapes import read_shapes
from roofbench.metrics.scores import score
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.raster import normal_image
from tests.metrics.support import REFERENCES, SAMPLES, rough_roofs

METRICS = ["rmmd", "rmmd-exact", "precision", "novelty", "validity"]
ROOFS = [replace(roof, id=str(number)) for number, roof in enumerate([*REFERENCES[:3], *SAMPLES[:27]])]


def scores(shapes):
    return score(shapes[:3], shapes[3:], METRICS, train=shapes[20:])


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".city.json"])
def test_an_exported_roof_scores_the_same(tmp_path, suffix):
    export(ROOFS, path := tmp_path / f"roofs{suffix}")
    meshes = sorted(read_shapes(path), key=lambda mesh: int(mesh.id))
    expected, found = scores(ROOFS), scores(meshes)
    for name in ("rmmd", "rmmd-exact", "precision", "novelty", "novelty-held-out"):
        assert found[name] == pytest.approx(expected[name], abs=1e-4), name
    assert found["validity"] is found["near-copies"] is None, "a mesh has no primitives"
    np.testing.assert_array_equal(
        [*map(normal_image, meshes)], [*map(normal_image, ROOFS)], "so FID is equal"
    )


def test_pixels_on_hips_valleys_and_steps_go_to_the_same_facet():
    roofs = rough_roofs(150, seed=3)
    differing = sum(
        (normal_image(roof) != normal_image(surface_of(roof))).any(axis=2).sum() for roof in roofs
    )
    assert differing <= 1, "of 600,000 pixels, one may lie within rounding of an edge without being on it"
