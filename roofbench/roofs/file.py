"""The roofs file: JSON Lines, one roof a line, for datasets and samples alike.

A roof is given as primitives, or as a mesh's facets.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.json_lines import checked_id, read_lines, write_lines
from roofbench.roofs.facets_json import MAX_COORDINATE, MIN_EXTENT, facets_from_json, facets_to_json
from roofbench.roofs.roof import MAX_PRIMITIVES, Placement, Primitive, Roof
from roofbench.roofs.surface import Shape, Surface

_FARTHEST = 1e15
_PRIMITIVE_KEYS = ("shape", "ridge", "x", "y", "pitch", "end_pitch")
_PLACEMENT_KEYS = {field.name for field in fields(Placement)}


def read_roofs(path: Path | str, allow_empty: bool = False) -> list[Roof]:
    """Refuses meshes, which `read_shapes_file` takes too."""
    return _read(path, roof_from_json, allow_empty)


def read_shapes_file(path: Path | str, allow_empty: bool = False) -> list[Shape]:
    return _read(path, shape_from_json, allow_empty)


def _read[Item](path: Path | str, parse: Callable[[Any, str], Item], allow_empty: bool) -> list[Item]:
    items = read_lines(path, "roof", parse)
    if not items and not allow_empty:
        raise RoofbenchError(f"{path}: holds no roofs")
    return items


def write_shapes(path: Path | str, shapes: Iterable[Shape]) -> None:
    write_lines(path, map(shape_to_json, shapes))


def write_roofs(path: Path | str, roofs: Iterable[Roof]) -> None:
    write_lines(path, map(roof_to_json, roofs))


def roofs_digest(roofs: Iterable[Roof]) -> str:
    """Identifies the roofs' geometry and order, whatever their ids and however their file was saved."""
    return digest([roof_to_json(roof)["primitives"] for roof in roofs])


def shapes_digest(shapes: Iterable[Shape]) -> str:
    """As `roofs_digest`, which it equals where there is no mesh."""
    shapes = list(shapes)
    roofs = [shape for shape in shapes if isinstance(shape, Roof)]
    return roofs_digest(roofs) if len(roofs) == len(shapes) else digest(list(map(_shape_digest, shapes)))


def _shape_digest(shape: Shape) -> str:
    if isinstance(shape, Roof):
        return roofs_digest([shape])
    rings = [ring.astype("<f8").tobytes() for facet in shape.facets for ring in facet.rings]
    return digest(*rings, float(shape.warp)) if shape.warp else digest(*rings)


def shape_to_json(shape: Shape) -> dict[str, Any]:
    """Refuses a mesh that could not be read back."""
    if isinstance(shape, Roof):
        return roof_to_json(shape)
    value: dict[str, Any] = {"id": shape.id, "facets": facets_to_json(shape.facets)}
    if shape.warp:
        value["warp"] = float(shape.warp)
    try:
        shape_from_json(value)
    except RoofbenchError as error:
        raise RoofbenchError(f"the mesh {shape.id[:80]!r} cannot be stored: {error}") from error
    return value


def shape_from_json(value: Any, default_id: str = "") -> Shape:
    if not _is_mesh(value):
        return roof_from_json(value, default_id)
    if (warp := _number(value.get("warp", 0), "warp")) < 0:
        raise RoofbenchError(f"warp is a distance, and cannot be {warp:g}")
    return Surface(checked_id(value.get("id", default_id)), facets_from_json(value["facets"]), warp)


def _is_mesh(value: Any) -> bool:
    return isinstance(value, dict) and "facets" in value and "primitives" not in value


def roof_to_json(roof: Roof) -> dict[str, Any]:
    value = {"id": roof.id, "primitives": [_primitive_to_json(primitive) for primitive in roof.primitives]}
    return value | {"placement": asdict(roof.placement)} if roof.placement else value


