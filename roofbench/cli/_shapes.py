"""Reading what the commands that score and draw accept: roofs files, meshes and city models."""

from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_roofs
from roofbench.roofs.surface import Shape


def read_shapes(path: Path | str, scale: float = 1.0, allow_empty: bool = False) -> list[Shape]:
    """Roofs from a roofs file, else the surfaces of any file that `roofbench import` reads, unfitted."""
    path = Path(path)
    if _is_roofs_file(path):
        return list(read_roofs(path, allow_empty))
    from roofbench.data.importing import read_surfaces

    surfaces: list[Shape] = list(read_surfaces(path, scale))
    if not surfaces and not allow_empty:
        raise RoofbenchError(f"{path}: holds no roofs")
    return surfaces


def _is_roofs_file(path: Path) -> bool:
    """CityJSONSeq is JSON Lines too, but opens with an object whose type is CityJSON."""
    if path.is_dir() or path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
        return False
    if not path.is_file():  # a pipe can be read only once
        return True
    with path.open("rb") as file:
        head = file.read(2**16)
    return b'"primitives"' in head or not any(
        key in head for key in (b'"CityJSON', b'"CityObjects"', b'"vertices"')
    )
