"""The footprint task's data: true roofs as meshes, and answers made elsewhere."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from roofbench.data.datasets import Dataset, load_dataset
from roofbench.data.shapes import read_shapes
from roofbench.footprints.answers import Answers, gathered
from roofbench.roofs.surface import Shape, Surface

CREDIT_SUFFIX = ".credit"


def load_meshes(source: str, scale: float | None = None, up: str | None = None) -> Dataset[Surface]:
    """Any dataset, unfitted. The text of a file beside it, named as it is plus `.credit`, is its credit."""
    if source == "procedural":
        from roofbench.data.procedural_meshes import procedural_meshes

        return Dataset(source, "procedural roofs (synthetic)", True, None, procedural_meshes())
    dataset = load_dataset("sga21-meshes" if source == "sga21" else source, None, scale, up)
    beside = Path(f"{Path(source).expanduser()}{CREDIT_SUFFIX}")
    credit = (
        " ".join(beside.read_text("utf-8-sig", "replace").split()) if beside.is_file() else dataset.credit
    )
    return Dataset(dataset.name, dataset.label, dataset.synthetic, credit, _as_meshes(dataset.items))


def read_true_roofs(path: Path) -> list[Surface]:
    return _as_meshes(read_shapes(path))


def read_supplied(path: Path, scale: float | None, up: str | None) -> list[Answers]:
    """Meshes stay where they are, since they must stand on their footprints."""
    return gathered(read_shapes(path, scale, up, in_place=True))


def _as_meshes(shapes: Iterable[Shape]) -> list[Surface]:
    """With ids that are distinct and free of `~`, since answers find their roofs by them."""
    from roofbench.roofs.polygons import surface_of

    meshes, seen = [], Counter[str]()
    for shape in shapes:
        name = shape.id.replace("~", "-")
        while seen[name]:
            seen[name] += 1
            name = f"{name}-{seen[name]}"
        seen[name] = 1
        meshes.append(replace(surface_of(shape), id=name))
    return meshes
