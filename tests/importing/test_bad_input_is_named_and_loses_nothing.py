import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roofbench.data.importing import read_surfaces
from roofbench.data.importing.read import archives
from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs, write_roofs
from tests.importing import houses
from tests.importing.houses import (
    ELL,
    GABLE,
    citygml,
    feature,
    gml_surfaces,
    obj,
    roof_rings,
    run_import,
    saved,
    sequence,
)

SEQUENCE = sequence(feature("a", roof_rings()), feature("b", roof_rings()))
DOCUMENT = json.dumps(
    feature("a", roof_rings()) | {"type": "CityJSON", "transform": houses.HEADER["transform"]}
)
GML = citygml(gml_surfaces(roof_rings()))
DEGREES = [ring * (1.4e-5, 0.9e-5, 1) + (4.48, 51.92, 0) for ring in roof_rings()]
ENTITY = '<!DOCTYPE CityModel [<!ENTITY name "expanded">]>' + GML.replace("b0", "&name;")


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


REFUSED = [
    ("a.jsonl", SEQUENCE[:-40], "line 3: truncated"),
    ("a.json", DOCUMENT[:-40], "truncated"),
    ("a.gml", GML[:-40], "truncated"),
    ("a.gml.gz", gzip.compress(GML.encode())[:-40], "truncated"),
    ("a.zip", zipped({"a.gml": GML})[:-40], "truncated"),
    ("a.obj", obj(roof_rings())[:40], "truncated"),
    ("a.glb", b"glTF\x02\0\0\0", "truncated"),
    ("a.jsonl", sequence(feature("a", DEGREES)), "degrees"),
    ("a.gml", citygml(gml_surfaces(DEGREES)), "degrees"),
    ("a.obj", obj(DEGREES), "degrees"),
    ("a.jsonl", sequence(feature("a", houses.block(), "1.2")), "LoD1"),
    ("a.gml", citygml(gml_surfaces(houses.block(), lod=1)), "LoD1"),
    ("a.gml", ENTITY, "entities"),
    ("a.jsonl", SEQUENCE.partition("\n")[2], "header"),
    ("a.json", '{"a":' * 100_000, "nested too deeply"),
    ("a.json", "", "is empty"),
    ("a.csv", "x,y,z", "is not a mesh"),
    ("a.gml", "<html/>", "not CityGML"),
    ("a.zip", zipped({"a.txt": "notes"}), "holds no buildings"),
    ("a.zip", zipped({"a.gml": GML}, zipfile.ZIP_BZIP2), "deflate"),
    (
        "a.zip",
        zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({"a.gml": GML})})})}),
        "nested deeper",
    ),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[f"{one[0]} {one[2]}" for one in REFUSED])
def test_the_file_and_the_cause_are_named_and_the_old_output_stays(tmp_path, name, content, cause):
    write_roofs(out := tmp_path / "out.jsonl", [GABLE])
    result = run_import(saved(tmp_path / name, content), "--out", out)
    assert result.exit_code == 1
    assert name in result.stderr
    assert cause in result.stderr.replace(str(tmp_path), "")
    assert read_roofs(out) == [GABLE]
    assert len(list(tmp_path.iterdir())) == 2


def test_broken_buildings_are_skipped_counted_and_named(tmp_path):
    cut, missing = feature("cut", roof_rings()), feature("missing", roof_rings())
    cut["vertices"].pop()
    del missing["CityObjects"]["missing"]["geometry"][0]["boundaries"]
    files = [
        saved(tmp_path / "a.jsonl", sequence(cut, missing) + "{oops\n" + SEQUENCE),
        saved(
            tmp_path / "b.gml",
            citygml(gml_surfaces(roof_rings()).replace(".0", "x", 1), gml_surfaces(roof_rings())),
        ),
        saved(tmp_path / "c.zip", zipped({"nan.obj": "v nan 0 0\nf 1 1 1", "ok.obj": obj(roof_rings())})),
    ]
    result = run_import(*files, "--out", tmp_path / "out.jsonl")
    assert [roof.id for roof in read_roofs(tmp_path / "out.jsonl")] == ["a", "b", "b1", "ok"]
    assert "5  broken" in result.stdout
    assert all(name in result.stderr for name in ("'cut'", "'missing'", "line 4", "'b0'", "'nan'"))


@pytest.mark.parametrize(
    ("rings", "reason"),
    [(roof_rings(GABLE), "fewer primitives"), (houses.block(), "LoD1"), (houses.block(turn=30), "LoD1")],
)
def test_a_file_in_which_nothing_fits_is_no_error_and_the_summary_says_why(tmp_path, rings, reason):
    result = run_import(saved(tmp_path / "a.obj", obj(rings)), "--out", tmp_path / "out.jsonl")
    assert result.exit_code == 0
    assert "Fitted 0 of 1" in result.stdout
    assert reason in result.stdout


@pytest.mark.parametrize("name", ["a.zip", "a.gml.gz", "a.3mf"])
def test_archives_do_not_unpack_without_bound(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "MIN_ALLOWANCE", 2**16)
    padded = GML.replace("\n", " " * 2**21)
    content = gzip.compress(padded.encode()) if name.endswith("gz") else zipped({"a.gml": padded})
    with pytest.raises(RoofbenchError, match="unpacks to more than"):
        list(read_surfaces(saved(tmp_path / name, content)))


def test_archives_write_nothing(tmp_path):
    (folder := tmp_path / "in").mkdir()
    path = saved(folder / "a.zip", zipped({"../outside.obj": obj(roof_rings())}))
    assert len(list(read_surfaces(path))) == 1
    assert set(tmp_path.rglob("*")) == {folder, path}


def test_a_model_is_never_written_over(tmp_path):
    first, second = (saved(tmp_path / name, obj(roof_rings())) for name in ("a.obj", "b.obj"))
    assert run_import("--out", first, second).exit_code == 1
    houses.assert_same_surface(next(read_surfaces(first)), ELL)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(
        [("a.jsonl", SEQUENCE), ("a.json", DOCUMENT), ("a.gml", GML), ("a.obj", obj(roof_rings()))]
    ),
    st.floats(0, 1),
    st.integers(0, 12),
    st.sampled_from(["", "-", "9999", "e99", "null", "[]", ",", " ", "\n", '"', "\0"]),
)
def test_any_small_damage_gives_roofs_or_a_message(tmp_path_factory, file, place, length, patch):
    (name, text), folder = file, tmp_path_factory.mktemp("damage")
    at = int(place * len(text))
    result = run_import(
        saved(folder / name, text[:at] + patch + text[at + length :]), "--out", folder / "out"
    )
    assert "Fitted" in result.stdout if result.exit_code == 0 else name in result.stderr
