"""Buildings from CityGML 1.0 and 2.0, a city object at a time."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from lxml import etree

from roofbench.data.importing.building import BROKEN, NotAModelError, Rejected
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.read.archives import Member
from roofbench.data.importing.read.city import CityBuilding, city_building
from roofbench.errors import RoofbenchError

_POLYGONS = ("{*}Polygon", "{*}Triangle", "{*}PolygonPatch", "{*}Rectangle")
_LINK = "{http://www.w3.org/1999/xlink}href"
_GEOMETRY = re.compile(r"lod(\d)(?:Solid|MultiSurface|FootPrint|RoofEdge)")
_HOLDERS = ("{*}CityModel", "{*}cityObjectMember", "{*}featureMember", "{*}appearanceMember")
_first_system = etree.XPath("string((.//@srsName)[1])")

Element = Any
"""lxml gives its elements' class no public name."""


def read_citygml(member: Member) -> Iterator[CityBuilding | Rejected]:
    events = etree.iterparse(
        member.stream,
        events=("start", "end"),
        tag=("{*}Building", "{*}Envelope", *_HOLDERS),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
    )
    has_begun, system = False, ""
    try:
        for event, element in events:
            if not has_begun:
                _refuse_entities(element, member.place)
                has_begun = True
            if event == "start" and _name(element) == "Envelope":
                system = system or element.get("srsName", "")
            if event == "end" and _name(element) == "Building":
                yield _building(element, member.place, system)
            if event == "end" and next(element.iterancestors("{*}Building"), None) is None:
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise RoofbenchError(f"{member.place}: truncated, or not valid XML ({error.msg})") from error
    if not has_begun:
        raise NotAModelError(f"{member.place}: XML, but not CityGML: it has no CityModel")


def _refuse_entities(element: Element, place: str) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise RoofbenchError(f"{place}: declares XML entities, which are not expanded; CityGML needs none")


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _id(element: Element) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}id")), None)


def _building(element: Element, file: str, system: str) -> CityBuilding | Rejected:
    name, place = _id(element) or f"line-{element.sourceline}", f"{file}, line {element.sourceline}"

    def faces_of(kinds: dict[str, list[Element]], kind: str | None) -> list[list[Floats]]:
        wanted = kinds.get(kind, []) if kind else [one for some in kinds.values() for one in some]
        ground = set() if kind else set(_polygons(kinds.get("GroundSurface", []), element))
        return [_rings(polygon) for polygon in _polygons(wanted, element) if polygon not in ground]

    found = map(_geometries, element.iter("{*}Building", "{*}BuildingPart"))
    parts = [{lod: partial(faces_of, kinds) for lod, kinds in part.items()} for part in found]
    try:
        return city_building(name, place, str(_first_system(element)) or system, parts, Faces.of_rings)
    except BrokenBuildingError as error:
        return Rejected(name, place, BROKEN, str(error))


def _geometries(part: Element) -> dict[float, dict[str, list[Element]]]:
    """A part's own geometry, by level of detail and then by the kind of surface that holds it."""
    found: dict[float, dict[str, list[Element]]] = {}
    boundaries = [one for holder in part.iterchildren("{*}boundedBy", "{*}boundary") for one in holder]
    for owner in (part, *boundaries):
        for child in owner:
            if match := _GEOMETRY.fullmatch(_name(child)):
                found.setdefault(int(match[1]), {}).setdefault(_name(owner), []).append(child)
    return found


def _polygons(geometries: list[Element], building: Element) -> list[Element]:
    """Follows links, since a polygon is written once and shared by the solid and its boundary surface."""
    targets: dict[str | None, Element] = {}
    polygons, seen, geometries = [], set(), geometries.copy()
    while geometries:
        geometry = geometries.pop()
        if geometry in seen:
            continue
        seen.add(geometry)
        polygons += geometry.iter(*_POLYGONS)
        for link in filter(None, (one.get(_LINK) for one in geometry.iter("*"))):
            targets = targets or {_id(one): one for one in building.iter("*")}
            if (target := targets.get(link.removeprefix("#"))) is None:
                raise BrokenBuildingError(f"it links to {link[:80]!r}, which is not in the building")
            geometries.append(target)
    return list(dict.fromkeys(polygons))


def _rings(polygon: Element) -> list[Floats]:
    rings = []
    for ring in polygon.iter("{*}LinearRing", "{*}Ring"):
        lists = list(ring.iter("{*}posList", "{*}pos", "{*}coordinates"))
        if any(one.get("srsDimension", "3") != "3" for one in lists):
            raise BrokenBuildingError("its coordinates have no heights")
        try:
            numbers = " ".join(one.text or "" for one in lists).replace(",", " ").split()
            points = np.array(numbers, dtype=float).reshape(-1, 3)
        except ValueError as error:
            raise BrokenBuildingError("a ring is not a list of numbers in threes") from error
        is_closed = len(points) > 1 and (points[0] == points[-1]).all()
        rings.append(points[:-1] if is_closed else points)
    return rings
