"""Reading roofs in any form, to split, score or draw: roofs files, meshes and city models."""

import math
import re
from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_shapes_file
from roofbench.roofs.surface import Shape

_FIRST_ROOF = re.compile(
    rb'(\xef\xbb\xbf)?\s*\{.*("primitives"\s*:\s*\[\s*\{[^{}]*"ridge"|"facets"\s*:(\s*\[){4})'
)


def read_shapes(
    path: Path | str,
    scale: float | None = None,
    up: str | None = None,
    allow_empty: bool = False,
    in_place: bool = False,
) -> list[Shape]:
    """Roofs from a roofs file, else the surfaces of any file that `roofbench import` reads, unfitted."""
    if scale is not None and not 0 < scale < math.inf:
        raise RoofbenchError(f"--scale must be a number above 0, not {scale:g}")
    path = Path(path)
    if _is_roofs_file(path):
        return read_shapes_file(path, allow_empty)
    from roofbench.data.importing import read_surfaces

    surfaces: list[Shape] = list(read_surfaces(path, scale, up, in_place))
    if not surfaces and not allow_empty:
        raise RoofbenchError(f"{path}: holds no roofs")
    return surfaces


def _is_roofs_file(path: Path) -> bool:
    """By content, since CityJSONSeq is JSON Lines too. The roofs reader explains any other JSON."""
    if not path.is_file():
        return not path.is_dir()  # a pipe, which can be read only once
    with path.open("rb") as file:
        head = file.read(2**16).lower()
    is_city = any(key in head for key in (b'"cityjson', b'"cityobjects"', b'"vertices"'))
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    return bool(_FIRST_ROOF.match(head)) or (is_json and not is_city)
