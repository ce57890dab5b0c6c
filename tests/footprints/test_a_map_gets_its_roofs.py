import json

import numpy as np
import pyproj
import pytest
import trimesh
from click.testing import CliRunner

from roofbench.cli import main

BOX = [(0, 0), (12, 0), (12, 8), (0, 8), (0, 0)]
YARD = [[(0, 0), (30, 0), (30, 24), (0, 24), (0, 0)], [(8, 8), (22, 8), (22, 16), (8, 16), (8, 8)]]
RD = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::28992"}}


def feature(*rings, id=None, kind="Polygon", **properties):
    geometry = {"type": kind, "coordinates": list(rings)}
    return {"type": "Feature", "id": id, "properties": properties, "geometry": geometry}


def shifted(ring, x, y):
    return [(x + a, y + b) for a, b in ring]


def degrees(ring, longitude, latitude):
    local = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")
    return [local(x, y, inverse=True) for x, y in ring]


@pytest.fixture
def roof(tmp_path):
    def call(features, *options, out="town.city.json", crs="local", fails=False):
        text = features if isinstance(features, str) else json.dumps({"features": features, "crs": crs})
        (tmp_path / "map.geojson").write_text(text, encoding="utf-8")
        words = ["roof", str(tmp_path / "map.geojson"), "--out", str(tmp_path / out), *map(str, options)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == fails, result.output
        is_city = out.endswith("json") and not fails
        return json.loads((tmp_path / out).read_text()) if is_city else tmp_path / out, result.stderr

    return call


def points(city, name):
    (geometry,) = city["CityObjects"][name]["geometry"]
    faces = geometry["boundaries"][0] if geometry["type"] == "Solid" else geometry["boundaries"]
    used = sorted({vertex for face in faces for ring in face for vertex in ring})
    return np.array(city["vertices"])[used] * city["transform"]["scale"] + city["transform"]["translate"]


def facets(city, name):
    surfaces = city["CityObjects"][name]["geometry"][0]["semantics"]["surfaces"]
    return [one for one in surfaces if one["type"] == "RoofSurface"]


@pytest.mark.parametrize(("place", "zone"), [((4.48, 51.92), 32631), ((-70.6, -33.4), 32719)])
def test_degrees_give_houses_in_their_utm_zone_with_true_azimuths(roof, place, zone):
    ring = degrees(BOX, *place)
    city, _ = roof([feature(ring, id="way/7", name="Rathaus")], "--method", "gable-rule", crs=None)
    assert city["metadata"]["referenceSystem"].endswith(f"/EPSG/0/{zone}")
    assert city["CityObjects"]["way/7"]["attributes"] == {"id": "way/7", "name": "Rathaus"}
    ground = (own := points(city, "way/7"))[own[:, 2] == 0, :2]
    for corner in ring:
        there = pyproj.Transformer.from_crs("OGC:CRS84", zone, always_xy=True).transform(*corner)
        assert np.hypot(*(ground - there).T).min() < 1e-3
    assert sorted(round(one["azimuth"]) % 360 for one in facets(city, "way/7")) == [0, 180]
    for one in facets(city, "way/7"):
        assert (one["tilt"], one["area"]) == pytest.approx((35, 48 / np.cos(np.radians(35))), abs=0.01)


def test_azimuths_face_downhill(roof):
    city, _ = roof([feature([(0, 0), (10, 0), (0, 10)], id="a")], "--method", "skeleton")
    assert sorted(one["azimuth"] for one in facets(city, "a")) == [45, 180, 270]


def test_a_declared_grid_is_kept_and_its_north_corrected(roof):
    city, _ = roof([feature(shifted(BOX, 20000, 380000), id="a")], "--method", "gable-rule", crs=RD)
    assert city["metadata"]["referenceSystem"].endswith("/28992")
    assert points(city, "a").min(axis=0) == pytest.approx((20000, 380000, 0))
    convergence = pyproj.Proj("EPSG:28992").get_factors(3.447, 51.393).meridian_convergence
    assert min(one["azimuth"] for one in facets(city, "a")) == pytest.approx(180 + convergence, abs=0.05)


def test_a_map_of_the_world_stays_in_degrees(roof):
    city, _ = roof([feature(degrees(BOX, 4, 52)), feature(degrees(BOX, 151, -34))], crs=None)
    assert city["metadata"]["referenceSystem"].endswith("CRS84")
    assert points(city, "feature-2").min(axis=0) == pytest.approx((151, -34, 0))


def test_winding_repeats_colinear_points_and_heights_of_corners_change_nothing(roof):
    untidy = [(0, 0, 5), (0, 8, 5), (0, 8, 5), (6, 8, 5), (12, 8, 5), (12, 0, 5), (3, 0, 5), (0, 0, 5)]
    city, _ = roof([feature(BOX, id="a"), feature(untidy, id="b")], "--method", "skeleton")
    a, b = (np.array(sorted(points(city, name).round(3).tolist())) for name in "ab")
    assert a == pytest.approx(b)


@pytest.mark.parametrize(
    ("properties", "top"),
    [
        ({"height": 11}, 11),
        ({"Height": "9,5 m"}, 9.5),
        ({"height": "30'6\""}, 9.2964),
        ({"height": 3}, 3),
        ({"building:levels": "3"}, 9 + 2.8),
        ({"other_tags": '"building"=>"yes","building:levels"=>"2"'}, 6 + 2.8),
        ({"height": "tall"}, 3 + 2.8),
    ],
)
def test_height_and_levels_are_used(roof, properties, top):
    city, said = roof([feature(BOX, id="a", **properties)], "--method", "skeleton")
    assert points(city, "a")[:, 2].max() == pytest.approx(top, abs=0.01)
    assert ("is ignored" in said) == (properties == {"height": "tall"})


@pytest.mark.parametrize("out", ["town.glb", "town.obj"])
def test_meshes_are_watertight_with_courtyards_and_several_pieces(roof, out):
    touching = [YARD[0], [(0, 12), (10, 8), (10, 16), (0, 12)]]
    pieces = feature([shifted(BOX, 50, 0)], [shifted(BOX, 70, 0)], kind="MultiPolygon", use="barn")
    path, _ = roof([feature(*YARD), pieces, feature(*(shifted(ring, 0, 40) for ring in touching))], out=out)
    mesh = trimesh.load(path, force="mesh")
    mesh.merge_vertices(merge_tex=True, merge_norm=True)
    assert mesh.is_volume
    assert mesh.bounds[:, [0, 2]] == pytest.approx(np.array([[0, -64], [82, 0]]), abs=0.01)
    assert b'"use":"barn"' in path.read_bytes()
    assert b'"azimuth"' in path.read_bytes()


def test_bad_footprints_are_named_and_the_rest_go_on(roof):
    bad = {
        "it is not a valid polygon (self-intersection)": feature([(0, 0), (9, 7), (9, 0), (0, 7), (0, 0)]),
        "its geometry is a Point, not a Polygon or MultiPolygon": feature(1, 2, kind="Point"),
        "it covers less than 0.5 m²": feature([(0, 0), (5, 0), (9, 0), (0, 0)]),
        "a ring must be three or more positions": feature([(0, 0), (5, None), (9, 4), (0, 0)]),
        "it has no geometry": {"geometry": None},
        "it is not a GeoJSON feature": 7,
    }
    city, said = roof([*bad.values(), feature(BOX, id=5), feature(BOX, id=5)])
    assert list(city["CityObjects"]) == ["5", "5-8"]
    for number, cause in enumerate(bad, start=1):
        assert f"feature {number} ('feature-{number}'): {cause}" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"features": [', "line 1, column 15: not valid JSON"),
        ("[1, 2]", "is JSON but not GeoJSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"features": []}', "holds no features"),
        (json.dumps(feature(shifted(BOX, 92000, 437000))), "is --crs needed?"),
        (json.dumps(feature(BOX)), "if it is in metres, give --crs"),
    ],
    ids=range(6),
)
def test_a_useless_file_leaves_the_old_output(roof, tmp_path, text, cause):
    (tmp_path / "town.city.json").write_text("old")
    path, said = roof(text, fails=True)
    assert cause in said
    assert path.read_text() == "old"


def test_a_sequence_of_features_with_a_bom_and_several_answers_and_a_sheet(roof, tmp_path):
    text = "\ufeff" + "".join(f"\x1e{json.dumps(feature(BOX, id=name))}\r\n" for name in "ab")
    city, _ = roof(text, "--crs", "local", "-n", 2, "--sheet", tmp_path / "town.png")
    answers = {name: one["attributes"]["answer"] for name, one in city["CityObjects"].items()}
    assert answers == {"a": 1, "a~2": 2, "b": 1, "b~2": 2}
    assert facets(city, "a") != facets(city, "a~2")
    assert (tmp_path / "town.png").stat().st_size > 10_000


def test_several_processes_write_the_same_file(roof):
    features = [feature(np.multiply(BOX, (1 + number / 100, 1)).tolist()) for number in range(270)]
    assert roof(features, "--jobs", 2, "--method", "skeleton") == roof(
        features, "--jobs", 1, "--method", "skeleton"
    )
