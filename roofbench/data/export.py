"""Houses as one OBJ, GLB or CityJSON file: a named, watertight object for each roof."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from roofbench.data.export_formats import House, write_cityjson, write_glb, write_obj
from roofbench.data.reference_systems import Floats, ReferenceSystem, reference_system
from roofbench.errors import RoofbenchError
from roofbench.files import atomic
from roofbench.roofs.mesh import Solid, solid_of
from roofbench.roofs.roof import WALL_HEIGHT, Placement, Roof
from roofbench.roofs.surface import Shape

WRITERS: dict[str, Callable[..., None]] = {
    ".obj": write_obj,
    ".glb": write_glb,
    ".json": write_cityjson,
    ".cityjson": write_cityjson,
}
STREET = 4.0
"""The least gap between houses that are laid out in rows."""


def writer_for(path: Path) -> Callable[..., None]:
    if path.suffix.lower() not in WRITERS:
        raise RoofbenchError(f"{path}: cannot tell the format; end the name in .obj, .glb or .city.json")
    return WRITERS[path.suffix.lower()]


def export(shapes: Iterable[Shape], path: Path, keep_positions: bool = False) -> None:
    """The format follows the suffix. Houses stand in rows, the first where its roof was.

    With `keep_positions` each stays at its roof's coordinates, and an imported one goes back where it stood.
    """
    write = writer_for(path)
    shapes = list(shapes)
    solids = [solid_of(shape) for shape in shapes]
    if not solids:
        raise RoofbenchError(f"{path}: there are no roofs to write")
    for number, solid in enumerate(solids, start=1):
        if not solid.faces:
            raise RoofbenchError(f"roof {number} ({solid.id[:80]!r}) is too thin to make a solid; remove it")
    placed = [shape for shape in shapes if keep_positions and isinstance(shape, Roof) and shape.placement]
    system, is_city = _shared_system(placed, len(shapes), path), write is write_cityjson
    shifts = np.zeros((len(solids), 2)) if keep_positions else _in_rows(solids)
    houses = []
    for name, shape, solid, shift in zip(
        unique_names([one.id for one in solids]), shapes, solids, shifts, strict=True
    ):
        if placed and isinstance(shape, Roof) and shape.placement:
            points = _where_it_stood(shape, solid, system, None if is_city else placed[0].placement)
        else:
            points = (solid.vertices + np.append(shift, WALL_HEIGHT)) * (1, -1, 1)
        houses.append(House(name, solid, points))
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_cityjson(houses, file, system) if is_city else write(houses, file)


def _shared_system(placed: Sequence[Roof], count: int, path: Path) -> ReferenceSystem | None:
    kinds = {(one.placement.reference_system, one.placement.north_first) for one in placed if one.placement}
    kinds |= {("", False)} if len(placed) < count else set()
    names = sorted(f"{name or 'none'}{' (north first)' * north_first}" for name, north_first in kinds)
    if len(kinds) > 1:
        raise RoofbenchError(
            f"{path}: one file has one reference system, but the roofs have {', '.join(names)[:200]}; "
            "export them apart, or without --keep-positions"
        )
    name, _ = kinds.pop()
    return reference_system(name) if name else None


def _where_it_stood(
    roof: Roof, solid: Solid, system: ReferenceSystem | None, anchor: Placement | None
) -> Floats:
    """In the system's coordinates or, given an `anchor`, in metres: a mesh can name no system."""
    placement, (top, bottom, left, right) = cast(Placement, roof.placement), roof.bounds
    metres = (solid.vertices - ((left + right) / 2, (top + bottom) / 2, 0)) * (1, -1, 1)
    if placement.eaves_height and placement.eaves_height > 0:
        metres[metres[:, 2] < -WALL_HEIGHT / 2, 2] = -placement.eaves_height
    cos, sin = math.cos(math.radians(placement.rotation)), math.sin(math.radians(placement.rotation))
    metres = metres @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    if system is None:
        return metres + placement.position
    if anchor is None:
        points = system.frame_at(placement.position, placement.north_first).from_metres(metres)
        return points * (1, 1, system.height_unit / system.horizontal.height_unit)
    frame = system.frame_at(anchor.position, anchor.north_first)
    # A grid keeps its own origin; degrees and geocentric coordinates are measured from the anchor.
    height = (0, 0, anchor.position[2] * system.height_unit * system.is_geographic)
    return (
        metres
        + frame.to_metres(np.array(placement.position))
        + (frame.origin @ frame.axes if system.is_projected else height)
    )


def _in_rows(solids: Sequence[Solid]) -> np.ndarray:
    """Shifts by whole metres, which add no rounding to the coordinates as written."""
    lows = np.array([solid.vertices[:, :2].min(axis=0) for solid in solids])
    highs = np.array([solid.vertices[:, :2].max(axis=0) for solid in solids])
    plot = np.ceil((highs - lows).max(axis=0) + STREET + 1)
    rows, columns = np.divmod(np.arange(len(solids)), math.ceil(math.sqrt(len(solids))))
    centres = (lows + highs) / 2
    return np.column_stack([columns, rows]) * plot + np.rint(centres[0] - centres)


def unique_names(ids: Sequence[str]) -> Iterator[str]:
    """Each id as it is, or with a number where it is empty or repeats."""
    reserved, given = set(ids), {""}
    for number, name in enumerate(ids, start=1):
        if name in given:
            name = f"{name or 'roof'}-{number}"
            while name in reserved or name in given:
                name += f"-{number}"
        given.add(name)
        yield name
