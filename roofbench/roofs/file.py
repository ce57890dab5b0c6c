"""The roofs file: JSON Lines, one roof a line, for datasets and samples alike."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.json_lines import checked_id, read_lines, write_lines
from roofbench.roofs.roof import Primitive, Roof

MAX_PRIMITIVES = 64
MAX_COORDINATE = 1e8
MIN_EXTENT = 1e-6
_PRIMITIVE_KEYS = ("shape", "ridge", "x", "y", "pitch", "end_pitch")


def read_roofs(path: Path | str, allow_empty: bool = False) -> list[Roof]:
    roofs = read_lines(path, "roof", roof_from_json)
    if not roofs and not allow_empty:
        raise RoofbenchError(f"{path}: holds no roofs")
    return roofs


def write_roofs(path: Path | str, roofs: Iterable[Roof]) -> None:
    write_lines(path, map(roof_to_json, roofs))


def roofs_digest(roofs: Iterable[Roof]) -> str:
    """Identifies the roofs' geometry and order, whatever their ids and however their file was saved."""
    return digest([roof_to_json(roof)["primitives"] for roof in roofs])


def roof_to_json(roof: Roof) -> dict[str, Any]:
    return {"id": roof.id, "primitives": [_primitive_to_json(primitive) for primitive in roof.primitives]}


def roof_from_json(value: Any, default_id: str = "") -> Roof:
    """Check a decoded roof. Keys beside `id` and `primitives` are the user's own, and are passed over."""
    if not isinstance(value, dict):
        raise RoofbenchError('expected one roof, as {"id": ..., "primitives": [...]}')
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
    return Roof(name, tuple(primitives))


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


def _number(value: Any, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= MAX_COORDINATE:
        shown = json.dumps(value)[:40]
        raise RoofbenchError(f"{key} must be a finite number within {MAX_COORDINATE:,.0f}, not {shown}")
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
