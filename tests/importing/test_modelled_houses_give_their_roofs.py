"""Houses as modelling programs save them: with doors, lawns and thick roofs, quantised, or dense."""

import base64
import json
import struct
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.importing import read_surfaces, surface_of_mesh
from roofbench.data.importing.read.reading import read_buildings
from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs, write_roofs
from tests.importing import houses
from tests.importing.houses import (
    ELL,
    GABLE,
    TO_UP,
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

ROOF = roof_rings(GABLE)
HOUSE = closed(ROOF)
FITTINGS = [box((x, -0.05, 1), (x + 1, 0.05, 2.2)) for x in (1, 3, 8, 10)] + [box((5, 0, 0), (6, 0.1, 2))]
LAWN = np.array([(-6, -14, 0), (18, -14, 0), (18, 6, 0), (-6, 6, 0)], dtype=float)
SCENES = {
    "door and windows": [HOUSE, *FITTINGS],
    "slab": [box((-6, -14, -0.2), (18, 6, 0)), HOUSE],
    "lawn": [[LAWN], HOUSE],
    "park": [[LAWN * 10], HOUSE, *FITTINGS],
    "hillside": [[LAWN + LAWN[:, :1] * (0, 0, 0.1)], HOUSE],
    "basement": [[LAWN], HOUSE, box((0, -8, -2.5), (12, 0, 0))],
    "path and step": [HOUSE, box((5, 0, 0), (7, 9, 0.05)), box((4, 0, 0), (8, 1, 0.4))],
    "no floor": [[LAWN], HOUSE[:-2]],
    "no walls": [[LAWN], ROOF],
    "a roof over its body": [[ring - (0, 0, 0.2) for ring in HOUSE], ROOF, *FITTINGS],
    "a board for each slope": [*([ring, ring - (0, 0, 0.2)] for ring in ROOF), HOUSE[2:], *FITTINGS],
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("has_objects", [False, True])
def test_only_the_roof_is_roof(tmp_path, scene, up, has_objects):
    objects = ([ring @ TO_UP[up] for ring in rings] for rings in SCENES[scene])
    text = "".join(obj(rings, has_objects and f"part{number}") for number, rings in enumerate(objects))
    assert_same_surface(only(saved(tmp_path / "a.obj", text)), GABLE)


@pytest.mark.parametrize("size", [0.05, 100])
def test_a_lawn_is_no_roof_in_any_unit(tmp_path, size):
    text = obj([ring * size for rings in SCENES["slab"] + FITTINGS for ring in rings])
    assert area_of(only(saved(tmp_path / "a.obj", text))) == pytest.approx(96 * size**2)


@pytest.mark.parametrize(
    ("rings", "area"),
    [
        ([*HOUSE, *box((12, -8, 0), (18, 0, 2.5)), LAWN * 2], 144),
        (box((0, 0, 0), (9, 9, 30)) + box((9, 0, 0), (12, 9, 2.5)), 108),
        (box((0, 0, 0), (30, 30, 4)) + box((9, 9, 4), (18, 18, 30)), 900),
        ([*box((0, -8, 0), (12, 0, 3)), LAWN], 96),
        ([LAWN, *box((0, 0, 0), (1, 1, 2))], 480),
        ([*ROOF, box((12, -8, 0), (18, 0, 0.2))[0]], 144),
    ],
    ids=[
        "annex",
        "annex of a tower",
        "podium",
        "flat house",
        "chimney on a flat roof",
        "annex with no walls",
    ],
)
def test_flat_roofs_stay(tmp_path, rings, area):
    assert area_of(only(saved(tmp_path / "a.obj", obj(rings)), up="z")) == pytest.approx(area)


@pytest.mark.parametrize("has_objects", [False, True])
def test_a_lawn_does_not_tie_houses_together(tmp_path, has_objects):
    parts = {"lawn": [LAWN * 4], "a": HOUSE, "b": closed(roof_rings(ELL, at=(20, 0, 0)))}
    text = "".join(obj(rings, has_objects and name) for name, rings in parts.items())
    run_import(saved(tmp_path / "a.obj", text), "--min-primitives=1", "--out", tmp_path / "out.jsonl")
    for roof, expected in zip(read_roofs(tmp_path / "out.jsonl"), (GABLE, ELL), strict=True):
        assert_same_surface(roof, expected)


def gltf(points, corners, kind=5126, mode=4, node=None, **more):
    data = np.array(corners, "<u4").tobytes() + points.tobytes()
    position = {"bufferView": 1, "componentType": kind, "count": len(points), "normalized": kind != 5126}
    document = {
        "nodes": [{"children": [1], **(node or {})}, {"mesh": 0, "translation": [1, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 1}, "indices": 0, "mode": mode}]}],
        "accessors": [{"bufferView": 0, "componentType": 5125, "count": len(corners)}, position],
        "bufferViews": [
            {"buffer": 0},
            {"buffer": 0, "byteOffset": 4 * len(corners), "byteStride": points.strides[0]},
        ],
        "buffers": [{"uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}],
    }
    return json.dumps(document | more)


CORNERS = np.array([(0, 0, 0), (12, 0, 0), (0, 3.3564, 4), (12, 3.3564, 4), (0, 0, 8), (12, 0, 8)])
TRIANGLES = [0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]


@pytest.mark.parametrize(("kind", "dtype"), [(5123, "<u2"), (5122, "<i2")])
@pytest.mark.parametrize(("mode", "corners"), [(4, TRIANGLES), (5, range(6))])
def test_quantised_gltf(tmp_path, kind, dtype, mode, corners):
    points = np.rint(np.pad(CORNERS, ((0, 0), (0, 1))) / 12 * np.iinfo(dtype).max).astype(dtype)
    node = {"scale": [12] * 3, "rotation": [0, np.sin(0.1), 0, np.cos(0.1)]}
    assert_same_surface(only(saved(tmp_path / "a.gltf", gltf(points, corners, kind, mode, node))), GABLE)


def test_gltf_is_y_up_whatever_its_shape_suggests(tmp_path):
    valley = only(saved(tmp_path / "a.gltf", gltf((CORNERS * (1, -1, 1)).astype("<f4"), TRIANGLES)))
    assert [ring[ring[:, 2].argmin(), 1] for (ring,) in (one.rings for one in valley.facets)] == [15.75] * 2


@pytest.mark.parametrize(("extension", "name"), [("KHR_draco_mesh", "Draco"), ("EXT_meshopt", "meshopt")])
def test_compression_is_named(tmp_path, extension, name):
    text = gltf(CORNERS.astype("<f4"), TRIANGLES, extensionsRequired=[f"{extension}_compression"])
    with pytest.raises(RoofbenchError, match=f"uses {name} compression"):
        only(saved(tmp_path / "a.gltf", text))


@pytest.mark.parametrize(("order", "name"), [("<", "little"), (">", "big")])
def test_binary_ply_with_polygons_of_mixed_sizes(tmp_path, order, name):
    rings = roof_rings()
    header = (
        f"ply\nformat binary_{name}_endian 1.0\nelement vertex {len(np.vstack(rings))}\n"
        + "".join(f"property double {axis}\n" for axis in "xyz")
        + f"element face {len(rings)}\nproperty list uchar int vertex_indices\nproperty uchar red\n"
        + "end_header\n"
    )
    faces = (struct.pack(f"{order}B{len(face)}iB", len(face), *face, 7) for face in houses.numbered(rings))
    data = header.encode() + np.vstack(rings).astype(f"{order}f8").tobytes() + b"".join(faces)
    assert_same_surface(only(saved(tmp_path / "a.ply", data)), ELL)
    with pytest.raises(RoofbenchError, match="truncated"):
        only(saved(tmp_path / "a.ply", data[:-3]))


def test_a_mesh_in_memory():
    assert_same_surface(surface_of_mesh("a", CORNERS, np.reshape(TRIANGLES, (-1, 3)), up="y"), GABLE)
    with pytest.raises(RoofbenchError, match="'a': a face names a vertex beyond"):
        surface_of_mesh("a", CORNERS, [[0, 1, 6]])


def test_score_takes_up_and_scale(tmp_path):
    write_roofs(truth := tmp_path / "truth.jsonl", [GABLE])
    path = saved(tmp_path / "a.obj", obj([ring * 100 @ TO_UP["x"] for ring in ROOF]))

    def rmmd(samples, *options):
        arguments = ["score", str(truth), str(samples), "--metrics=rmmd", "--json", *options]
        return json.loads(CliRunner().invoke(main, arguments).stdout)["rmmd"]

    assert rmmd(path, "--up=x", "--scale=0.01") == pytest.approx(rmmd(truth), abs=0.01)
    assert rmmd(path, "--up=-x", "--scale=0.01") > rmmd(truth) + 1


def dense_gable(cells, decimals=6):
    x, y = np.mgrid[0 : 12 : (cells + 1) * 1j, 0 : 8 : (cells + 1) * 1j].reshape(2, -1)
    points = np.column_stack(
        (0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y, (4 - abs(y - 4)) * np.tan(np.radians(40)))
    )
    first = 1 + (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    faces = np.vstack([first[:, None] + corner for corner in ((0, cells + 1, 1), (1, cells + 1, cells + 2))])
    vertices = (f"v {x} {y} {z}\n" for x, y, z in points.round(decimals).tolist())
    return "".join([*vertices, *(f"f {a} {b} {c}\n" for a, b, c in faces.tolist())])


@pytest.mark.parametrize("decimals", [3, 6])
def test_a_dense_mesh_gives_whole_facets(tmp_path, decimals):
    assert_same_surface(only(saved(tmp_path / "a.obj", dense_gable(60, decimals))), GABLE)


def test_memory_follows_the_faces(tmp_path):
    def peak(cells):
        path = saved(tmp_path / "a.obj", dense_gable(cells))
        tracemalloc.start()
        assert len(list(read_buildings(path, split=True))) == len(list(read_surfaces(path))) == 1
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(20)  # imports
    assert peak(60) < 5 * peak(30)


@pytest.mark.parametrize("split", [False, True])
def test_too_many_faces_are_refused_before_any_geometry(tmp_path, monkeypatch, split):
    monkeypatch.setattr("roofbench.data.importing.read.meshes.find_up", None)
    (rejected,) = read_buildings(saved(tmp_path / "a.obj", dense_gable(224)), split=split)
    assert "100,352 faces; the limit for one building is 100,000" in rejected.detail
