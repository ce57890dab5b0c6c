"""Any supported file, folder or archive, as a stream of buildings."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from roofbench.data.importing.building import Building, Rejected, degrees_error, is_in_degrees
from roofbench.data.importing.read.archives import Member, members
from roofbench.data.importing.read.citygml import read_citygml
from roofbench.data.importing.read.cityjson import read_cityjson
from roofbench.data.importing.read.mesh_files import is_mesh_suffix
from roofbench.data.importing.read.meshes import read_mesh
from roofbench.errors import RoofbenchError

_CITY_SUFFIXES = (".json", ".jsonl", ".cityjson", ".ndjson", ".gml", ".xml", ".citygml")
_FORMATS = "a mesh (OBJ, PLY, STL, OFF, GLB...), CityJSON, CityJSONSeq or CityGML"
_BUILDINGS_CHECKED_FOR_DEGREES = 8


def read_buildings(
    path: Path, scale: float | None = None, up: str | None = None, split: bool = False
) -> Iterator[Building | Rejected]:
    """`scale` is metres per unit. `up` and `split` apply to meshes: see `read_mesh`."""
    scale = 1.0 if scale is None else scale
    if not 0 < scale < float("inf"):
        raise RoofbenchError(f"the scale must be a positive number of metres per unit, not {scale}")
    is_empty = True
    for member in members(path, _is_model):
        for building in _read_member(member, member.place == str(path), scale, up, split):
            is_empty = False
            yield building
    if is_empty:
        raise RoofbenchError(f"{path}: holds no buildings; expected {_FORMATS}")


def _is_model(name: PurePosixPath) -> bool:
    return name.suffix.lower() in _CITY_SUFFIXES or is_mesh_suffix(name.suffix.lower())


def _read_member(
    member: Member, was_named: bool, scale: float, up: str | None, split: bool
) -> Iterator[Building | Rejected]:
    if member.suffix not in _CITY_SUFFIXES and is_mesh_suffix(member.suffix):
        yield from read_mesh(member, scale, up, split)
        return
    start = member.stream.peek().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not was_named and _is_metadata(member, start):
        return
    if not start.startswith((b"{", b"<")):
        raise RoofbenchError(f"{member.place}: {f'is not {_FORMATS}' if start else 'is empty'}")
    buildings = (read_cityjson if start.startswith(b"{") else read_citygml)(member, scale)
    first = list(islice(buildings, _BUILDINGS_CHECKED_FOR_DEGREES))
    in_degrees = [is_in_degrees(one.faces.points / scale) for one in first if isinstance(one, Building)]
    if 2 * sum(in_degrees) > len(in_degrees):
        raise degrees_error(member.place)
    yield from chain(first, buildings)


def _is_metadata(member: Member, start: bytes) -> bool:
    """Archives of models often hold other XML and JSON files as well."""
    is_generic = member.suffix in (".json", ".xml") and not member.name.name.lower().endswith(".city.json")
    return is_generic and not any(
        word in start for word in (b"CityJSON", b"CityObjects", b"CityModel", b'"vertices"')
    )
