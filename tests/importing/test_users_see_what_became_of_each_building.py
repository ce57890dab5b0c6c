import csv
import json
import zipfile

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.importing import read_surfaces
from roofbench.data.importing.fit.fitting import WRONG_HEIGHTS
from roofbench.data.importing.tally import Tally
from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs, roof_to_json, roofs_digest, write_roofs
from roofbench.roofs.roof import Primitive, Roof
from tests.importing import houses
from tests.importing.houses import ELL, GABLE, closed, feature, obj, roof_rings, run_import, saved, sequence


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("is_zipped", [False, True])
def test_every_file_is_read_or_named_with_the_reason(tmp_path, capsys, is_zipped):
    others = {
        "notes.txt": ("", "not a format"),
        "house.fbx": ("", "not a format"),
        ".old.obj": (obj(roof_rings()), "hidden"),
        "metadata.xml": ("<notes/>", "not CityGML"),
        "index.json": ("{oops", "not valid JSON"),
        "trees.city.jsonl": (sequence(), "no buildings"),
    }
    (path := tmp_path / "tiles").mkdir()
    with zipfile.ZipFile(tmp_path / "tiles.zip", "w") as archive:
        for name, (text, _) in {"a.obj": (obj(roof_rings()), ""), **others}.items():
            archive.write(saved(path / name, text), name)
    path = tmp_path / "tiles.zip" if is_zipped else path
    assert len(list(read_surfaces(path))) == 1
    lines = capsys.readouterr().err.splitlines()
    result = run_import(path, "--out", tmp_path / "out.jsonl")
    assert "Fitted 1 of 1" in result.stdout
    table = {row["file"]: row for row in rows_of(tmp_path / "out.buildings.csv")}
    for name, (_, reason) in others.items():
        assert any(f"{name}: " in line and reason in line for line in lines)
        assert name in result.stderr
        assert reason in table[f"{path}/{name}"]["reason"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 1e308])
def test_degenerate_faces_raise_no_warning(tmp_path, size):
    slivers = [np.zeros((3, 3)), np.array([(0, 0, 3), (1, 0, 3), (size, 0, 3)])]
    path = saved(tmp_path / "a.obj", obj(roof_rings() + slivers))
    result = run_import(path, "--scale=2", "--out", tmp_path / "out.jsonl")
    assert "Fitted 1 of 1" in result.stdout if size == 1 else "not a finite number" in result.stderr


CITY = sequence(
    feature("=ell", roof_rings(turn=30, at=(500, 700, 10))),
    feature("gable", roof_rings(GABLE)),
    feature("block", houses.block()),
    feature("coarse", houses.block(), "1"),
)


def test_the_table_has_every_building_with_its_figures(tmp_path):
    run_import(saved(tmp_path / "a.jsonl", CITY), "--out", tmp_path / "b", "--table", tmp_path / "t.csv")
    ell, gable, block, coarse = rows = rows_of(tmp_path / "t.csv")
    assert [row["id"] for row in rows] == ["'=ell", "gable", "block", "coarse"]
    assert [row["outcome"] for row in rows] == ["fitted", "rejected", "rejected", "rejected"]
    figures = [float(ell[key]) for key in ("area", "primitives", "iou", "height_error", "z", "rotation")]
    assert figures == pytest.approx([192, 2, 1, 0, 13, 30], abs=0.02)
    assert (gable["primitives"], gable["long_side"], gable["x"], gable["y"]) == ("1", "12.0", "6.0", "-4.0")
    assert "flat" in block["reason"] and "LoD1" in coarse["reason"]


def test_the_sheet_draws_rejected_roofs_by_reason(tmp_path):
    from roofbench.data.importing.fit.fitting import Thresholds
    from roofbench.data.importing.pipeline import fitted_roofs
    from roofbench.data.importing.read.reading import read_buildings
    from roofbench.report.figures.imports import import_sheet

    list(fitted_roofs(read_buildings(saved(tmp_path / "a.jsonl", CITY)), Thresholds(), tally := Tally(), 1))
    (axes,) = import_sheet(tally).axes
    words = " ".join(text.get_text() for text in axes.texts)
    assert len(axes.collections) == 5  # two sources with their fits, and the flat block
    assert all(word in words for word in ("gable", "block", "wholly flat", "needs fewer"))


