"""Reading roofs in any form, to split, score or draw: roofs files, meshes and city models."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import read_shapes_file
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape

_RADIANS = 1.6
_HEAD = 2**16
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
        shapes = read_shapes_file(path, allow_empty)
        refuse_radians(shapes, path)
        return shapes
    from roofbench.data.importing import read_surfaces

    return list(read_surfaces(path, scale, up, in_place))


def refuse_radians(shapes: Sequence[Shape], path: Path) -> None:
    """In a user's file. What a run or a split stores is in degrees, however flat a model made it."""
    primitives = (one for shape in shapes if isinstance(shape, Roof) for one in shape.primitives)
    steepest = max((max(one.pitch, one.end_pitch or 0) for one in primitives), default=90)
    if steepest < _RADIANS and not any(path.with_name(name).exists() for name in ("run.json", "split.json")):
        raise RoofbenchError(
            f"{path}: every pitch is under {_RADIANS}, so they look like radians; give them in degrees "
            f"({steepest:.3g} radians are {math.degrees(steepest):.3g} degrees)"
        )


def _is_roofs_file(path: Path) -> bool:
    """By content, since CityJSONSeq is JSON Lines too. The roofs reader explains any other JSON."""
    if not path.is_file():
        return not path.is_dir()  # a pipe, which can be read only once
    with path.open("rb") as file:
        head = file.read(_HEAD).lower()
    is_city = any(key in head for key in (b'"cityjson', b'"cityobjects"', b'"vertices"'))
    # CityJSON's keys come in any order, so its textures can fill the head.
    is_city |= len(head) == _HEAD and b'"primitives"' not in head
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    return bool(_FIRST_ROOF.match(head)) or (is_json and not is_city)
