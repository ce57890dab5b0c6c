import json
import struct
from dataclasses import replace
from unittest import mock
from urllib.parse import unquote

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.shapes import read_shapes
from roofbench.metrics.exact import exact_distance
from roofbench.roofs.file import write_roofs
from tests.geometry import houses
from tests.geometry.houses import gable, roof

# On import, cjio makes every json.dumps in the process round to six decimals.
with mock.patch.dict(vars(json.encoder)):
    from cjio import cityjson


SUFFIXES = [".obj", ".glb", ".city.json"]
SHAPES = [houses.L_SHAPE, houses.COURTYARD, houses.TURRET, houses.STAGGERED, houses.CROSS]
APART = roof(gable("x", (0, 8), (0, 4)), gable("x", (0, 8), (6, 10)))
IDS = [
    "a",
    "a",
    "a-2",
    "",
    "x\nv 1 2 3",
    "<b>#1 50%\\",
    "=1+1",
    "屋根",
    "usemtl a",
    "usemtl",
    "mtllib",
    "world",
]


def run(folder, roofs, name, *options):
    write_roofs(folder / "roofs.jsonl", roofs)
    return CliRunner().invoke(
        main, ["export", str(folder / "roofs.jsonl"), "--out", str(folder / name), *options]
    )


def exported(folder, roofs, suffix, *options):
    result = run(folder, roofs, f"houses{suffix}", *options)
    assert result.exit_code == 0, result.output
    return folder / f"houses{suffix}"


def fanned(geometry, points):
    """Fans about each face's middle keep its edges and its signed volume, holes and all."""
    faces = geometry["boundaries"][0] if geometry["type"] == "Solid" else geometry["boundaries"]
    triangles = [
        (points[face[0]].mean(axis=0), points[ring[n - 1]], points[ring[n]])
        for face in faces
        for ring in face
        for n in range(len(ring))
    ]
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles))


def read_back(path):
    """One mesh for each object, as trimesh or cjio reads it."""
    if path.suffix == ".json":
        with path.open() as file:
            model = cityjson.reader(file)
        model.decompress()
        points = np.array(model.j["vertices"])
        meshes = [fanned(building["geometry"][0], points) for building in model.j["CityObjects"].values()]
    else:
        meshes = trimesh.load_scene(path, split_objects=True, merge_primitives=True).dump()
    return [trimesh.Trimesh(mesh.vertices, mesh.faces) for mesh in meshes]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_house_is_a_closed_volume_on_its_own_plot(tmp_path, suffix):
    meshes = read_back(exported(tmp_path, [*SHAPES, houses.CORNER_TO_CORNER, APART], suffix))
    assert [mesh.is_volume for mesh in meshes] == [True] * 7
    assert pytest.approx(336 * 3.5) in [mesh.volume for mesh in meshes]  # the courtyard
    low, high = np.array([mesh.bounds for mesh in meshes]).transpose(1, 0, 2)
    assert ((low[:, None] <= high) & (low <= high[:, None])).all(axis=2).sum() == len(meshes)


@pytest.mark.parametrize(
    ("suffix", "bounds"),
    [
        (".obj", [[1, 0, 2], [17, 6, 10]]),
        (".glb", [[1, 0, 2], [17, 6, 10]]),
        (".city.json", [[1, -10, 0], [17, -2, 6]]),
    ],
)
def test_each_format_has_its_own_up_axis_and_no_mirroring(tmp_path, suffix, bounds):
    for mesh in read_back(
        exported(tmp_path, [roof(gable("x", (1, 17), (2, 10)))] * 2, suffix, "--keep-positions")
    ):
        assert mesh.bounds == pytest.approx(np.array(bounds))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_our_own_reader_finds_the_same_facets(tmp_path, suffix):
    shapes = [replace(shape, id=f"r{number}") for number, shape in enumerate(SHAPES)]
    surfaces = {surface.id: surface for surface in read_shapes(exported(tmp_path, shapes, suffix))}
    assert [exact_distance(shape, surfaces[shape.id]) for shape in shapes] == pytest.approx([0] * 5, abs=1e-4)


def gltf_of(path):
    data = path.read_bytes()
    assert struct.unpack_from("<I", data, 8) == (len(data),)
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def test_surfaces_are_labelled_roof_wall_and_ground(tmp_path):
    obj, glb, city = (exported(tmp_path, [houses.GABLE], suffix) for suffix in SUFFIXES)
    assert [line for line in obj.read_text().splitlines() if line[0] == "g"] == [
        "g roof",
        "g wall",
        "g ground",
    ]
    areas = {mesh.visual.material.name: mesh.area for mesh in trimesh.load_scene(glb).dump()}
    assert areas == pytest.approx({"roof": 128 * 2**0.5, "wall": 128, "ground": 128})
    semantics = json.loads(city.read_text())["CityObjects"]["r"]["geometry"][0]["semantics"]
    kinds = [semantics["surfaces"][value]["type"] for value in semantics["values"][0]]
    assert kinds == ["RoofSurface"] * 2 + ["WallSurface"] * 6 + ["GroundSurface"]


def test_hostile_and_repeated_ids_stay_text_and_lose_nothing(tmp_path):
    paths = [
        exported(tmp_path, [replace(houses.GABLE, id=name) for name in IDS], suffix) for suffix in SUFFIXES
    ]
    for path in paths:
        assert [mesh.volume for mesh in read_back(path)] == pytest.approx([512] * len(IDS)), path
    obj, glb, city = paths
    assert b"mtllib" not in obj.read_bytes()
    names = ["a", "a-2-2", "a-2", "roof-4", *IDS[4:]]
    assert [unquote(line[2:]) for line in obj.read_text("utf-8").splitlines() if line[0] == "o"] == names
    assert [(node["name"], node["extras"]["id"]) for node in gltf_of(glb)["nodes"]] == [
        *zip(names, IDS, strict=True)
    ]
    buildings = json.loads(city.read_text())["CityObjects"]
    assert [(name, one["attributes"]["id"]) for name, one in buildings.items()] == [
        *zip(names, IDS, strict=True)
    ]


@pytest.mark.parametrize(
    ("shape", "name", "cause"),
    [
        (houses.GABLE, "houses.stl", "end the name in .obj, .glb or .city.json"),
        (houses.GABLE, "roofs.jsonl", "is an input"),
        (roof(gable("x", (0, 16), (0, 1e-6))), "houses.obj", "roof 1 ('r') is too thin"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, shape, name, cause):
    result = run(tmp_path, [shape], name)
    assert result.exit_code == 1
    assert cause in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["roofs.jsonl"]
