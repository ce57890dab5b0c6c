"""These tests download the weights timm/inception_v3.tv_in1k (95 MB) once."""

import numpy as np
import pytest
import torch
from PIL import Image

from roofbench.benchmarks.baselines import fid as pytorch_fid
from roofbench.errors import RoofbenchError
from roofbench.metrics.fid import fid, frechet_distance
from roofbench.metrics.inception.backbones import TIMM, load_weights
from roofbench.metrics.inception.cpu import CpuInception
from roofbench.metrics.inception.eager import EagerInception
from roofbench.metrics.inception.features import features, load_network
from roofbench.roofs.raster import normal_image
from tests.metrics.support import REFERENCES, SAMPLES

ODD_IMAGES = [
    np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8) for size in ((400, 310), (9, 5))
]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("ROOFBENCH_CACHE", str(tmp_path / "cache"))


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_fid_equals_pytorch_fids(tmp_path):
    sets = [[normal_image(roof) for roof in roofs] for roofs in (REFERENCES[:5], SAMPLES[:6])]
    for name, images in zip("ab", sets, strict=True):
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / name / f"{number}.png")
    theirs = [pytorch_fid.features(tmp_path / name) for name in "ab"]
    # Its matrix square root takes half a minute in 2,048 dimensions, and all but these few hold nothing.
    span = np.linalg.qr(np.vstack(theirs).T)[0]
    expected = pytorch_fid.frechet_distance(*(rows @ span for rows in theirs))
    assert fid(*map(iter, sets), device="cpu") == pytest.approx(expected, rel=1e-4)
    assert error(features(sets[1]), theirs[1]) < 2e-5


def test_the_original_networks_pooling_and_any_image_size():
    weights = load_weights(TIMM) | {"fc.weight": torch.zeros(1008, 2048), "fc.bias": torch.zeros(1008)}
    pixels = (torch.from_numpy(image).permute(2, 0, 1)[None] / 255 for image in ODD_IMAGES)
    expected = np.array(
        [pytorch_fid.network(tensorflow_pools=True)(one)[0].ravel().numpy() for one in pixels]
    )
    assert error(EagerInception(weights, tensorflow_pools=True, device="cpu")(ODD_IMAGES), expected) < 2e-5
    assert error(CpuInception(weights, tensorflow_pools=True)(ODD_IMAGES), expected) < 2e-5
    assert error(features(ODD_IMAGES, device="cpu"), expected) > 1e-2, "the default pools differently"


def test_features_are_repeatable_and_independent_of_the_batch():
    network, images = load_network(TIMM, "cpu"), [normal_image(roof) for roof in SAMPLES[:5]]
    together = network(images)
    assert error(np.vstack([network(images[:1]), network(images[1:])]), together) < 1e-5
    np.testing.assert_array_equal(network(images), together)


@pytest.mark.parametrize("rows", [(300, 40), (12, 9)])
def test_the_frechet_distance_with_more_or_fewer_rows_than_columns(rows):
    rng = np.random.default_rng(0)
    one, other = (rng.normal(size=(count, 16)) @ rng.normal(size=(16, 16)) + 1 for count in rows)
    assert frechet_distance(one, other) == pytest.approx(pytorch_fid.frechet_distance(one, other), rel=1e-6)
    assert frechet_distance(one, one) == pytest.approx(0, abs=1e-9)


def test_one_image_has_no_covariance():
    with pytest.raises(RoofbenchError, match="at least 2 images"):
        frechet_distance(np.ones((1, 4)), np.ones((5, 4)))
