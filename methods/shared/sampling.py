"""Drawing valid roofs from a trained method."""

import random as python_random
from collections.abc import Sequence
from typing import NamedTuple

import torch

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.base import Method
from roofbench.methods.shared.device import Random
from roofbench.roofs.file import roof_from_json, roof_to_json
from roofbench.roofs.roof import Primitive, Roof

MAX_ATTEMPTS = 10
DECIMALS = 3
_BATCH = 1000


class Samples(NamedTuple):
    roofs: list[Roof]
    drawn: int
    """The attempts that were made, failed ones included."""


@torch.no_grad()
def sample(
    method: Method, number: int, primitives: int | None = None, seed: int = 0, device: str = "cpu"
) -> Samples:
    """Up to `number` roofs, of `primitives` primitives or else of the training set's counts."""
    random = Random(seed, device)
    counts = python_random.Random(seed).choices(list(method.counts), list(method.counts.values()), k=number)
    counts = [primitives] * number if primitives else counts
    roofs: dict[int, Roof] = {}
    drawn = 0
    for _ in range(MAX_ATTEMPTS):
        missing = [slot for slot in range(number) if slot not in roofs]
        drawn += len(missing)
        for start in range(0, len(missing), _BATCH):
            slots = missing[start : start + _BATCH]
            for slot, raw in zip(slots, method.draw([counts[slot] for slot in slots], random), strict=True):
                if len(raw) >= min(2, counts[slot]) and (roof := _checked(f"sample-{slot:04d}", raw)):
                    roofs[slot] = roof
    return Samples([roofs[slot] for slot in sorted(roofs)], drawn)


def _checked(name: str, primitives: Sequence[Primitive]) -> Roof | None:
    """The roof as its file will hold it, or None if the file's reader would refuse it."""
    value = roof_to_json(Roof(name, tuple(primitives)))
    for item in value["primitives"]:
        item.update({key: [round(side, DECIMALS) for side in item[key]] for key in "xy"})
        item.update({key: round(item[key], DECIMALS) for key in item if key.endswith("pitch")})
    try:
        return roof_from_json(value)
    except RoofbenchError:
        return None
