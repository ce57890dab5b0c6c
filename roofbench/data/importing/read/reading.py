"""Any supported file, folder or archive, as a stream of buildings."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from roofbench.data.authors import holds_authors_houses, house_id, read_authors
from roofbench.data.importing.building import NOT_READ, Building, NotAModelError, Rejected
from roofbench.data.importing.read.archives import FileLimitError, Member, members
from roofbench.data.importing.read.city import in_metres
from roofbench.data.importing.read.citygml import read_citygml
from roofbench.data.importing.read.cityjson import read_cityjson
from roofbench.data.importing.read.mesh_files import MESH_SUFFIXES
from roofbench.data.importing.read.meshes import read_mesh
from roofbench.errors import RoofbenchError
from roofbench.roofs.roof import Roof

_CITY_SUFFIXES = (".json", ".jsonl", ".cityjson", ".cityjsonl", ".ndjson", ".gml", ".xml", ".citygml")
_CITY_WORDS = (b"CityJSON", b"CityObjects", b"CityModel", b'"vertices"')
_FORMATS = "a mesh (OBJ, PLY, STL, OFF, GLB...), CityJSON, CityJSONSeq or CityGML"


def read_buildings(
    path: Path, scale: float | None = None, up: str | None = None, split: bool = False
) -> Iterator[Building | Roof | Rejected]:
    """`scale`, in metres per unit, replaces a declared unit. For `up` and `split`, see `read_mesh`.

    The authors' houses come as roofs. A file that is not read comes as rejected, with the reason NOT_READ.
    """
    if scale is not None and not 0 < scale < float("inf"):
        raise RoofbenchError(f"--scale must be a number of metres per unit above 0, not {scale:g}")
    unread: list[Rejected] = []
    has_authors = holds_authors_houses(path)

    def pass_over(place: str, why: str) -> None:
        if not (has_authors and house_id(str(Path(place).absolute()))):
            unread.append(Rejected("", place, NOT_READ, why))

    if has_authors:
        yield from read_authors(path)
    is_empty = not has_authors
    for member in members(path, _is_model, pass_over):
        if has_authors:
            pass_over(member.place, "it lies among the authors' houses; name it by itself to read it")
            continue
        try:
            for building in _read_member(member, member.place == str(path), scale, up, split):
                is_empty = False
                yield building
        except NotAModelError as error:
            if member.place == str(path):
                raise
            pass_over(member.place, str(error).removeprefix(member.place).lstrip(":, "))
    if is_empty:
        raise RoofbenchError(
            "\n".join([f"{path}: holds no buildings; expected {_FORMATS}", *map(str, unread)])
        )
    yield from unread


def _is_model(name: PurePosixPath) -> bool:
    return name.suffix.lower() in _CITY_SUFFIXES + MESH_SUFFIXES


def _read_member(
    member: Member, was_named: bool, scale: float | None, up: str | None, split: bool
) -> Iterator[Building | Rejected]:
    if member.suffix in MESH_SUFFIXES:
        yield from _quietly(read_mesh(member, scale, up, split))
        return
    start = member.stream.peek().replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    # Archives of models often hold other XML and JSON files as well, not all of them well formed.
    is_generic = member.suffix in (".json", ".xml") and not member.name.name.lower().endswith(".city.json")
    may_be_other = not was_named and is_generic and not any(word in start for word in _CITY_WORDS)
    count = 0
    try:
        if start.startswith(b"[") and b'"primitives"' in start:
            raise NotAModelError(f"{member.place}: is a JSON array of roofs, which need no import")
        if not start.startswith((b"{", b"<")):
            raise RoofbenchError(f"{member.place}: {f'is not {_FORMATS}' if start else 'is empty'}")
        read = (read_cityjson if start.startswith(b"{") else read_citygml)(member)
        for building in _quietly(in_metres(read, member.place, scale)):
            count += 1
            yield building
    except RoofbenchError as error:
        if count or not may_be_other or isinstance(error, FileLimitError):
            raise
        raise NotAModelError(str(error)) from error
    if not count:
        raise NotAModelError(f"{member.place}: holds no buildings")


def _quietly(buildings: Iterator[Building | Rejected]) -> Iterator[Building | Rejected]:
    """Overflow in a damaged file is reported by the check of the coordinates, not by NumPy."""
    return iter(np.errstate(all="ignore")(lambda: next(buildings, None)), None)
