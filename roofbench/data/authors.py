"""The format of the Roof-GAN authors' dataset: a zip or folder of `KIND/obj/NNNNN.txt`, one house a file."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from roofbench.errors import RoofbenchError
from roofbench.roofs.file import roof_from_json
from roofbench.roofs.roof import PIXEL, Roof

MAX_HOUSE_BYTES = 2**14
MAX_HOUSES = 100_000
_HOUSE = re.compile(r"(?:^|/)([^/]+/obj/\d+\.txt)$")
_COLUMNS = 8


def house_id(name: str) -> str | None:
    """The `kind/obj/NNNNN.txt` that ends a path, or None if it is not a house's."""
    match = _HOUSE.search(name.replace("\\", "/").lower())
    return match[1] if match else None


def holds_authors_houses(path: Path) -> bool:
    if path.is_dir():
        return any(house_id(str(file)) for file in path.resolve().rglob("*.[tT][xX][tT]"))
    try:
        with zipfile.ZipFile(path) as archive:
            return any(map(house_id, archive.namelist()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def read_authors(path: Path | str) -> list[Roof]:
    """Every house, in the order of their ids. Nothing is unpacked to disk."""
    path = Path(path)
    if path.is_dir():
        files = (file for file in path.resolve().rglob("*") if file.is_file())
        return _read_houses(path, ((str(file), partial(io.FileIO, file)) for file in files))
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_houses(path, _members(path, archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise RoofbenchError(f"{path}: not a readable zip: {error}") from error


def _members(path: Path, archive: zipfile.ZipFile) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    for member in archive.infolist():
        # zipfile bounds what one read unpacks for these two methods only.
        if house_id(member.filename) and member.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise RoofbenchError(
                f"{path}, {member.filename}: not deflated; unpack the zip and give the folder"
            )
        yield member.filename, partial(archive.open, member)


def _read_houses(path: Path, files: Iterator[tuple[str, Callable[[], IO[bytes]]]]) -> list[Roof]:
    roofs: dict[str, Roof] = {}
    for name, open_file in files:
        if (house := house_id(name)) is None:
            continue
        if house in roofs:
            raise RoofbenchError(f"{path}: holds {house} twice; give one copy of the dataset")
        if len(roofs) == MAX_HOUSES:
            raise RoofbenchError(f"{path}: holds more than the limit of {MAX_HOUSES:,} houses")
        try:
            with open_file() as file:
                roofs[house] = _parse_house(house, file.read(MAX_HOUSE_BYTES + 1))
        except RoofbenchError as error:
            raise RoofbenchError(f"{path}, {house}: {error}") from error
    if not roofs:
        raise RoofbenchError(
            f"{path}: holds no KIND/obj/NNNNN.txt, so it is not in the authors' format; "
            "for meshes and city models, run `roofbench import` first"
        )
    return [roofs[house] for house in sorted(roofs)]


def _parse_house(house: str, data: bytes) -> Roof:
    if len(data) > MAX_HOUSE_BYTES:
        raise RoofbenchError(f"larger than the limit of {MAX_HOUSE_BYTES // 1024} KB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise RoofbenchError("not UTF-8 text") from error
    lines = [(number, line) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    if len(lines) < 3:
        raise RoofbenchError(
            "expected the number of primitives, the wall height, then a line for each primitive"
        )
    (count,), _wall_height = _numbers(*lines[0], 1), _numbers(*lines[1], 1)
    if count != len(lines) - 2:
        raise RoofbenchError(
            f"line {lines[0][0]} announces {count:g} primitives, but {len(lines) - 2} follow"
        )
    return roof_from_json({"id": house, "primitives": [_primitive(*line) for line in lines[2:]]})


def _numbers(number: int, line: str, columns: int) -> list[float]:
    try:
        values = [float(field) for field in line.split()[:columns]]
    except ValueError:
        values = []
    if len(values) < columns:
        wanted = "a number" if columns == 1 else f"{columns} tab-separated numbers"
        raise RoofbenchError(f"line {number}: expected {wanted}, not {line[:80]!r}")
    return values


def _primitive(number: int, line: str) -> dict[str, Any]:
    kind, top, bottom, left, right, top_pitch, _, left_pitch = _numbers(number, line, _COLUMNS)
    if kind not in range(4):
        raise RoofbenchError(f"line {number}: the type must be 0, 1, 2 or 3, not {kind:g}")
    is_hip, along_y = divmod(kind, 2)
    pitch, end_pitch = (left_pitch, top_pitch) if along_y else (top_pitch, left_pitch)
    return {
        "shape": "hip" if is_hip else "gable",
        "ridge": "y" if along_y else "x",
        "x": [left * PIXEL, right * PIXEL],
        "y": [top * PIXEL, bottom * PIXEL],
        "pitch": math.degrees(pitch),
        "end_pitch": math.degrees(end_pitch) if is_hip else None,
    }
