"""The named objects of a mesh file, in the file's own axes and units.

trimesh cuts polygons into fans of triangles, which spill over a concave roof facet, and it reads quantised
glTF at the wrong size. So OBJ, OFF, PLY and glTF have readers here, and trimesh reads the rest.
"""

import io
import logging
import re
from collections.abc import Iterator
from urllib.parse import unquote

import numpy as np

from roofbench.data.importing.faces import BrokenBuildingError
from roofbench.data.importing.read.archives import MAX_WHOLE_BYTES, FileLimitError, Member, open_zip
from roofbench.data.importing.read.gltf import read_gltf
from roofbench.data.importing.read.mesh import Mesh, MeshFile
from roofbench.data.importing.read.ply import read_ply

MESH_SUFFIXES = (".obj", ".off", ".ply", ".glb", ".gltf", ".stl", ".stl_ascii", ".3mf", ".3dxml", ".xaml")

_METRES_PER = {"millimet": 0.001, "mm": 0.001, "centimet": 0.01, "cm": 0.01, "decimet": 0.1, "met": 1.0}
_METRES_PER |= {"kilomet": 1000.0, "inch": 0.0254, "feet": 0.3048, "foot": 0.3048, "yard": 0.9144}
_UNIT = rf"({'|'.join(_METRES_PER)})(?:ers?|res?|es|s)?\b"
# As SketchUp and most others write it, and as Maya does.
_DECLARED_UNIT = re.compile(rf"^#.*?(?:\bunits?\W+(?:are |in )*{_UNIT}|\buses {_UNIT} as units)", re.M)

logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_mesh_file(member: Member) -> MeshFile:
    data = member.whole()
    if member.suffix == ".obj":
        header = data[: 2**12].decode("utf-8-sig", errors="replace").lower()
        unit = _DECLARED_UNIT.search(header)
        up = "y" if header.startswith("# roofbench: metres, y up") else None
        return MeshFile(_obj(_rows(data)), _METRES_PER[unit[1] or unit[2]] if unit else 1.0, up)
    if data.startswith(b"PK"):
        unpacked = sum(
            one.file_size for one in open_zip(io.BytesIO(data), member.place, member.allowance).filelist
        )
        if unpacked > MAX_WHOLE_BYTES:
            raise FileLimitError(f"{member.place}: unpacks past the limit of {MAX_WHOLE_BYTES // 2**20} MB")
        member.allowance.spend(unpacked, member.place)
    try:
        if member.suffix in (".glb", ".gltf"):
            return MeshFile(read_gltf(data, member.beside), up="y")
        if member.suffix == ".off":
            return MeshFile([_off([words for _, words in _rows(data)])])
        return MeshFile([read_ply(data)] if member.suffix == ".ply" else _scene(data, member.suffix))
    except (FileLimitError, BrokenBuildingError):
        raise
    except Exception as error:  # loaders, and trimesh's above all, fail in every way on a damaged file
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise BrokenBuildingError(f"truncated, or not a valid {member.suffix} file ({cause})") from error


def _rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    text = data.decode("utf-8-sig", errors="replace").replace("\\\r\n", " ").replace("\\\n", " ")
    for number, line in enumerate(text.splitlines(), start=1):
        if words := line.partition("#")[0].split():
            yield number, words


def _obj(rows: Iterator[tuple[int, list[str]]]) -> list[Mesh]:
    vertices: list[tuple[float, float, float]] = []
    objects: dict[str, tuple[list[int], list[int]]] = {}
    name, has_objects = "", False
    for number, (keyword, *words) in rows:
        keyword = keyword.lower()
        try:
            if keyword == "v":
                x, y, z = map(float, words[:3])
                vertices.append((x, y, z))
            elif keyword == "f":
                ring = [int(word.partition("/")[0]) for word in words]
                if len(ring) < 3:
                    raise ValueError
                corners, sizes = objects.setdefault(name, ([], []))
                corners += [i - 1 if i >= 0 else len(vertices) + i for i in ring]
                sizes.append(len(ring))
            elif keyword == "o":
                name, has_objects = unquote(" ".join(words)), True
                name += f"-{len(objects) + 1}" if name in objects else ""
            elif keyword == "g" and not has_objects:
                name = " ".join(words)
        except ValueError as error:
            need = "a vertex needs three numbers" if keyword == "v" else "a face needs three vertex numbers"
            raise BrokenBuildingError(f"line {number} is truncated or malformed: {need}") from error
    points = np.array(vertices).reshape(-1, 3)
    return [Mesh(name, points, *faces) for name, faces in objects.items()]


def _off(rows: list[list[str]]) -> Mesh:
    counts, *rows = [rows[0][1:], *rows[1:]] if len(rows[0]) > 1 else rows[1:]
    vertex_count, face_count = int(counts[0]), int(counts[1])
    vertices = np.array([row[:3] for row in rows[:vertex_count]], dtype=float).reshape(vertex_count, 3)
    listed = (rows[vertex_count + face] for face in range(face_count))
    return Mesh.of_polygons("", vertices, [[int(row[i + 1]) for i in range(int(row[0]))] for row in listed])


def _scene(data: bytes, suffix: str) -> list[Mesh]:
    import trimesh

    scene = trimesh.load_scene(io.BytesIO(data), suffix[1:], process=False, skip_materials=True)
    order = {name: number for number, name in enumerate(scene.geometry)}  # nodes come reversed
    meshes = []
    for node in sorted(scene.graph.nodes_geometry, key=lambda node: order[scene.graph[node][1]]):
        matrix, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            vertices = trimesh.transform_points(mesh.vertices, matrix)
            meshes.append(Mesh.of_polygons(str(node), vertices, mesh.faces))
    return meshes
