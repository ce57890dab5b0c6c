import gzip
import json
import zipfile

import numpy as np
import pytest
import trimesh

from roofbench.data.export import export
from roofbench.data.importing import read_surfaces
from roofbench.data.importing.read.reading import read_buildings
from roofbench.roofs.roof import Primitive, Roof
from tests.importing import houses
from tests.importing.houses import (
    ELL,
    GABLE,
    TO_UP,
    assert_same_surface,
    closed,
    obj,
    only,
    roof_rings,
    saved,
)

FAR = (280_000, 5_657_000, 40)


@pytest.mark.parametrize("roof", [ELL, GABLE, Roof("low", (Primitive("y", (0, 9), (0, 14), 12, 12),))])
@pytest.mark.parametrize("has_walls", [False, True])
@pytest.mark.parametrize("turn", [0, 4, 31])
@pytest.mark.parametrize("up", TO_UP)
def test_any_up_axis_turn_and_winding(tmp_path, up, turn, has_walls, roof):
    rings = closed(roof_rings(roof, turn)) if has_walls else roof_rings(roof, turn)
    rings = [(ring if index % 3 else ring[::-1]) @ TO_UP[up] for index, ring in enumerate(rings)]
    assert_same_surface(only(saved(tmp_path / "a.obj", obj(rings))), roof)


def test_the_underside_of_a_thick_roof_is_hidden(tmp_path):
    rings = roof_rings()
    assert_same_surface(
        only(saved(tmp_path / "a.obj", obj(rings + [one - (0, 0, 0.2) for one in rings]))), ELL
    )


def test_a_given_up_axis_and_scale_are_obeyed(tmp_path):
    path = saved(tmp_path / "a.obj", obj([ring * 100 for ring in roof_rings()]))
    assert_same_surface(only(path, scale=0.01, up="z"), ELL)
    hanging = saved(tmp_path / "b.obj", obj([ring @ TO_UP["-z"] for ring in roof_rings(GABLE)]))
    for facet in only(hanging, up="z").facets:  # a valley, as asked
        lowest = facet.rings[0][facet.rings[0][:, 2].argmin()]
        assert lowest[1] == pytest.approx(15.75)


@pytest.mark.parametrize("suffix", ["stl", "ply", "off", "glb", "3mf"])
def test_meshes_that_trimesh_writes(tmp_path, suffix):
    export([ELL], tmp_path / "a.obj")
    trimesh.load_mesh(tmp_path / "a.obj").export(tmp_path / f"b.{suffix}")
    assert_same_surface(only(tmp_path / f"b.{suffix}"), ELL)


def test_gltf_finds_its_buffers_in_a_folder_and_in_a_zip(tmp_path):
    export([ELL], tmp_path / "a.glb")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, data in trimesh.exchange.gltf.export_gltf(trimesh.load_scene(tmp_path / "a.glb")).items():
            archive.write(saved(tmp_path / name, data), f"house/{name}")
    assert_same_surface(only(tmp_path / "model.gltf"), ELL)
    assert_same_surface(only(tmp_path / "a.zip"), ELL)


@pytest.mark.parametrize("suffix", ["off", "ply"])
def test_concave_polygons_are_not_cut_into_fans(tmp_path, suffix):
    rings = roof_rings()
    points = np.vstack(rings)
    headers = {
        "off": f"OFF\n{len(points)} {len(rings)} 0\n",
        "ply": f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n"
        + "".join(f"property double {axis}\n" for axis in "xyz")
        + f"element face {len(rings)}\nproperty list uchar int vertex_indices\nend_header\n",
    }
    rows = [*points.tolist(), *([len(face), *face] for face in houses.numbered(rings))]
    text = headers[suffix] + "".join(" ".join(map(str, row)) + "\n" for row in rows)
    assert_same_surface(only(saved(tmp_path / f"a.{suffix}", text)), ELL)


def test_overlapping_objects_are_one_house_and_neighbours_are_not(tmp_path):
    main, wing = (closed(roof_rings(Roof("", (one,)))) for one in ELL.primitives)
    text = obj(main, "main") + obj(wing, "wing") + obj(closed(roof_rings(GABLE, at=(16, 0, 0))), "next door")
    first, second = read_surfaces(saved(tmp_path / "a.obj", text))
    assert (first.id, second.id) == ("main", "next door")
    assert_same_surface(first, ELL)
    assert_same_surface(second, GABLE)


def test_an_object_for_each_face_is_one_house(tmp_path):
    text = "".join(obj([ring], f"face{number}") for number, ring in enumerate(closed(roof_rings(turn=20))))
    assert_same_surface(only(saved(tmp_path / "a.obj", text)), ELL)


def test_samples_saved_on_top_of_each_other_stay_apart(tmp_path):
    path = saved(tmp_path / "a.obj", obj(roof_rings(), "a") + obj(roof_rings(turn=3), "b"))
    assert [surface.id for surface in read_surfaces(path)] == ["a", "b"]


def test_an_unnamed_street_is_split_for_fitting_but_is_one_sample_for_scoring(tmp_path):
    path = saved(tmp_path / "street.obj", obj(roof_rings() + roof_rings(at=(40, 0, 0))))
    assert [one.id for one in read_buildings(path, split=True)] == ["street-1", "street-2"]
    assert only(path).id == "street"


def test_cityjson_joins_parts_and_takes_their_highest_level_of_detail(tmp_path):
    objects, rings = {"house": {"type": "Building", "children": ["0", "1"]}}, []
    for number, primitive in enumerate(ELL.primitives):
        shell = closed(roof_rings(Roof("", (primitive,)), 25, FAR))
        surfaces = houses.geometry(shell, 2, sum(map(len, rings)))
        solid = {**surfaces, "type": "Solid", "boundaries": [surfaces["boundaries"]]}
        rings += shell
        box = houses.geometry(houses.block(25, FAR), 1, sum(map(len, rings)))
        rings += houses.block(25, FAR)
        objects[str(number)] = {"type": "BuildingPart", "parents": ["house"], "geometry": [solid, box]}
    objects["tree"] = {"type": "SolitaryVegetationObject", "geometry": [box]}
    model = {
        "type": "CityJSON",
        "version": "1.0",
        "CityObjects": objects,
        "vertices": np.vstack(rings).tolist(),
    }
    surface = only(saved(tmp_path / "a.json", json.dumps(model, indent=1)))
    assert surface.id == "house"
    assert_same_surface(surface, ELL)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_citygml_follows_links_and_joins_parts(tmp_path, version):
    main, wing = (roof_rings(Roof("", (one,)), -40, FAR) for one in ELL.primitives)
    linked = (
        f'<b:lod2Solid><gml:CompositeSurface gml:id="s">{houses.gml_polygons(main)}</gml:CompositeSurface>'
        '</b:lod2Solid><b:boundedBy><b:RoofSurface><b:lod2MultiSurface><gml:surfaceMember xlink:href="#s"/>'
        "</b:lod2MultiSurface></b:RoofSurface></b:boundedBy>"
    )
    part = f"<b:consistsOfBuildingPart><b:BuildingPart>{houses.gml_surfaces(closed(wing))}</b:BuildingPart>"
    content = houses.gml_surfaces(houses.block(), lod=1) + linked + part + "</b:consistsOfBuildingPart>"
    assert_same_surface(only(saved(tmp_path / "a.gml", houses.citygml(content, version=version))), ELL)


@pytest.mark.parametrize("name", ["a.obj", "a.city.jsonl", "a.gml"])
def test_packed_and_resaved_files(tmp_path, name):
    texts = {
        "obj": obj(roof_rings()),
        "jsonl": houses.sequence(houses.feature("a", roof_rings())),
        "gml": houses.citygml(houses.gml_surfaces(roof_rings())),
    }
    data = ("\ufeff" + texts[name.rpartition(".")[2]].replace("\n", "\r\n\r\n")).encode()
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"tiles/{name}.gz", gzip.compress(data))
        for other in (f"__MACOSX/._{name}", "readme.txt", "metadata.xml"):
            archive.writestr(other, "<notes/>")
    for path in (saved(tmp_path / name.upper(), data), saved(tmp_path / f"{name}.gz", gzip.compress(data))):
        assert_same_surface(only(path), ELL)
    assert_same_surface(only(tmp_path / "a.zip"), ELL)
