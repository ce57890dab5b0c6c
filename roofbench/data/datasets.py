"""Datasets by name or by path."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from roofbench.data import procedural
from roofbench.data.authors import holds_authors_houses, house_id, read_authors
from roofbench.data.shapes import read_shapes
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import read_bounded
from roofbench.roofs.file import read_roofs
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape

NAMED = {
    "procedural": "procedural roofs",
    "sga21": "SGA21 roofs",
    "sga21-meshes": "SGA21 meshes",
    "authors": "the Roof-GAN authors' roofs",
}
MAX_TEST_LIST_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Dataset[Item]:
    name: str
    """Safe as a folder's name."""
    label: str
    synthetic: bool
    credit: str | None
    items: Sequence[Item]
    test_ids: frozenset[str] | None = None
    """The test roofs of the random split, if the user fixed them."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """The number of malformed items that were left out, by cause."""

    @property
    def roofs(self: "Dataset[Shape]") -> list[Roof]:
        """The items as primitives: meshes are fitted, and left out if they do not fit."""
        return [fit for fit in fits_of(self, self.items) if fit]


def load_dataset(
    name_or_path: str | Path,
    test_list: str | Path | None = None,
    scale: float | None = None,
    up: str | None = None,
) -> Dataset[Shape]:
    """A name wins over a file of the same name; write `./procedural` for the file."""
    source, path, credit = str(name_or_path), Path(name_or_path).expanduser(), None
    shapes: Sequence[Shape]
    if source == "procedural":
        shapes = read_roofs(procedural.FROZEN)
    elif source in NAMED:
        from roofbench.data.downloads import named_roofs

        shapes, credit = named_roofs(source)
    elif not (path.exists() or path.suffix or len(path.parts) > 1):
        raise unknown_name("dataset", source, NAMED)
    elif (path.is_dir() or path.suffix.lower() == ".zip") and holds_authors_houses(path):
        shapes = read_authors(path)
    else:
        shapes = read_shapes(path, scale, up)
    name = dataset_name(source)
    synthetic = all(shape.id.startswith(procedural.ID_PREFIX) for shape in shapes)
    label = NAMED.get(source, name) + (" (synthetic)" if synthetic else "")
    test_ids = None if test_list is None else _read_test_list(Path(test_list), shapes)
    return Dataset(name, label, synthetic, credit, shapes, test_ids)


def fits_of(dataset: Dataset[Shape], shapes: Sequence[Shape]) -> list[Roof | None]:
    """Each of these roofs of the dataset as primitives; None for a mesh that the importer rejects."""
    meshes = [(index, shape) for index, shape in enumerate(shapes) if not isinstance(shape, Roof)]
    fits = [shape if isinstance(shape, Roof) else None for shape in shapes]
    if dataset.name == "sga21-meshes":
        fitted = {roof.id: roof for roof in load_dataset("sga21").roofs}
        return [fitted.get(shape.id) for shape in shapes]
    if meshes:
        from roofbench.data.importing.fit.fitting import Thresholds
        from roofbench.data.importing.pipeline import fitted_roofs
        from roofbench.data.importing.tally import Tally

        numbered, tally = (replace(mesh, id=f"{mesh.id} #{index}") for index, mesh in meshes), Tally()
        for roof in fitted_roofs(numbered, Thresholds(), tally):  # ids need not be distinct
            index = int(roof.id.rpartition("#")[2])
            fits[index] = replace(roof, id=shapes[index].id)
        print(tally, file=sys.stderr)
    return fits


def dataset_name(name_or_path: str | Path) -> str:
    """The results folder's name, found without reading the dataset. A path never takes a built-in name."""
    if str(name_or_path) in NAMED:
        return str(name_or_path)
    path = Path(name_or_path).expanduser().resolve()
    stem = f"{path.parent.name}-{path.stem}" if path.stem.lower() == "roofs" else path.stem
    name = re.sub(r"[^\w.]+", "-", stem).strip("-.") or "dataset"
    return f"{name}-file" if name.lower() in (*NAMED, "published") else name


def _read_test_list(path: Path, roofs: Sequence[Shape]) -> frozenset[str]:
    try:
        lines = re.split(r"\r\n?|\n", read_bounded(path, MAX_TEST_LIST_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise RoofbenchError(f"{path}: not UTF-8 text") from error
    known, listed = {roof.id for roof in roofs}, set()
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line:
            continue
        name = line if line in known else house_id(line) or line
        if name not in known:
            raise RoofbenchError(f"{path}, line {number}: the dataset has no roof with the id {line[:80]!r}")
        listed.add(name)
    if not listed:
        raise RoofbenchError(f"{path}: lists no test roofs; it needs one id a line")
    return frozenset(listed)
