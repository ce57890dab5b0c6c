"""The writers behind `export`. All frames are right-handed: CityJSON has Z up, and OBJ and glTF have Y up."""

import itertools
import json
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.data.reference_systems import ReferenceSystem
from roofbench.roofs.mesh import KINDS, Kind, Solid

DECIMALS = 6
_POINTS_AT_ONCE = 2**16
_LINEAR_RGBA = {"roof": (0.52, 0.13, 0.07, 1), "wall": (0.85, 0.8, 0.7, 1), "ground": (0.3, 0.3, 0.3, 1)}
_UNSAFE_IN_OBJ = re.compile(r"[^\w.:/+@=,()\[\]-]|m(?=tllib)")  # trimesh acts on "mtllib" anywhere
_FLOAT32, _UINT32, _VERTEX_BUFFER, _INDEX_BUFFER = 5126, 5125, 34962, 34963


class House(NamedTuple):
    name: str
    solid: Solid
    z_up: NDArray[np.float64]
    """The solid's vertices with y negated and the ground at 0. That mirrors, so every ring is reversed."""
    attributes: Mapping[str, Any] = {}
    facets: Sequence[Mapping[str, Any]] = ()
    """Attributes for each of the solid's roof faces in turn, or none."""

    @property
    def extras(self) -> dict[str, Any]:
        """What a mesh's format has no place of its own for."""
        return {key: one for key, one in (("properties", self.attributes), ("facets", self.facets)) if one}

    @property
    def y_up(self) -> NDArray[np.float64]:
        return self.z_up[:, [0, 2, 1]] * (1, 1, -1)

    def triangles(self) -> Iterator[tuple[Kind, NDArray[np.intp]]]:
        triangles, faces = self.solid.triangles()
        kinds = np.array([face.kind for face in self.solid.faces])[faces]
        return ((kind, triangles[kinds == kind, ::-1]) for kind in KINDS)


def write_obj(houses: Iterable[House], file: BinaryIO) -> None:
    """Triangles, as OBJ has no holes and many readers cut a concave polygon wrongly."""
    file.write(b"# roofbench: metres, Y up\n")
    first = 1
    for house in houses:
        lines = [f"o {_percent_encoded(house.name)}"]
        if house.name != house.solid.id:
            lines.append(f"# id {_percent_encoded(house.solid.id)}")
        for key, value in house.extras.items():
            lines.append(f"# {key} " + _compact(value).decode().replace("mtllib", r"\u006dtllib"))
        lines += [
            f"v {x:z.{DECIMALS}f} {y:z.{DECIMALS}f} {z:z.{DECIMALS}f}" for x, y, z in house.y_up.tolist()
        ]
        for kind, triangles in house.triangles():
            lines += [f"g {kind}", *(f"f {a} {b} {c}" for a, b, c in (triangles + first).tolist())]
        file.write("\n".join([*lines, ""]).encode())
        first += len(house.z_up)


def _percent_encoded(name: str) -> str:
    return _UNSAFE_IN_OBJ.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), name)


def write_glb(houses: Iterable[House], file: BinaryIO) -> None:
    """A node and a mesh for each house, with a primitive for each material, which trimesh cannot write."""
    data = bytearray()
    nodes, meshes, views, accessors = [], [], [], []

    def stored(array: np.ndarray, target: int, **accessor: Any) -> int:
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes, "target": target})
        accessors.append({"bufferView": len(views) - 1, "count": len(array), **accessor})
        data.extend(array.tobytes())
        return len(accessors) - 1

    for index, house in enumerate(houses):
        # Positions have 32 bits, so they are kept small and the node carries the place.
        place = np.rint(house.y_up.mean(axis=0)) * (1, 0, 1)
        points = (house.y_up - place).round(DECIMALS).astype("<f4")
        extent = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        position = stored(points, _VERTEX_BUFFER, componentType=_FLOAT32, type="VEC3", **extent)
        primitives = [
            {
                "attributes": {"POSITION": position},
                "indices": stored(
                    some.ravel().astype("<u4"), _INDEX_BUFFER, componentType=_UINT32, type="SCALAR"
                ),
                "material": KINDS.index(kind),
            }
            for kind, some in house.triangles()
        ]
        meshes.append({"name": house.name, "primitives": primitives})
        extras = {"id": house.solid.id, **house.extras}
        nodes.append({"name": house.name, "mesh": index, "translation": place.tolist(), "extras": extras})
    document = {
        "asset": {"version": "2.0", "generator": "roofbench"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "meshes": meshes,
        "materials": [
            {
                "name": kind,
                "pbrMetallicRoughness": {"baseColorFactor": _LINEAR_RGBA[kind], "metallicFactor": 0},
            }
            for kind in KINDS
        ],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    }
    text = _compact(document)
    text += b" " * (-len(text) % 4)
    file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON") + text)
    file.write(struct.pack("<I4s", len(data), b"BIN\0") + data)


def write_cityjson(houses: Iterable[House], file: BinaryIO, system: ReferenceSystem | None = None) -> None:
    """With a `system`, each house's `z_up` is in its coordinates. Only their points are held in memory."""
    head = {
        "type": "CityJSON",
        "version": "2.0",
        **({"metadata": {"referenceSystem": system.url}} if system else {}),
    }
    file.write(_compact(head)[:-1] + b',"CityObjects":{')
    points: list[NDArray[np.float64]] = []
    first = 0
    for house in houses:
        building = {
            "type": "Building",
            "attributes": {"id": house.solid.id, **house.attributes},
            "geometry": [_city_geometry(house, first)],
        }
        file.write(b"," * bool(points) + _compact({house.name: building})[1:-1])
        points.append(house.z_up)
        first += len(house.z_up)
    every = np.concatenate(points)
    origin = np.floor(every.min(axis=0))
    decimals = np.array([DECIMALS + 5 * bool(system and system.is_geographic)] * 2 + [DECIMALS])
    transform = {"scale": (1 / 10**decimals).tolist(), "translate": origin.tolist()}
    file.write(b'},"transform":' + _compact(transform) + b',"vertices":[')
    for start in range(0, len(every), _POINTS_AT_ONCE):
        some = np.rint((every[start : start + _POINTS_AT_ONCE] - origin) * 10**decimals).astype(np.int64)
        file.write(b"," * bool(start) + _compact(some.tolist())[1:-1])
    file.write(b"]}\n")


def _city_geometry(house: House, first: int) -> dict[str, Any]:
    faces, own = house.solid.faces, itertools.count(len(KINDS))
    surfaces = [[[first + vertex for vertex in ring[::-1]] for ring in face.rings] for face in faces]
    kinds = [next(own) if house.facets and face.kind == "roof" else KINDS.index(face.kind) for face in faces]
    meanings = [{"type": f"{kind.title()}Surface"} for kind in KINDS]
    meanings += [{"type": "RoofSurface", **facet} for facet in house.facets]
    # A Solid is one piece, and a Building may not be a MultiSolid.
    is_one_piece = kinds.count(KINDS.index("ground")) == 1
    if house.facets:  # no face is left that is a roof and no more
        meanings, kinds = meanings[1:], [kind - 1 for kind in kinds]
    return {
        "type": "Solid" if is_one_piece else "MultiSurface",
        "lod": "2",
        "boundaries": [surfaces] if is_one_piece else surfaces,
        "semantics": {"surfaces": meanings, "values": [kinds] if is_one_piece else kinds},
    }


def _compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
