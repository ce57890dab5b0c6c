"""House-GAN's `.npy` file of LIFULL plans: an array of [room types 1-10, boxes, anything else].

Such a file is a pickle. The few names that NumPy puts in one are answered here by inert stand-ins, so the
file can call nothing, not even NumPy, and only checked numbers leave this module.
"""

import pickle
import re
from collections import Counter
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from roofbench.errors import RoofbenchError
from roofbench.floorplans.file import is_box
from roofbench.floorplans.plan import MAX_ROOMS, ROOM_TYPES, Plan

MAX_BYTES = 2 * 2**30
MAX_PLANS = 2_000_000


def read_lifull(path: Path) -> tuple[list[Plan], dict[str, int]]:
    """The sound plans, named by their index in the file, and the number of others by cause."""
    if path.stat().st_size > MAX_BYTES:
        raise RoofbenchError(f"{path}: larger than the limit of {MAX_BYTES // 2**30} GB")
    with path.open("rb") as file:
        try:
            entries = _entries(file)
        except RoofbenchError as error:
            raise RoofbenchError(f"{path}: {error}") from error
        except Exception as error:  # pickle documents no closed list of what damage can raise
            raise RoofbenchError(f"{path}: damaged, or not a .npy file ({str(error)[:120]})") from error
    plans, dropped = [], Counter[str]()
    for index, entry in enumerate(entries):
        try:
            plans.append(_plan(f"plan-{index}", entry))
        except RoofbenchError as error:
            dropped[str(error)] += 1
        except (TypeError, ValueError, AttributeError, LookupError, OverflowError):
            dropped["not a list of types and boxes"] += 1
    return plans, dict(dropped)


def _entries(file: IO[bytes]) -> list[Any]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    if not read_header(file)[2].hasobject:
        raise RoofbenchError("holds a plain array of numbers, not a list of [room types, boxes]")
    entries = _Unpickler(file, encoding="latin1").load()  # as NumPy reads what Python 2 wrote
    return _listed(entries, MAX_PLANS, "plans")


def _plan(name: str, entry: Any) -> Plan:
    types, boxes = (_listed(part, MAX_ROOMS, "rooms") for part in _listed(entry, 100, "fields")[:2])
    if not types:
        raise RoofbenchError("no rooms")
    if len(types) != len(boxes):
        raise RoofbenchError("unequal numbers of types and boxes")
    if not all(type(code) in (int, float) and code in range(1, len(ROOM_TYPES) + 1) for code in types):
        raise RoofbenchError(f"an unknown room type (not 1 to {len(ROOM_TYPES)})")
    boxes = [box and tuple(_listed(box, 4, "numbers in a box")) for box in boxes]
    # As in House-GAN's loader, a room of no width or depth goes and its plan stays.
    rooms = [(int(code) - 1, box) for code, box in zip(types, boxes, strict=True) if not _has_no_area(box)]
    if not rooms or not all(is_box(box) for _, box in rooms):
        raise RoofbenchError("a box that is absent, empty or off the canvas")
    return Plan(name, *zip(*rooms, strict=True))


def _has_no_area(box: Any) -> bool:
    return bool(box) and len(box) == 4 and (box[2] <= box[0] or box[3] <= box[1])


def _listed(value: Any, most: int, what: str) -> list[Any]:
    if not isinstance(value, _Array | list | tuple):
        raise TypeError(f"expected a list of {what}")
    if len(value) > most:
        raise RoofbenchError(f"over {most:,} {what}")
    return value.items() if isinstance(value, _Array) else list(value)


class _Dtype:
    def __init__(self, code: str, *_: Any) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: tuple) -> None:
        self.order = state[1]

    def numbers(self, data: bytes | str) -> np.ndarray:
        if not re.fullmatch(r"[<>|=][iuf][1248]", name := self.order + self.code):
            raise TypeError("expected numbers")
        return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, name)


class _Array:
    """Keeps an array's pickled state, and decodes it only if asked. Most of a LIFULL entry is never used."""

    __slots__ = ("data", "dtype", "fortran", "shape")

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: tuple) -> None:
        _, self.shape, self.dtype, self.fortran, self.data = state

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def items(self) -> list[Any]:
        if not self.data:
            return []
        if isinstance(self.data, list):  # objects, which NumPy always lists in C order
            return np.fromiter(self.data, object).reshape(self.shape).tolist()
        return self.dtype.numbers(self.data).reshape(self.shape, order="F" if self.fortran else "C").tolist()


def _scalar(dtype: _Dtype, data: bytes | str) -> float | None:
    try:
        return dtype.numbers(data).item()
    except TypeError:  # text or a flag, which is harmless in a field that is not used
        return None


_STAND_INS = {
    ("numpy", "ndarray"): _Array,
    ("numpy", "dtype"): _Dtype,
    **{(f"numpy.{core}.multiarray", "_reconstruct"): _Array for core in ("core", "_core")},
    **{(f"numpy.{core}.multiarray", "scalar"): _scalar for core in ("core", "_core")},
    # How protocol 2, which NumPy wrote before 1.17, spells bytes.
    ("_codecs", "encode"): lambda text, _: text,
    ("__builtin__", "bytes"): lambda: b"",
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _STAND_INS:
            named = f"{module}.{name}"[:120]
            raise RoofbenchError(
                f"refused: its pickle names {named!r}, but only arrays, lists and numbers are allowed"
            )
        return _STAND_INS[module, name]
