"""A user's bubble diagram: `{"rooms": {name: type}, "edges": [[name, name]]}`.

`rooms` may also be a list of types, which names them 0, 1, 2 and so on.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from roofbench.errors import RoofbenchError, at, unknown_name
from roofbench.files import read_json
from roofbench.floorplans.file import room_type
from roofbench.floorplans.plan import MAX_ROOMS, Diagram
from roofbench.json_lines import lower_keys

MAX_BYTES = 2**20
_KEYS = ("rooms", "edges")


def read_diagram(path: Path) -> Diagram:
    value = read_json(path, MAX_BYTES, object_pairs_hook=lower_keys)
    with at(path):
        return _diagram(path.stem, value)


def _diagram(name: str, value: Any) -> Diagram:
    rooms, edges = (value.get(key) if isinstance(value, dict) else None for key in _KEYS)
    if not isinstance(rooms, dict | list) or not isinstance(edges, list):
        raise RoofbenchError(
            'expected "rooms" and "edges", as in '
            '{"rooms": {"hall": "corridor", "wc": "bathroom"}, "edges": [["hall", "wc"]]}'
        )
    if not 1 <= len(rooms) <= MAX_ROOMS:
        raise RoofbenchError(f"the diagram has {len(rooms)} rooms; it must have 1 to {MAX_ROOMS}")
    named = rooms if isinstance(rooms, dict) else {str(number): kind for number, kind in enumerate(rooms)}
    types = []
    for room, kind in named.items():
        with at(f"room {room[:80]!r}"):
            types.append(room_type(kind))
    adjacent = np.zeros((len(types), len(types)), dtype=bool)
    for number, edge in enumerate(edges, start=1):
        with at(f"edge {number}"):
            first, second = _ends(edge, list(named))
        adjacent[first, second] = adjacent[second, first] = True
    return Diagram(name, tuple(types), adjacent)


def _ends(edge: Any, rooms: list[str]) -> list[int]:
    if not isinstance(edge, list) or len(edge) != 2:
        raise RoofbenchError(f"expected a list of two rooms, not {json.dumps(edge)[:60]}")
    names = [str(end).strip().lower() for end in edge]
    for name in names:
        if name not in rooms:
            raise unknown_name("room", name, rooms)
    if names[0] == names[1]:
        raise RoofbenchError(f"joins the room {names[0][:80]!r} to itself")
    return [rooms.index(name) for name in names]
