"""What CityGML and CityJSON share: the choice of a building's roof, and the way to true metres."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from roofbench.data.importing.building import (
    BROKEN,
    NO_ROOF_SHAPE,
    Building,
    Rejected,
    check_count,
    degrees_error,
    is_in_degrees,
    note,
)
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.read.ground import find_roof
from roofbench.data.reference_systems import Frame, ReferenceSystem, reference_system
from roofbench.errors import RoofbenchError

_WITNESSES = 8
"""So many buildings show how a file's coordinates are meant."""


class Level(NamedTuple):
    """One level of detail: the faces that are marked as roof or, if none is, all but the marked ground."""

    faces: Faces
    is_marked: bool


class CityBuilding(NamedTuple):
    """In the file's coordinates. Each part lists its levels from the highest down to the first marked one."""

    id: str
    place: str
    parts: list[list[Level]]
    base: Floats
    """The points of its marked ground or, if there is none, of its marked walls."""
    system: str


def city_building[Face](
    name: str,
    place: str,
    system: str,
    parts: Sequence[Mapping[float, Callable[[str | None], list[Face]]]],
    packed: Callable[[list[Face]], Faces],
) -> CityBuilding | Rejected:
    """Each part gives, by level of detail, its faces of a kind of surface; for None, all but its ground."""
    if not any(parts):
        raise BrokenBuildingError("it has no surfaces or solids")
    if max(lod for part in parts for lod in part) < 2:
        return Rejected(name, place, NO_ROOF_SHAPE)
    found, base = [], [np.empty((0, 3))]
    for part in parts:
        levels = []
        for faces_of in (part[lod] for lod in sorted(part, reverse=True) if lod >= 2):
            with suppress(BrokenBuildingError):  # a fault there leaves the roof whole
                base.append(packed(faces_of("GroundSurface") or faces_of("WallSurface")).points)
            if roof := faces_of("RoofSurface"):
                levels.append(Level(packed(roof), True))
                break
            if unmarked := faces_of(None):
                levels.append(Level(packed(unmarked), False))
        found += [levels] if levels else []
    if not found:
        raise BrokenBuildingError("it has no faces but its ground")
    return CityBuilding(name, place, found, np.vstack(base), system)


class _Meaning(NamedTuple):
    system: ReferenceSystem | None = None
    north_first: bool = False


def in_metres(
    read: Iterator[CityBuilding | Rejected], place: str, scale: float | None
) -> Iterator[Building | Rejected]:
    first = list(islice(read, _WITNESSES))
    meanings: dict[str, _Meaning] = {}
    for one in chain(first, read):
        if isinstance(one, Rejected):
            yield one
            continue
        if one.system not in meanings:
            alike = [
                other for other in first if isinstance(other, CityBuilding) and other.system == one.system
            ]
            meanings[one.system] = _meaning(one.system, alike or [one], place, scale)
        try:
            yield _building(one, meanings[one.system], scale or 1.0)
        except RoofbenchError as error:
            yield Rejected(one.id, one.place, BROKEN, str(error))


def _meaning(name: str, witnesses: list[CityBuilding], place: str, scale: float | None) -> _Meaning:
    faces = [one.parts[0][-1].faces for one in witnesses]
    try:
        meaning = _declared(reference_system(name), faces) if name else _Meaning()
    except RoofbenchError as error:
        meaning = _Meaning()
        if scale is None:
            note(f"{place}: {error}. Its units are taken as metres; if they are not, give --scale")
    system = meaning.system
    if system is None or system.is_projected:
        whole = (np.vstack((some.points, one.base)) for some, one in zip(faces, witnesses, strict=True))
        if 2 * sum(map(is_in_degrees, whole)) > len(faces):
            raise degrees_error(place)
    is_overruled = (
        system and system.is_projected and scale and not math.isclose(scale, system.unit, rel_tol=1e-3)
    )
    return _Meaning() if is_overruled else meaning


def _declared(system: ReferenceSystem, faces: list[Faces]) -> _Meaning:
    """Files differ on whether north comes first, whatever their system says.

    Mostly only one order lies in the system's region. Otherwise the winding tells: both standards list a
    roof's corners anticlockwise as seen from above, and exchanging the axes reverses that.
    """
    orders = [order for order in (False, True) if system.covers(faces[0].points[0], order)]
    if not orders and not system.is_projected:
        raise RoofbenchError(f"its coordinates do not lie in {system.code}")
    if len(orders) == 2 and system.lists_north_first:
        volumes = np.concatenate([_signed_volumes(some) for some in faces])
        return _Meaning(system, bool(volumes.sum() <= 0.5 * np.abs(volumes).sum()))
    return _Meaning(system, orders == [True] and (system.is_geographic or system.lists_north_first))


def _signed_volumes(faces: Faces) -> Floats:
    return faces.signed_normals()[:, 2] * (faces.centres[:, 2] - faces.points[:, 2].min() + 0.01)


def _building(read: CityBuilding, meaning: _Meaning, scale: float) -> Building:
    system, origin = meaning.system, read.parts[0][0].faces.points[0]
    frame = system.frame_at(origin, meaning.north_first) if system else Frame(origin, np.eye(3) * scale)

    def local(faces: Faces) -> Faces:
        """A map's y runs north and a roof's runs down the page, so that both look alike from above."""
        return faces.moved(frame.to_metres(faces.points) * (1, -1, 1))

    check_count(sum(len(levels[0].faces) for levels in read.parts))
    roofs, grounds = [], frame.to_metres(read.base)[:, 2].tolist()
    for levels in read.parts:
        found = []
        for faces, is_marked in ((local(level.faces), level.is_marked) for level in levels):
            with suppress(BrokenBuildingError):  # this level has no roof
                is_roof, ground = (np.ones(len(faces), dtype=bool), None) if is_marked else find_roof(faces)
                found.append(faces.only(is_roof))
                grounds += [] if ground is None else [ground]
        # The sills and steps of a detailed facade are not the roof that a lower level has.
        areas = [faces.normals[:, 2].sum() for faces in found] if len(found) > 1 else [0] * len(found)
        roofs += [faces for faces, area in zip(found, areas, strict=True) if area >= 0.4 * max(areas)][:1]
    if not roofs:
        raise BrokenBuildingError("it has only walls and ground, at every level of detail")
    return Building(
        read.id,
        read.place,
        Faces.joined(roofs),
        frame if system else Frame(origin * scale, np.eye(3)),
        min(grounds, default=None),
        None if system else scale,
        system.code if system else "",
        meaning.north_first,
    )
