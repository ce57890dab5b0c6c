"""The vertices and polygons of a PLY file, text or binary."""

import re
import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from roofbench.data.importing.read.mesh import Mesh

_CODES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}

Take = Callable[[str, int], Sequence[Any]]
"""Gives the next so many values of a type."""


def read_ply(data: bytes) -> Mesh:
    if not (end := re.search(rb"(?i)end_header[ \t]*(\r\n?|\n)", data)):
        raise ValueError("it has no end_header")
    header, body = data[: end.start()], data[end.end() :]
    rows = [line.split() for line in header.decode("latin1").lower().splitlines() if line.strip()]
    layout = next(row[1] for row in rows if row[0] == "format")
    take = _text(body) if layout == "ascii" else _binary(body, ">" if "big" in layout else "<")
    elements: list[tuple[str, int, list[list[str]]]] = []
    for keyword, *words in rows:
        if keyword == "element":
            elements.append((words[0], int(words[1]), []))
        elif keyword == "property":
            elements[-1][2].append(words)
    found = {name: _columns(count, properties, take) for name, count, properties in elements if properties}
    vertices = np.array([found["vertex"][axis] for axis in "xyz"], dtype=float).reshape(3, -1).T
    faces = found.get("face", {})
    return Mesh.of_polygons("", vertices, faces.get("vertex_indices") or faces.get("vertex_index", []))


def _columns(count: int, properties: list[list[str]], take: Take) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {words[-1]: [] for words in properties}
    for _ in range(count):
        for words in properties:  # TYPE NAME, or list COUNT_TYPE TYPE NAME
            size = int(take(words[1], 1)[0]) if words[0] == "list" else 1
            if size < 0:
                raise ValueError("a list has a negative length")
            columns[words[-1]].append(take(words[-2], size))
    return columns


def _text(body: bytes) -> Take:
    numbers, at = list(map(float, body.split())), 0

    def take(_: str, count: int) -> Sequence[float]:
        nonlocal at
        at += count
        if at > len(numbers):
            raise ValueError("numbers are missing")
        return numbers[at - count : at]

    return take


def _binary(body: bytes, order: str) -> Take:
    at = 0

    @cache
    def layout_of(kind: str, count: int) -> struct.Struct:
        return struct.Struct(f"{order}{count}{_CODES[kind]}")

    def take(kind: str, count: int) -> Sequence[Any]:
        nonlocal at
        layout = layout_of(kind, count)
        at += layout.size
        return layout.unpack_from(body, at - layout.size)

    return take
