"""The named objects of a mesh file, in the file's own axes and units.

trimesh cuts polygons into fans of triangles, which spill over a concave roof facet, so the three formats
that hold polygons are read as polygons here.
"""

import io
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

import numpy as np

from roofbench.data.importing.faces import BrokenBuildingError, Floats
from roofbench.data.importing.read.archives import MAX_WHOLE_BYTES, FileLimitError, Member, open_zip

MeshObject = tuple[str, Floats, Any]
"""A name, vertices, and faces as lists of rings of vertex numbers."""


@cache
def is_mesh_suffix(suffix: str) -> bool:
    if suffix in (".obj", ".off", ".ply"):
        return True
    from trimesh.exchange.load import mesh_formats

    return suffix[1:] in mesh_formats() - {"xyz"}


def read_objects(member: Member) -> list[MeshObject]:
    data = member.whole()
    if member.suffix == ".obj":
        return _obj(_rows(data))
    if member.suffix == ".off":
        return _off([words for _, words in _rows(data)])
    if data.startswith(b"PK"):
        unpacked = sum(
            one.file_size for one in open_zip(io.BytesIO(data), member.place, member.allowance).filelist
        )
        if unpacked > MAX_WHOLE_BYTES:
            raise FileLimitError(f"{member.place}: unpacks past the limit of {MAX_WHOLE_BYTES // 2**20} MB")
        member.allowance.spend(unpacked, member.place)
    try:
        return _ply(data) if member.suffix == ".ply" else _scene(data, member)
    except FileLimitError:
        raise
    except Exception as error:  # trimesh's loaders fail in every way on a damaged file
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise BrokenBuildingError(f"truncated, or not a valid {member.suffix} file ({cause})") from error


def _rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    text = data.decode("utf-8-sig", errors="replace").replace("\\\r\n", " ").replace("\\\n", " ")
    for number, line in enumerate(text.splitlines(), start=1):
        if words := line.partition("#")[0].split():
            yield number, words


def _obj(rows: Iterator[tuple[int, list[str]]]) -> list[MeshObject]:
    vertices: list[tuple[float, float, float]] = []
    objects: dict[str, list[list[list[int]]]] = {}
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
                objects.setdefault(name, []).append([[i - 1 if i >= 0 else len(vertices) + i for i in ring]])
            elif keyword == "o":
                name, has_objects = unquote(" ".join(words)), True
                name += f"-{len(objects) + 1}" if name in objects else ""
            elif keyword == "g" and not has_objects:
                name = " ".join(words)
        except ValueError as error:
            need = "a vertex needs three numbers" if keyword == "v" else "a face needs three vertex numbers"
            raise BrokenBuildingError(f"line {number} is truncated or malformed: {need}") from error
    points = np.array(vertices).reshape(-1, 3)
    return [(name, points, faces) for name, faces in objects.items()]


def _off(rows: list[list[str]]) -> list[MeshObject]:
    try:
        counts, *rows = [rows[0][1:], *rows[1:]] if len(rows[0]) > 1 else rows[1:]
        vertex_count, face_count = int(counts[0]), int(counts[1])
        vertices = np.array([row[:3] for row in rows[:vertex_count]], dtype=float).reshape(vertex_count, 3)
        listed = (rows[vertex_count + face] for face in range(face_count))
        return [("", vertices, [[[int(row[i + 1]) for i in range(int(row[0]))]] for row in listed])]
    except (IndexError, ValueError) as error:
        raise BrokenBuildingError("truncated, or not a valid .off file") from error


def _ply(data: bytes) -> list[MeshObject]:
    from trimesh.exchange.ply import load_ply

    loaded = load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    element = loaded["metadata"]["_ply_raw"].get("face", {})
    faces = loaded.get("faces", [])
    if isinstance(element.get("data"), dict):  # text, whose polygons may differ in size
        faces = next(rings for key, rings in element["data"].items() if key.startswith("vertex_ind"))
    if len(faces) < element.get("length", 0):
        raise ValueError("faces are missing")
    return [("", np.asarray(loaded["vertices"], dtype=float), [[face] for face in faces])]


class _Neighbours:
    """What trimesh asks of a resolver when it skips materials."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read

    def __getitem__(self, name: str) -> bytes:
        return self._read(unquote(name))


def _scene(data: bytes, member: Member) -> list[MeshObject]:
    import trimesh

    neighbours: Any = _Neighbours(member.beside)
    scene = trimesh.load_scene(
        io.BytesIO(data),
        member.suffix[1:],
        neighbours,
        process=False,
        merge_primitives=True,
        skip_materials=True,
    )
    objects: list[MeshObject] = []
    order = {
        name: number for number, name in enumerate(scene.geometry)
    }  # the file's; its nodes come reversed
    for node in sorted(scene.graph.nodes_geometry, key=lambda node: order[scene.graph[node][1]]):
        matrix, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            vertices = trimesh.transform_points(mesh.vertices, matrix)
            objects.append((str(node), vertices, mesh.faces[:, None].tolist()))
    return objects
