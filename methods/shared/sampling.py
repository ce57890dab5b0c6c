"""Drawing valid roofs from a trained method."""

import random as python_random
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.base import Method
from roofbench.methods.shared.device import Random
from roofbench.roofs.file import roof_to_json, shape_from_json, shape_to_json
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape, Surface

MAX_ATTEMPTS = 10
DECIMALS = 3
_BATCH = 1000


class Samples(NamedTuple):
    roofs: list[Any]
    drawn: int
    """The attempts that were made, failed ones included."""


@torch.no_grad()
def sample(
    method: Method,
    number: int,
    primitives: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    surface_of: Callable[[str, Any], Surface] | None = None,
) -> Samples:
    """Up to `number` roofs, of `primitives` primitives or else of the training set's counts.

    `surface_of` reads the roof off a mesh that the method draws.
    """
    if primitives and not method.takes_count:
        print(f"{method.label} chooses its own number of primitives, and cannot be told one", file=sys.stderr)
    random = Random(seed, device)
    counts = python_random.Random(seed).choices(list(method.counts), list(method.counts.values()), k=number)
    counts = [primitives] * number if primitives else counts
    roofs: dict[int, Shape] = {}
    drawn = 0
    for _ in range(MAX_ATTEMPTS):
        missing = [slot for slot in range(number) if slot not in roofs]
        drawn += len(missing)
        for start in range(0, len(missing), _BATCH):
            slots = missing[start : start + _BATCH]
            for slot, raw in zip(slots, method.draw([counts[slot] for slot in slots], random), strict=True):
                name = f"sample-{slot:04d}"
                with suppress(RoofbenchError):  # what its file's reader would refuse has failed
                    if surface_of and hasattr(raw, "faces"):
                        raw = surface_of(name, raw)
                    if isinstance(raw, Surface):
                        roofs[slot] = shape_from_json(shape_to_json(replace(raw, id=name)))
                    elif len(raw) >= min(2, counts[slot]):
                        roofs[slot] = _rounded(Roof(name, tuple(raw)))
    return Samples([roofs[slot] for slot in sorted(roofs)], drawn)


def _rounded(roof: Roof) -> Shape:
    """The roof as its file will hold it."""
    value = roof_to_json(roof)
    for item in value["primitives"]:
        item.update({key: [round(side, DECIMALS) for side in item[key]] for key in "xy"})
        item.update({key: round(item[key], DECIMALS) for key in item if key.endswith("pitch")})
    return shape_from_json(value)