def roof_from_json(value: Any, default_id: str = "") -> Roof:
    """Check a decoded roof. Keys beside these are the user's own, and are passed over."""
    if not isinstance(value, dict):
        raise RoofbenchError('expected one roof, as {"id": ..., "primitives": [...]}')
    if _is_mesh(value):
        raise RoofbenchError(
            "holds a mesh, but primitives are needed here; a split has its meshes' fits in train-fits.jsonl"
        )
    name, items = checked_id(value.get("id", default_id)), value.get("primitives")
    if not isinstance(items, list) or not items:
        raise RoofbenchError('the roof has no primitives: "primitives" must be a list of at least one')
    if len(items) > MAX_PRIMITIVES:
        raise RoofbenchError(f"the roof has {len(items)} primitives; the limit is {MAX_PRIMITIVES}")
    primitives = []
    for number, item in enumerate(items, start=1):
        try:
            primitives.append(_primitive_from_json(item))
        except RoofbenchError as error:
            raise RoofbenchError(f"primitive {number}: {error}") from error
    return Roof(name, tuple(primitives), _placement_from_json(value.get("placement")))


def _placement_from_json(item: Any) -> Placement | None:
    """A placement of another form than ours is the user's own key."""
    if not isinstance(item, dict) or not {"position"} <= set(item) <= _PLACEMENT_KEYS:
        return None
    position, height = item["position"], item.get("eaves_height")
    if not isinstance(position, list | tuple) or len(position) != 3:
        raise RoofbenchError("the placement's position must be three numbers")
    x, y, z = (_number(one, "the placement's position", _FARTHEST) for one in position)
    return Placement(
        (x, y, z),
        _number(item.get("rotation", 0), "the placement's rotation"),
        None if height is None else _number(height, "the placement's eaves_height", _FARTHEST),
        str(item.get("reference_system") or ""),
        item.get("north_first") is True,
    )


def _primitive_from_json(item: Any) -> Primitive:
    if not isinstance(item, dict):
        raise RoofbenchError(f"expected an object with the keys {', '.join(_PRIMITIVE_KEYS)}")
    for key in item:
        if key not in _PRIMITIVE_KEYS:
            raise unknown_name("key", key, _PRIMITIVE_KEYS)
    is_hip = _choice(item, "shape", ("gable", "hip")) == "hip"
    if not is_hip and item.get("end_pitch") is not None:
        raise RoofbenchError("a gable has no end_pitch; remove it, or make the shape a hip")
    return Primitive(
        "x" if _choice(item, "ridge", ("x", "y")) == "x" else "y",
        _span(item, "x"),
        _span(item, "y"),
        _pitch(item, "pitch"),
        _pitch(item, "end_pitch") if is_hip else None,
    )


def _required(item: dict[str, Any], key: str) -> Any:
    if item.get(key) is None:
        raise RoofbenchError(f"{key} is missing")
    return item[key]


def _choice(item: dict[str, Any], key: str, choices: tuple[str, ...]) -> str:
    value = str(_required(item, key)).strip().lower()
    if value not in choices:
        raise unknown_name(key, value, choices)
    return value


def _number(value: Any, key: str, most: float = MAX_COORDINATE) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= most:
        shown = json.dumps(value)[:40]
        raise RoofbenchError(f"{key} must be a finite number within {most:,.0f}, not {shown}")
    return float(value)


def _span(item: dict[str, Any], key: str) -> tuple[float, float]:
    value = _required(item, key)
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise RoofbenchError(f"{key} must be two numbers, [low, high]")
    low, high = _number(value[0], key), _number(value[1], key)
    if high - low < MIN_EXTENT:
        raise RoofbenchError(f"the box is empty: {key} runs from {low:g} to {high:g}")
    return low, high


def _pitch(item: dict[str, Any], key: str) -> float:
    value = _number(_required(item, key), key)
    if not 0 < value < 90:
        raise RoofbenchError(f"{key} must be above 0 and below 90 degrees, not {value:g}")
    return value


def _primitive_to_json(primitive: Primitive) -> dict[str, Any]:
    item = {
        "shape": primitive.shape,
        "ridge": primitive.ridge,
        "x": [float(side) for side in primitive.x],
        "y": [float(side) for side in primitive.y],
        "pitch": float(primitive.pitch),
    }
    return item if primitive.end_pitch is None else {**item, "end_pitch": float(primitive.end_pitch)}
