"""Buildings from a mesh file: stood upright, and with the objects of one house put together."""

from collections.abc import Iterator

import numpy as np

from roofbench.data.importing.building import (
    BROKEN,
    MAX_FACES,
    Building,
    Rejected,
    check_count,
    degrees_error,
    is_in_degrees,
)
from roofbench.data.importing.faces import BrokenBuildingError, Faces
from roofbench.data.importing.read.archives import Member
from roofbench.data.importing.read.ground import find_roof
from roofbench.data.importing.read.mesh_files import read_mesh_file
from roofbench.data.importing.read.touching import LOW, houses_of, joined_at_corners, pieces_of
from roofbench.data.importing.read.up_axis import find_up, upright
from roofbench.data.reference_systems import Frame

_SITE = 1.2
"""What is not roof, and has over so many times the plan of the roofs, is their lawn or slab."""


def read_mesh(
    member: Member, scale: float | None, up: str | None, split: bool
) -> Iterator[Building | Rejected]:
    """With `split`, a file of one object is taken for a street, in which what stands apart is a building."""
    stem, place = member.name.stem, member.place
    try:
        file = read_mesh_file(member)
        if not file.meshes:
            raise BrokenBuildingError("it has no faces: it is empty, truncated or a point cloud")
    except BrokenBuildingError as error:
        yield Rejected(stem, place, BROKEN, str(error))
        return
    names, parts, voters = [], [], []
    for name, vertices, corners, sizes in file.meshes:
        try:
            part = Faces.of_corners(vertices, corners, sizes)
            is_street = len(part) > MAX_FACES and split and len(file.meshes) == 1
            solids = part.grouped(joined_at_corners(part)) if is_street else [part]
            check_count(max(map(len, solids)))
        except BrokenBuildingError as error:
            yield Rejected(name or stem, place, BROKEN, str(error))
        else:
            names.append(name or stem)
            parts.append(part)
            voters += solids
    if not parts:
        return
    if all(is_in_degrees(part.points) for part in parts):
        raise degrees_error(place)
    up, scale = up or file.up or find_up(voters), scale or file.unit
    parts = [upright(part, up, scale) for part in parts]
    try:
        houses = _houses(parts)
    except BrokenBuildingError as error:
        yield Rejected(stem, place, BROKEN, str(error))
        return
    if len(houses) > 1 or len(parts) < len(file.meshes):
        for house in houses:
            yield building_of(names[house[0]], place, Faces.joined([parts[index] for index in house]), scale)
        return
    whole = Faces.joined([parts[index] for index in houses[0]])
    pieces = _street(whole) if split else [whole]
    for number, piece in enumerate(pieces, start=1):
        yield building_of(f"{stem}-{number}" if len(pieces) > 1 else stem, place, piece, scale)


@np.errstate(all="ignore")
def building_of(name: str, place: str, faces: Faces, scale: float = 1.0) -> Building | Rejected:
    """From upright faces in metres."""
    origin = faces.points[0]
    faces = faces.moved(faces.points - origin)
    try:
        check_count(len(faces))
        is_roof, ground = find_roof(faces)
    except BrokenBuildingError as error:
        return Rejected(name, place, BROKEN, str(error))
    return Building(name, place, faces.only(is_roof), Frame(origin * (1, -1, 1), np.eye(3)), ground, scale)


def _houses(parts: list[Faces]) -> list[list[int]]:
    """The objects of each house. A lawn would tie its houses together, so they are sorted again without."""
    houses = []
    for house in houses_of(parts):
        own = [parts[index] for index in house]
        has_roof, is_site = _roles(own) if len(own) > 1 else ([True], [False])
        rest = [index for index, site in enumerate(is_site) if not site]
        again = houses_of([own[index] for index in rest]) if any(is_site) else []
        again = [[rest[index] for index in some] for some in again]
        again = [[house[index] for index in some] for some in again if any(has_roof[index] for index in some)]
        houses += again if len(again) > 1 else [house]
    return houses


def _street(whole: Faces) -> list[Faces]:
    """As `_houses`, for the solids of one object."""
    if not joined_at_corners(whole).any():
        return [whole]
    pieces = []
    for piece in pieces_of(whole):
        solids = piece.grouped(joined_at_corners(piece))
        is_site = _roles(solids)[1] if len(solids) > 2 else [False]
        rest = [solid for solid, site in zip(solids, is_site, strict=False) if not site]
        again = pieces_of(Faces.joined(rest)) if any(is_site) else []
        pieces += again if len(again) > 1 else [piece]
    return pieces


def _roles(parts: list[Faces]) -> tuple[list[bool], list[bool]]:
    """For each part, whether it holds any roof, and whether it is the site."""
    whole, owner = Faces.joined(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    whole = whole.moved(whole.points - whole.points[0])
    try:
        is_roof = find_roof(whole).is_roof
    except BrokenBuildingError:
        return [False] * len(parts), [False] * len(parts)
    areas = whole.normals[:, 2]
    has_roof = np.bincount(owner, is_roof) > 0
    tops = np.array([part.points[:, 2].max() for part in parts])
    is_low = tops.max() - tops > (1 - LOW) * np.ptp(whole.points[:, 2])
    is_wide = np.bincount(owner, areas) > _SITE * areas[is_roof].sum()
    return has_roof.tolist(), (~has_roof & (is_wide | is_low)).tolist()
