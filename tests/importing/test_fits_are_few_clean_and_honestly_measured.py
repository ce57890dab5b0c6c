import numpy as np
import pytest

from roofbench.data.importing import read_surfaces
from roofbench.data.importing.fit import fitting
from roofbench.data.importing.fit.fitting import Thresholds, fit
from roofbench.roofs.file import read_roofs
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.validity import is_valid
from tests.importing import houses
from tests.importing.houses import ELL, GABLE, assert_same_surface, obj, roof_rings, run_import, saved

CORNER = Roof("", (Primitive("x", (0, 18), (0, 9), 35, 35), Primitive("y", (0, 7), (0, 16), 35, 35)))


def fit_rings(tmp_path, rings, **thresholds):
    (surface,) = read_surfaces(saved(tmp_path / "a.obj", obj(rings)), up="z")
    return fit(surface, Thresholds(**thresholds))


def flat(left, right, low, high):
    return np.array([(left, low, 3), (right, low, 3), (right, high, 3), (left, high, 3)])


@pytest.mark.parametrize("seed", range(8))
def test_noise_adds_no_primitives_and_shared_sides_and_pitches_are_equal(tmp_path, seed):
    random = np.random.default_rng(seed)
    rings = [ring + random.normal(0, 0.05, ring.shape) for ring in roof_rings(CORNER, turn=23)]
    result = fit_rings(tmp_path, rings)
    first, second = result.roof.primitives
    assert result.reason == ""
    assert is_valid(result.roof)
    assert (first.x[0], first.y[0]) == (second.x[0], second.y[0])
    assert {*first.pitches, *second.pitches} == {first.pitch}
    assert first.pitch == pytest.approx(35, abs=1.5)


def test_a_block_with_one_hip_end_and_one_gable_end_takes_two():
    roof = Roof("", (Primitive("x", (0, 16), (0, 8), 40, 40), Primitive("x", (8, 16), (0, 8), 40)))
    fitted = fit(surface_of(roof), Thresholds()).roof
    assert sorted(one.shape for one in fitted.primitives) == ["gable", "hip"]
    assert_same_surface(fitted, roof)


def test_a_hidden_gable_end_lies_on_the_main_ridge():
    assert fit(surface_of(ELL), Thresholds()).roof.primitives == ELL.primitives


def test_the_measures_are_exact_areas_and_the_thresholds_decide(tmp_path):
    rings = [*roof_rings(), flat(16, 19, -4, 0)]
    share = (16 * 9 + 6 * 8) / (16 * 9 + 6 * 8 + 12)
    result = fit_rings(tmp_path, rings, iou=0.94)
    assert result.reason == ""
    assert (result.iou, result.facing) == pytest.approx((share, share), abs=1e-4)
    assert fit_rings(tmp_path, rings).reason == fitting.LOW_IOU
    assert fit_rings(tmp_path, rings, iou=0.9, facing=0.95).reason == fitting.TOO_FLAT


def test_an_off_centre_ridge_is_not_mimicked_by_steps_and_gutters(tmp_path):
    front, back = (
        [(0, 0, 3), (14, 0, 3), (14, 11, 8), (0, 11, 8)],
        [(0, 16, 3), (14, 16, 3), (14, 11, 8), (0, 11, 8)],
    )
    assert fit_rings(tmp_path, np.array([front, back]), facing=0.85).reason != ""


def test_each_rejection_has_its_reason(tmp_path):
    assert fit_rings(tmp_path, roof_rings(GABLE)).reason == fitting.TOO_SIMPLE
    assert fit_rings(tmp_path, roof_rings(GABLE), fewest=1).reason == ""
    assert fit_rings(tmp_path, roof_rings(), fewest=1, most=1).reason == fitting.LOW_IOU
    assert fit_rings(tmp_path, roof_rings(GABLE) + roof_rings(GABLE, 45)).reason == fitting.TOO_OBLIQUE
    assert (
        fit_rings(tmp_path, roof_rings(GABLE) + roof_rings(GABLE, at=(14, 9, 0))).reason == fitting.NOT_VALID
    )
    assert fit_rings(tmp_path, [ring * 1000 for ring in roof_rings()]).reason == fitting.TOO_LARGE
    assert fit_rings(tmp_path, [ring / 50 for ring in roof_rings()]).reason == fitting.TOO_SMALL
    assert fit_rings(tmp_path, roof_rings(GABLE)[:1]).reason == fitting.NO_RIDGE


def test_the_result_is_the_same_on_any_number_of_cores_and_ids_are_distinct(tmp_path):
    features = (houses.feature(f"house-{n % 68}", roof_rings(turn=n)) for n in range(70))
    city = saved(tmp_path / "city.jsonl", houses.sequence(*features))
    for jobs in (1, 2):
        assert (
            "Fitted 70 of 70" in run_import(city, "--jobs", jobs, "--out", tmp_path / f"{jobs}.jsonl").stdout
        )
    assert read_roofs(tmp_path / "1.jsonl") == read_roofs(tmp_path / "2.jsonl")
    assert len({roof.id for roof in read_roofs(tmp_path / "1.jsonl")}) == 70


def test_the_sheet_is_drawn(tmp_path):
    from matplotlib.image import imread

    run_import(
        saved(tmp_path / "$a_{.obj", obj(roof_rings())),
        "--out",
        tmp_path / "a",
        "--sheet",
        tmp_path / "a.png",
    )
    red, _, blue = imread(tmp_path / "a.png")[..., :3].T
    assert (red > blue + 0.2).sum() > 1000  # the fit
    assert (blue > red + 0.1).sum() > 1000  # its source
