from pathlib import Path

import numpy as np
import pytest

from roofbench.roofs.file import read_roofs
from roofbench.roofs.node_images import BACKGROUND, decode, decode_box, encode, on_canvas, turned_image
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned

GOLDEN = Path(__file__).parents[1] / "golden"
ROOFS = read_roofs(GOLDEN / "reference.jsonl")
IMAGES = np.load(GOLDEN / "node_images.npz")["image"]


def test_images_match_the_released_code():
    np.testing.assert_allclose(np.concatenate([encode(roof) for roof in ROOFS]), IMAGES, atol=1e-6)


def test_decoding_is_unbiased():
    outward_errors = []
    for image, true in zip(IMAGES, (p for roof in ROOFS for p in on_canvas(roof).primitives), strict=True):
        decoded = decode(image)
        assert (decoded.shape, decoded.ridge) == (true.shape, true.ridge)
        assert decoded.pitches == pytest.approx(true.pitches, abs=0.1)
        assert decode_box(1 - image[BACKGROUND]) == (decoded.x, decoded.y)
        outward_errors.append(np.subtract(decoded.sides, true.sides) * [-1, 1, -1, 1])
    assert np.abs(outward_errors).max() <= 0.26
    assert abs(np.mean(outward_errors)) < 0.05


@pytest.mark.parametrize("end_pitch", [55, 28, 5])
def test_unequal_and_steepened_pitches_come_back(end_pitch):
    primitive = Primitive("y", (0, 7.3), (0, 14.1), 35, end_pitch)
    decoded = decode(encode(Roof("", (primitive,)))[0])
    assert sorted(decoded.raw_pitches) == pytest.approx(sorted(primitive.pitches), abs=0.1)


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_turning_the_image_is_turning_the_roof(symmetry):
    for roof in ROOFS:
        np.testing.assert_allclose(
            turned_image(encode(roof), symmetry), encode(turned(roof, symmetry)), atol=1e-6
        )


def test_a_roof_too_large_is_scaled_to_fit():
    decoded = decode(encode(Roof("", (Primitive("x", (0, 90), (0, 30), 40),)))[0])
    assert decoded.length == pytest.approx(31.5, abs=0.51)
    assert decoded.pitch == pytest.approx(40, abs=0.1)


def test_specks_are_not_part_of_the_primitive():
    empty = np.zeros((4, 32, 32), np.float32)
    empty[BACKGROUND] = 1
    assert decode(empty) is None
    speckled = IMAGES[0].copy()
    speckled[:, :2, :2] = np.array([0, 1, 0, 0.2])[:, None, None]
    assert decode(speckled) == decode(IMAGES[0])