def test_a_wing_that_stands_higher_than_its_fit_is_rejected(tmp_path):
    wing = Roof("", (Primitive("y", (12, 16), (0, 8), 40),))
    path = saved(tmp_path / "a.obj", obj(roof_rings(GABLE) + roof_rings(wing, at=(0, 0, 4))))
    assert WRONG_HEIGHTS in run_import(path, "--up=z", "--out", tmp_path / "out.jsonl").stdout
    run_import(path, "--up=z", "--max-height-error=inf", "--out", tmp_path / "out.jsonl")
    (row,) = rows_of(tmp_path / "out.buildings.csv")
    assert row["outcome"] == "fitted"
    assert float(row["height_error"]) == pytest.approx(4 * (0.25 * 0.75) ** 0.5, abs=0.001)


def test_an_import_with_no_fit_keeps_the_roofs_and_their_table(tmp_path):
    run_import(saved(tmp_path / "a.obj", obj(roof_rings())), "--out", out := tmp_path / "out.jsonl")
    before = out.read_bytes(), (tmp_path / "out.buildings.csv").read_bytes()
    result = run_import(saved(tmp_path / "b.obj", obj(houses.block())), "--out", out)
    assert result.exit_code == 1
    assert "wholly flat" in result.stdout and "left as it was" in result.stderr
    assert (out.read_bytes(), (tmp_path / "out.buildings.csv").read_bytes()) == before


def exported(roofs, out):
    return CliRunner().invoke(main, ["export", str(roofs), "--keep-positions", "--out", str(out)])


def imported_city(tmp_path, code, north_first=False):
    """And the points of its roofs and its ground. The walls are 3 m high."""
    files, points = [], []
    for turn, at in ((25, (0, 0, 40)), (-70, (300, -200, 55))):
        rings = closed(roof_rings(ELL, turn, at))
        rings, count = houses.mapped(rings, code, north_first) if code else rings, len(roof_rings())
        marked = {"RoofSurface": rings[:count], "GroundSurface": rings[-count:]}
        files.append(saved(tmp_path / f"{turn}.gml", houses.marked_citygml({2: marked}, code)))
        points += rings[:count] + rings[-count:]
    assert "Fitted 2 of 2" in run_import(*files, "--out", tmp_path / "city.jsonl").stdout
    return tmp_path / "city.jsonl", np.vstack(points)


@pytest.mark.parametrize(
    ("code", "north_first"), [("", False), *((code, code == "EPSG:6697") for code in houses.PLACES)]
)
def test_export_puts_a_city_back_where_it_stood(tmp_path, code, north_first):
    roofs, points = imported_city(tmp_path, code, north_first)
    assert exported(roofs, tmp_path / "back.city.json").exit_code == 0
    model = json.loads((tmp_path / "back.city.json").read_text())
    assert model.get("metadata", {}).get("referenceSystem", "").endswith(code[5:])
    vertices = np.array(model["vertices"]) * model["transform"]["scale"] + model["transform"]["translate"]
    metres = (1e5, 1e5, 1) if code in ("EPSG:6697", "EPSG:4979") else 1
    assert np.linalg.norm((vertices[:, None] - points) * metres, axis=2).min(axis=1).max() < 0.01


@pytest.mark.parametrize("code", ["", "EPSG:2263", "EPSG:6697", "EPSG:4978"])
def test_a_mesh_keeps_the_houses_true_distance(tmp_path, code):
    (tmp_path / "local").mkdir()
    spans = []
    for folder, system in ((tmp_path, code), (tmp_path / "local", "")):
        exported(imported_city(folder, system)[0], folder / "back.obj")
        points = trimesh.load_mesh(folder / "back.obj").vertices
        spans.append(np.linalg.norm(points - points[0], axis=1).max())
    assert spans[0] == pytest.approx(spans[1], abs=0.05)


def test_placement_changes_no_digest_and_mixed_systems_are_refused(tmp_path):
    roofs = read_roofs(imported_city(tmp_path, "EPSG:25832")[0])
    assert [roof.placement.eaves_height for roof in roofs] == pytest.approx([3, 3], abs=0.002)
    assert roofs_digest(roofs) == roofs_digest(Roof("", roof.primitives) for roof in roofs)
    write_roofs(tmp_path / "mixed.jsonl", [*roofs, GABLE])
    assert "EPSG:25832, none" in exported(tmp_path / "mixed.jsonl", tmp_path / "a.city.json").stderr


def test_a_faulty_placement_is_named_and_one_of_another_form_is_the_users_own(tmp_path):
    def read(placement):
        return read_roofs(
            saved(tmp_path / "a.jsonl", json.dumps(roof_to_json(GABLE) | {"placement": placement}))
        )

    assert read("corner plot")[0].placement is read({"position": 3, "street": "High"})[0].placement is None
    for faulty in ({"position": [1, 2]}, {"position": [1, 2, 3], "rotation": "north"}):
        with pytest.raises(RoofbenchError, match="line 1: the placement's"):
            read(faulty)
