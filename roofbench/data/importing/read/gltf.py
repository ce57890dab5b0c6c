"""The triangles of a glTF 2.0 or GLB file: an object for each node that has a mesh."""

import base64
import json
import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import unquote

import numpy as np

from roofbench.data.importing.faces import BrokenBuildingError, Floats
from roofbench.data.importing.read.mesh import Mesh

MAX_POINTS = 10_000_000
"""Vertices and corners in all. Nodes can repeat a mesh, so the file's size sets no bound."""

_REFUSED = {"draco": "Draco compression", "meshopt": "meshopt compression", "instancing": "GPU instancing"}
_TYPES = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_gltf(data: bytes, beside: Callable[[str], bytes]) -> list[Mesh]:
    """`beside` reads a file that this one names."""
    text, binary = data, b""
    if data.startswith(b"glTF"):
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        text, binary = data[20:end], data[end + 8 :]
    document = json.loads(text)
    for extension in document.get("extensionsRequired", ()):
        if feature := next((name for word, name in _REFUSED.items() if word in extension), None):
            raise BrokenBuildingError(f"it uses {feature}, which is not read; export it again without")

    @cache
    def buffer(index: int) -> bytes:
        uri = document["buffers"][index].get("uri")
        if uri is None:
            return binary
        return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else beside(unquote(uri))

    def stored(source: dict[str, Any], kind: int, shape: tuple[int, int]) -> np.ndarray:
        view, dtype = document["bufferViews"][source["bufferView"]], np.dtype(_TYPES[kind])
        start = view.get("byteOffset", 0) + source.get("byteOffset", 0)
        strides = (view.get("byteStride") or shape[1] * dtype.itemsize, dtype.itemsize)
        return np.ndarray(shape, dtype, buffer(view["buffer"]), start, strides)

    points = 0

    def values(index: int, width: int) -> np.ndarray:
        nonlocal points
        accessor = document["accessors"][index]
        kind, shape = accessor["componentType"], (accessor["count"], width)
        if (points := points + shape[0]) > MAX_POINTS:
            raise BrokenBuildingError(f"it has more than the limit of {MAX_POINTS:,} vertices and corners")
        array = (
            stored(accessor, kind, shape).copy()
            if "bufferView" in accessor
            else np.zeros(shape, _TYPES[kind])
        )
        if sparse := accessor.get("sparse"):
            rows = stored(sparse["indices"], sparse["indices"]["componentType"], (sparse["count"], 1))
            array[rows[:, 0]] = stored(sparse["values"], kind, (sparse["count"], width))
        return np.maximum(array / np.iinfo(array.dtype).max, -1) if accessor.get("normalized") else array

    meshes = []
    for index, matrix in sorted(_placed_nodes(document), key=lambda placed: placed[0]):
        node = document["nodes"][index]
        primitives = document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []
        vertices: list[np.ndarray] = []
        triangles, first = [], 0
        for one in primitives:
            if (mode := one.get("mode", _TRIANGLES)) >= _TRIANGLES and "POSITION" in one["attributes"]:
                vertices.append(values(one["attributes"]["POSITION"], 3))
                count = len(vertices[-1])
                order = values(one["indices"], 1)[:, 0] if "indices" in one else np.arange(count)
                triangles.append(_triangles(order.astype(np.intp), mode) + first)
                first += count
        if vertices:
            placed = np.vstack(vertices).astype(float) @ matrix[:3, :3].T + matrix[:3, 3]
            meshes.append(Mesh.of_polygons(str(node.get("name", index)), placed, np.vstack(triangles)))
    return meshes


def _triangles(order: np.ndarray, mode: int) -> np.ndarray:
    if mode == _TRIANGLES:
        return order.reshape(-1, 3)
    first = order[:-2] if mode == _STRIP else np.full(len(order) - 2, order[0])
    return np.column_stack((first, order[1:-1], order[2:]))


def _placed_nodes(document: dict[str, Any]) -> Iterator[tuple[int, Floats]]:
    """Each node of the scene once, with the matrix that takes it to the world."""
    nodes = document.get("nodes", [])
    children = {child for node in nodes for child in node.get("children", ())}
    roots = [index for index in range(len(nodes)) if index not in children]
    if scenes := document.get("scenes"):
        roots = scenes[document.get("scene", 0)].get("nodes", [])
    waiting, seen = [(index, np.eye(4)) for index in roots], set()
    for index, above in waiting:
        if index not in seen:
            seen.add(index)
            yield index, (matrix := above @ _matrix(nodes[index]))
            waiting += [(child, matrix) for child in nodes[index].get("children", ())]


def _matrix(node: dict[str, Any]) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=float).reshape(4, 4).T
    matrix = np.diag([*node.get("scale", (1, 1, 1)), 1.0])
    if "rotation" in node:
        from scipy.spatial.transform import Rotation

        matrix[:3, :3] = Rotation.from_quat(node["rotation"]).as_matrix() @ matrix[:3, :3]
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix
