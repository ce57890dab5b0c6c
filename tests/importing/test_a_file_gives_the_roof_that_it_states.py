"""Marked surfaces, levels of detail, units and reference systems, in every format that has them."""

import json

import numpy as np
import pytest

from roofbench.data.importing import read_surfaces
from roofbench.data.importing.faces import Faces
from roofbench.data.importing.read.facets import visible_facets
from roofbench.data.shapes import read_shapes
from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs, roof_to_json, write_roofs
from roofbench.roofs.roof import Primitive, Roof
from tests.importing import houses
from tests.importing.houses import (
    ELL,
    GABLE,
    area_of,
    assert_same_surface,
    box,
    closed,
    obj,
    only,
    roof_rings,
    run_import,
    saved,
)

formats = pytest.mark.parametrize("write", [houses.marked_cityjson, houses.marked_citygml])
ROOF = roof_rings(GABLE)
_, _, *SHELL, FLOOR, OTHER_FLOOR = closed(ROOF)
ANNEX, _, *ANNEX_WALLS = box((12, -8, 0), (18, 0, 2.5))


@formats
@pytest.mark.parametrize("kind", ["RoofSurface", None])
@pytest.mark.parametrize("walls", [[], SHELL + ANNEX_WALLS])
def test_the_lowest_flat_roof_is_kept_and_counts_against_the_fit(tmp_path, write, kind, walls):
    path = saved(tmp_path / "city", write({2: {kind: [*ROOF, ANNEX], "WallSurface": walls}}))
    assert (len(only(path).facets), area_of(only(path))) == (3, pytest.approx(144))
    result = run_import(path, "--min-primitives=1", "--out", tmp_path / "out.jsonl")
    assert "too much flat roof" in result.stdout


@formats
@pytest.mark.parametrize("kind", ["RoofSurface", None])
@pytest.mark.parametrize(
    "facade",
    [
        {"WallSurface": SHELL},
        {"WallSurface": SHELL, "GroundSurface": [FLOOR, OTHER_FLOOR]},
        {None: [*SHELL, FLOOR, OTHER_FLOOR]},
        {"WallSurface": SHELL + box((2, 0, 2), (4, 0.5, 2.2))},
    ],
)
def test_a_finer_level_without_a_roof_is_passed_over(tmp_path, write, kind, facade):
    assert_same_surface(only(saved(tmp_path / "city", write({2: {kind: ROOF}, 3: facade}))), GABLE)


@formats
@pytest.mark.parametrize("kind", ["RoofSurface", None])
def test_a_finer_level_with_a_roof_is_taken(tmp_path, write, kind):
    levels = {2: {"RoofSurface": ROOF}, 3: {kind: roof_rings(ELL)}}
    assert_same_surface(only(saved(tmp_path / "city", write(levels))), ELL)


@formats
@pytest.mark.parametrize(
    ("code", "north_first"),
    [
        *((code, False) for code in houses.PLACES),
        ("EPSG:6697", True),
        ("EPSG:4979", True),
        ("EPSG:3035", True),
    ],
)
def test_every_reference_system_gives_true_metres(tmp_path, write, code, north_first):
    rings = houses.mapped(roof_rings(turn=20), code, north_first)
    assert_same_surface(only(saved(tmp_path / "city", write({2: {"RoofSurface": rings}}, code))), ELL, 0.015)


@formats
@pytest.mark.parametrize("code", ["a local grid", "EPSG:4326"])
def test_a_system_that_cannot_be_used_is_named_and_metres_are_assumed(tmp_path, capsys, write, code):
    path = saved(tmp_path / "city", write({2: {"RoofSurface": roof_rings(at=(5000, 7000, 0))}}, code))
    assert_same_surface(only(path), ELL)
    assert code in capsys.readouterr().err


@formats
def test_a_scale_for_feet_is_not_applied_twice(tmp_path, write):
    rings = houses.mapped(roof_rings(), "EPSG:2263")
    path = saved(tmp_path / "city", write({2: {"RoofSurface": rings}}, "EPSG:2263"))
    assert_same_surface(only(path, scale=0.3048), ELL)
    assert area_of(only(path, scale=0.6096)) == pytest.approx(4 * area_of(only(path)), rel=1e-4)


@pytest.mark.parametrize(
    ("comment", "unit"),
    [
        ("File units = inches", 0.0254),
        ("This file uses centimeters as units for non-parametric coordinates.", 0.01),
        ("Units: MM", 0.001),
        ("4 units in a terrace, with metal roofs", 1),
    ],
)
def test_an_obj_file_declares_its_unit_and_scale_replaces_it(tmp_path, comment, unit):
    path = saved(
        tmp_path / "a.obj", f"# Exported\n# {comment}\n" + obj([ring / unit for ring in roof_rings()])
    )
    assert_same_surface(only(path), ELL)
    assert_same_surface(only(path, scale=unit), ELL)


@pytest.mark.parametrize("unit", [0.001, 0.01, 0.0254, 100, 1000])
def test_import_refuses_an_impossible_size_with_the_likely_scale_and_scoring_takes_it(tmp_path, unit):
    path = saved(tmp_path / "a.obj", obj([ring / unit for ring in closed(ROOF)]))
    result = run_import(path, "--min-primitives=1", "--out", tmp_path / "out.jsonl")
    assert result.exit_code == 1
    assert f"--scale {unit} " in result.stdout
    assert not (tmp_path / "out.jsonl").exists()
    assert (len(only(path).facets), area_of(only(path))) == (2, pytest.approx(96 / unit**2))


def test_radians_are_refused_in_a_users_file_but_a_stored_run_opens(tmp_path):
    flat = [Roof("a", (Primitive("x", (0, 12), (0, 8), 0.64, 1.2),))]
    write_roofs(path := tmp_path / "samples.jsonl", flat)
    with pytest.raises(RoofbenchError, match="radians"):
        read_shapes(path)
    assert read_roofs(path) == flat
    (tmp_path / "run.json").touch()
    assert read_shapes(path) == flat


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_of_roofs_is_named_as_such(tmp_path, indent):
    path = saved(tmp_path / "roofs.json", json.dumps([roof_to_json(GABLE)] * 2, indent=indent))
    with pytest.raises(RoofbenchError, match="JSON array"):
        read_shapes(path)
    assert "JSON array" in run_import(path, "--out", tmp_path / "out.jsonl").stderr


def test_cityjson_is_known_whatever_key_comes_first(tmp_path):
    model = json.loads(houses.marked_cityjson({2: {"RoofSurface": ROOF}}))
    textures = {"appearance": {"vertices-texture": np.full((5000, 2), 0.123456).tolist()}}
    saved(tmp_path / "a.json", json.dumps(model))
    path = saved(tmp_path / "b.json", json.dumps(textures | model))
    assert len(list(read_surfaces(tmp_path))) == 2
    assert_same_surface(read_shapes(path)[0], GABLE)


def test_no_facet_is_lost_beside_a_longer_neighbour():
    short, long = (
        [(0, 0, 0), (0, 4.8, 0), (3, 4.8, -2), (3, 0, -2)],
        [(0, -2.3, 1), (-3, -4, 0), (-3, 4.8, 0), (0, 4.8, 1)],
    )
    for angle in np.radians(np.arange(30) / 1000):
        turn = [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
        facets, _ = visible_facets(Faces.of_rings([[np.dot(ring, turn)] for ring in (short, long)]))
        assert len(facets) == 2
