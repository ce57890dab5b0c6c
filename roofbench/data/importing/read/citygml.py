"""Buildings from CityGML 1.0 and 2.0, a city object at a time."""

import re
from collections.abc import Iterator

import numpy as np
from lxml import etree
from lxml.etree import _Element as Element

from roofbench.data.importing.building import BROKEN, NO_ROOF_SHAPE, Building, Rejected, from_z_up
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.read.archives import Member
from roofbench.errors import RoofbenchError

_POLYGONS = ("{*}Polygon", "{*}Triangle", "{*}PolygonPatch", "{*}Rectangle")
_LINK = "{http://www.w3.org/1999/xlink}href"
_GEOMETRY = re.compile(r"lod(\d)(?:Solid|MultiSurface|FootPrint|RoofEdge)")


def read_citygml(member: Member, scale: float) -> Iterator[Building | Rejected]:
    events = etree.iterparse(
        member.stream,
        events=("start", "end"),
        tag=("{*}CityModel", "{*}Building", "{*}cityObjectMember", "{*}featureMember", "{*}appearanceMember"),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
    )
    has_begun = False
    try:
        for event, element in events:
            if not has_begun:
                _refuse_entities(element, member.place)
                has_begun = True
            if event == "end" and _name(element) == "Building":
                yield _building(element, member.place, scale)
            if event == "end" and next(element.iterancestors("{*}Building"), None) is None:
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise RoofbenchError(f"{member.place}: truncated, or not valid XML ({error.msg})") from error
    if not has_begun:
        raise RoofbenchError(f"{member.place}: XML, but not CityGML: it has no CityModel")


def _refuse_entities(element: Element, place: str) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise RoofbenchError(f"{place}: declares XML entities, which are not expanded; CityGML needs none")


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _id(element: Element) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}id")), None)


def _building(element: Element, file: str, scale: float) -> Building | Rejected:
    name, place = _id(element) or f"line-{element.sourceline}", f"{file}, line {element.sourceline}"
    try:
        parts = [_geometries(part) for part in element.iter("{*}Building", "{*}BuildingPart")]
        if not any(parts):
            raise BrokenBuildingError("it has no surfaces or solids")
        # Sorting puts the highest level last and, within it, the surfaces marked as roofs.
        chosen = [one for part in parts if part and max(part)[0] >= 2 for one in part[max(part)]]
        if not chosen:
            return Rejected(name, place, NO_ROOF_SHAPE)
        rings = [_rings(polygon) for polygon in _polygons(chosen, element)]
        return Building(name, place, from_z_up(Faces.of_rings(rings), scale))
    except BrokenBuildingError as error:
        return Rejected(name, place, BROKEN, str(error))


def _geometries(part: Element) -> dict[tuple[int, bool], list[Element]]:
    """A part's own geometry, by level of detail and by whether it is marked as roof."""
    found: dict[tuple[int, bool], list[Element]] = {}
    boundaries = [one for holder in part.iterchildren("{*}boundedBy", "{*}boundary") for one in holder]
    for owner in (part, *boundaries):
        for child in owner:
            if match := _GEOMETRY.fullmatch(_name(child)):
                found.setdefault((int(match[1]), _name(owner) == "RoofSurface"), []).append(child)
    return found


def _polygons(geometries: list[Element], building: Element) -> list[Element]:
    """Follows links, since a polygon is written once and shared by the solid and its boundary surface."""
    targets: dict[str | None, Element] = {}
    polygons, seen = [], set()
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
