"""A method's roofs for one test footprint. In a file they are meshes, tied to it by their ids."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roofbench.files import digest
from roofbench.roofs.file import read_shapes_file, shapes_digest, write_shapes
from roofbench.roofs.surface import Shape, Surface

ANSWERS = 5
SHAKE = 0.05
"""Metres of noise on the corners of the footprint that a method is given a second time."""

_ID = re.compile(r"(.*?)(?:~(\d{1,6}|shaken))?", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Answers:
    id: str
    roofs: Sequence[Surface]
    """The likeliest first."""
    shaken: Surface | None = None
    """The likeliest roof for the footprint with noise on its corners."""

    def meshes(self) -> list[Surface]:
        named = [(f"~{rank}" * (rank > 1), roof) for rank, roof in enumerate(self.roofs, start=1)]
        named += [("~shaken", self.shaken)] if self.shaken else []
        return [replace(roof, id=self.id + suffix) for suffix, roof in named]


def gathered(shapes: Iterable[Shape]) -> list[Answers]:
    """From meshes named ID, ID~2, ID~3... and ID~shaken. Those of equal names keep their order."""
    from roofbench.roofs.polygons import surface_of

    found: dict[str, list[tuple[int, Surface]]] = {}
    shaken = {}
    for shape in shapes:
        name, suffix = _ID.fullmatch(shape.id).groups()  # type: ignore[union-attr]
        roofs = found.setdefault(name, [])
        if suffix == "shaken":
            shaken[name] = surface_of(shape)
        else:
            roofs.append((int(suffix or 1), surface_of(shape)))
    return [
        Answers(name, [roof for _, roof in sorted(roofs, key=lambda one: one[0])], shaken.get(name))
        for name, roofs in found.items()
    ]


def read_answers(path: Path) -> list[Answers]:
    return gathered(read_shapes_file(path, allow_empty=True))


def write_items(path: Path, items: Sequence[Surface | Answers]) -> None:
    """True roofs, or answers."""
    write_shapes(path, _meshes(items))


def items_digest(items: Sequence[Surface | Answers]) -> str:
    meshes = _meshes(items)
    return digest(shapes_digest(meshes), [mesh.id for mesh in meshes])


def _meshes(items: Sequence[Surface | Answers]) -> list[Surface]:
    return [mesh for item in items for mesh in (item.meshes() if isinstance(item, Answers) else [item])]
