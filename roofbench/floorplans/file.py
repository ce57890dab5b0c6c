"""The plans file: JSON Lines, one true plan or generated layout a line."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.floorplans.plan import CANVAS, MAX_ROOMS, ROOM_TYPES, Box, Plan
from roofbench.json_lines import checked_id, read_lines, write_lines

_TYPE_OF_NAME = {name: kind for kind, name in enumerate(ROOM_TYPES)}


def read_plans(path: Path | str, layouts: bool = False) -> list[Plan]:
    """Only `layouts` may have undrawn rooms, whose box is null."""
    plans = read_lines(path, "plan", lambda value, default_id: _plan_from_json(value, default_id, layouts))
    if not plans:
        raise RoofbenchError(f"{path}: holds no plans")
    name, uses = Counter(plan.id for plan in plans).most_common(1)[0]
    if uses > 1 and not layouts:
        raise RoofbenchError(f"{path}: {uses} plans have the id {name[:80]!r}; only layouts may share one")
    return plans


def write_plans(path: Path | str, plans: Iterable[Plan]) -> None:
    values = (
        {"id": plan.id, "types": [ROOM_TYPES[kind] for kind in plan.types], "boxes": _boxes(plan)}
        for plan in plans
    )
    write_lines(path, values)


def plans_digest(plans: Iterable[Plan]) -> str:
    """Identifies the plans' rooms and order, whatever their ids and however their file was saved."""
    return digest([(plan.types, _boxes(plan)) for plan in plans])


def room_type(name: Any) -> int:
    """Letter case does not matter, and a hyphen or an underscore stands for a space."""
    text = str(name)
    if text not in _TYPE_OF_NAME:
        text = " ".join(text.lower().replace("_", " ").replace("-", " ").split())
    if text not in _TYPE_OF_NAME:
        raise unknown_name("room type", str(name), ROOM_TYPES)
    return _TYPE_OF_NAME[text]


def is_box(box: Any) -> bool:
    """Four numbers that enclose some area of the canvas."""
    return (
        isinstance(box, list | tuple)
        and len(box) == 4
        and {int, float}.issuperset(map(type, box))
        and 0 <= box[0] < box[2] <= CANVAS
        and 0 <= box[1] < box[3] <= CANVAS
    )


def _plan_from_json(value: Any, default_id: str, layouts: bool) -> Plan:
    types, boxes = (value.get(key) if isinstance(value, dict) else None for key in ("types", "boxes"))
    if not isinstance(types, list) or not isinstance(boxes, list):
        raise RoofbenchError('expected one plan, as {"id": ..., "types": [...], "boxes": [...]}')
    if len(types) != len(boxes):
        raise RoofbenchError(f"the plan has {len(types)} types but {len(boxes)} boxes")
    if not 1 <= len(types) <= MAX_ROOMS:
        raise RoofbenchError(f"the plan has {len(types)} rooms; it must have 1 to {MAX_ROOMS}")
    for number, box in enumerate(boxes, start=1):
        if not (is_box(box) or (layouts and box is None)):
            raise RoofbenchError(
                f"room {number}: a box is [x0, y0, x1, y1] with 0 <= x0 < x1 <= {CANVAS} and y likewise, "
                f"not {json.dumps(box)[:60]}"
            )
    kept: tuple[Box | None, ...] = tuple(box and tuple(box) for box in boxes)
    return Plan(checked_id(value.get("id", default_id)), tuple(map(room_type, types)), kept)


def _boxes(plan: Plan) -> list[list[float] | None]:
    return [[edge if edge % 1 else int(edge) for edge in box] if box else None for box in plan.boxes]
