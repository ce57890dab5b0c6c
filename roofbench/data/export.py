"""Houses as one OBJ, GLB or CityJSON file: a named, watertight object for each roof."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from roofbench.data.export_formats import House, write_cityjson, write_glb, write_obj
from roofbench.errors import RoofbenchError
from roofbench.files import atomic
from roofbench.roofs.mesh import Solid, solid_of
from roofbench.roofs.roof import WALL_HEIGHT
from roofbench.roofs.surface import Shape

WRITERS = {".obj": write_obj, ".glb": write_glb, ".json": write_cityjson, ".cityjson": write_cityjson}
STREET = 4.0
"""The least gap between houses that are laid out in rows."""


def export(shapes: Iterable[Shape], path: Path, keep_positions: bool = False) -> None:
    """The format follows the suffix. Houses stand in rows, the first where its roof was."""
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise RoofbenchError(f"{path}: cannot tell the format; end the name in .obj, .glb or .city.json")
    solids = [solid_of(shape) for shape in shapes]
    if not solids:
        raise RoofbenchError(f"{path}: there are no roofs to write")
    for number, solid in enumerate(solids, start=1):
        if not solid.faces:
            raise RoofbenchError(f"roof {number} ({solid.id[:80]!r}) is too thin to make a solid; remove it")
    shifts = np.zeros((len(solids), 2)) if keep_positions else _in_rows(solids)
    names = _unique_names([solid.id for solid in solids])
    houses = [
        House(name, solid, (solid.vertices + np.append(shift, WALL_HEIGHT)) * (1, -1, 1))
        for name, solid, shift in zip(names, solids, shifts, strict=True)
    ]
    with atomic(path) as scratch, scratch.open("wb") as file:
        write(houses, file)


def _in_rows(solids: Sequence[Solid]) -> np.ndarray:
    """Shifts by whole metres, which add no rounding to the coordinates as written."""
    lows = np.array([solid.vertices[:, :2].min(axis=0) for solid in solids])
    highs = np.array([solid.vertices[:, :2].max(axis=0) for solid in solids])
    plot = np.ceil((highs - lows).max(axis=0) + STREET + 1)
    rows, columns = np.divmod(np.arange(len(solids)), math.ceil(math.sqrt(len(solids))))
    centres = (lows + highs) / 2
    return np.column_stack([columns, rows]) * plot + np.rint(centres[0] - centres)


def _unique_names(ids: Sequence[str]) -> Iterator[str]:
    """Each id as it is, or with a number where it is empty or repeats."""
    reserved, given = set(ids), {""}
    for number, name in enumerate(ids, start=1):
        if name in given:
            name = f"{name or 'roof'}-{number}"
            while name in reserved or name in given:
                name += f"-{number}"
        given.add(name)
        yield name
