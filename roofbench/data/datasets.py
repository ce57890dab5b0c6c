"""Datasets by name or by path."""

import re
from dataclasses import dataclass
from pathlib import Path

from roofbench.data import procedural
from roofbench.data.authors import house_id, read_authors
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.roofs.file import read_roofs
from roofbench.roofs.roof import Roof

NAMED = {"procedural": "procedural roofs", "sga21": "SGA21 roofs", "authors": "the Roof-GAN authors' roofs"}
MAX_TEST_LIST_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Dataset:
    name: str
    """Safe as a folder's name."""
    label: str
    synthetic: bool
    credit: str | None
    roofs: list[Roof]
    test_ids: frozenset[str] | None = None
    """The test roofs of the random split, if the user fixed them."""


def load_dataset(name_or_path: str | Path, test_list: str | Path | None = None) -> Dataset:
    """A name wins over a file of the same name; write `./procedural` for the file."""
    source, path, credit = str(name_or_path), Path(name_or_path).expanduser(), None
    if source == "procedural":
        roofs = read_roofs(procedural.FROZEN)
    elif source in NAMED:
        from roofbench.data.downloads import named_roofs

        roofs, credit = named_roofs(source)
    elif path.is_dir() or path.suffix.lower() == ".zip":
        roofs = read_authors(path)
    elif path.exists() or path.suffix or len(path.parts) > 1:
        roofs = read_roofs(path)
    else:
        raise unknown_name("dataset", source, NAMED)
    name = dataset_name(source)
    synthetic = all(roof.id.startswith(procedural.ID_PREFIX) for roof in roofs)
    label = NAMED.get(source, name) + (" (synthetic)" if synthetic else "")
    test_ids = None if test_list is None else _read_test_list(Path(test_list), roofs)
    return Dataset(name, label, synthetic, credit, roofs, test_ids)


def dataset_name(name_or_path: str | Path) -> str:
    """The results folder's name, found without reading the dataset. A path never takes a built-in name."""
    if str(name_or_path) in NAMED:
        return str(name_or_path)
    path = Path(name_or_path).expanduser().resolve()
    stem = f"{path.parent.name}-{path.stem}" if path.stem.lower() == "roofs" else path.stem
    name = re.sub(r"[^\w.]+", "-", stem).strip("-.") or "dataset"
    return f"{name}-file" if name.lower() in (*NAMED, "published") else name


def _read_test_list(path: Path, roofs: list[Roof]) -> frozenset[str]:
    if path.stat().st_size > MAX_TEST_LIST_BYTES:
        raise RoofbenchError(f"{path}: larger than the limit of {MAX_TEST_LIST_BYTES // 2**20} MB")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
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
