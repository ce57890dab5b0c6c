"""Buildings from CityJSON 1.0 to 2.0, and from CityJSONSeq a line at a time."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from roofbench.data.importing.building import BROKEN, NotAModelError, Rejected
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.read.archives import MAX_WHOLE_BYTES, Member
from roofbench.data.importing.read.city import CityBuilding, city_building
from roofbench.errors import RoofbenchError

_LEVELS_ABOVE_SURFACES = {
    "MultiSurface": 0,
    "CompositeSurface": 0,
    "Solid": 1,
    "MultiSolid": 2,
    "CompositeSolid": 2,
}
_NOT_THE_HOUSE = ("installation", "furniture", "room", "storey", "unit", "constructiveelement")
_MALFORMED = (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError, RecursionError)


class _Header(NamedTuple):
    scale: Floats
    translate: Floats
    system: str


def read_cityjson(member: Member) -> Iterator[CityBuilding | Rejected]:
    lines = _lines(member)
    _, first = next(lines, (0, b""))
    try:
        model = json.loads(first)
    except (ValueError, RecursionError):  # not a line to itself, so one indented document
        model = _decoded(first + member.whole(), member.place)
    header = _header(model, member.place)
    try:
        yield from _buildings(model, header, member.place)
    except _MALFORMED as error:
        raise RoofbenchError(f"{member.place}: {_cause(error)}") from error

    for number, line in lines:
        place = f"{member.place}, line {number}"
        try:
            feature = _decoded(line, place)
        except RoofbenchError:
            if not line.endswith(b"\n"):
                raise
            yield Rejected(f"line-{number}", place, BROKEN, "not valid JSON")
            continue
        try:
            if feature["type"] == "CityJSON":  # files joined end to end each bring their own header
                header = _header(feature, place)
            yield from _buildings(feature, header, place)
        except _MALFORMED as error:
            name = feature.get("id") if isinstance(feature, dict) else None
            yield Rejected(str(name or f"line-{number}"), place, BROKEN, _cause(error))


def _lines(member: Member) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: member.stream.readline(MAX_WHOLE_BYTES), b""), start=1):
        if len(line) == MAX_WHOLE_BYTES:
            raise RoofbenchError(
                f"{member.place}, line {number}: longer than the limit of {MAX_WHOLE_BYTES // 2**20} MB; "
                "convert the file to CityJSONSeq, which is streamed"
            )
        if line.strip(b"\xef\xbb\xbf \t\r\n"):
            yield number, line


def _decoded(text: bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError as error:
        raise RoofbenchError(f"{place}: the JSON is nested too deeply") from error
    except ValueError as error:
        raise RoofbenchError(f"{place}: truncated, or not valid JSON ({error})") from error


def _header(model: Any, place: str) -> _Header:
    kind = model.get("type") if isinstance(model, dict) else None
    if kind == "CityJSONFeature":
        raise RoofbenchError(f"{place}: the CityJSONSeq header, which gives the vertices' scale, is missing")
    if isinstance(model, dict) and "primitives" in model:
        raise NotAModelError(f"{place}: is a roofs file already, and needs no import")
    if kind != "CityJSON":
        raise NotAModelError(f'{place}: JSON, but not CityJSON: it lacks "type": "CityJSON"')
    try:
        given = model.get("transform") or {"scale": [1, 1, 1], "translate": [0, 0, 0]}
        scale, translate = np.array([given["scale"], given["translate"]], dtype=float).reshape(2, 3)
        if not np.isfinite([scale, translate]).all():
            raise ValueError
    except _MALFORMED as error:
        raise RoofbenchError(f"{place}: transform must hold a scale and a translate of 3 numbers") from error
    metadata = model.get("metadata")
    system = metadata.get("referenceSystem") if isinstance(metadata, dict) else None
    return _Header(scale, translate, str(system or ""))


def _buildings(model: Any, header: _Header, place: str) -> Iterator[CityBuilding | Rejected]:
    objects = model["CityObjects"]
    if not objects:
        return
    vertices = np.array(model["vertices"], dtype=float).reshape(len(model["vertices"]), 3)
    packed = partial(Faces.of_indices, vertices * header.scale + header.translate)
    families: dict[str, list[Any]] = {}
    parents = {child: name for name, item in objects.items() for child in _names(item, "children")}
    for name, item in objects.items():
        if not isinstance(item, dict):
            yield Rejected(name, place, BROKEN, "the city object is not a JSON object")
        elif _is_house(item):
            families.setdefault(_root(name, objects, parents), []).append(item)
    for name, parts in families.items():
        try:
            yield city_building(name, place, header.system, list(map(_levels, parts)), packed)
        except (BrokenBuildingError, *_MALFORMED) as error:
            yield Rejected(name, place, BROKEN, _cause(error))


def _names(item: Any, key: str) -> list[str]:
    names = item.get(key) if isinstance(item, dict) else None
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _is_house(item: Any) -> bool:
    """Buildings and their parts, with the types that extensions derive from them."""
    kind = str(item.get("type")).lower() if isinstance(item, dict) else ""
    return "building" in kind and not kind.endswith(_NOT_THE_HOUSE)


def _root(name: str, objects: dict[str, Any], parents: dict[str, str]) -> str:
    seen = {name}
    while True:
        above = [*_names(objects[name], "parents"), parents.get(name, name)]
        parent = next((one for one in above if one not in seen and _is_house(objects.get(one))), None)
        if parent is None:
            return name
        seen.add(name := parent)


def _levels(item: Any) -> dict[float, Callable[[str | None], list[Any]]]:
    """A part of a building, as `city_building` takes it."""

    @cache
    def by_kind(lod: float) -> dict[str | None, list[Any]]:
        kinds: dict[str | None, list[Any]] = {}
        for face, kind in (found for one in solids if _lod(one) == lod for found in _surfaces(one)):
            kinds.setdefault(kind, []).append(face)
        return kinds

    def faces_of(lod: float, kind: str | None) -> list[Any]:
        wanted = [kind] if kind else [one for one in by_kind(lod) if one != "GroundSurface"]
        return [face for one in wanted for face in by_kind(lod).get(one, ())]

    solids = [one for one in item.get("geometry") or [] if one["type"] in _LEVELS_ABOVE_SURFACES]
    return {lod: partial(faces_of, lod) for lod in map(_lod, solids)}


def _lod(geometry: Any) -> float:
    return float(geometry.get("lod", 2))


def _surfaces(geometry: Any) -> Iterator[tuple[Any, str | None]]:
    semantics = geometry.get("semantics") or {}

    def walk(boundaries: Any, values: Any, depth: int) -> Iterator[tuple[Any, str | None]]:
        for item, value in zip(boundaries, values or [None] * len(boundaries), strict=True):
            if depth:
                yield from walk(item, value, depth - 1)
            else:
                yield item, None if value is None else semantics["surfaces"][value]["type"]

    return walk(geometry["boundaries"], semantics.get("values"), _LEVELS_ABOVE_SURFACES[geometry["type"]])


def _cause(error: Exception) -> str:
    if isinstance(error, BrokenBuildingError):
        return str(error)
    if isinstance(error, KeyError):
        return f"{str(error)[:80]} is missing"
    return f"the vertices, boundaries or semantics are malformed ({str(error)[:80]})"
