"""The datasets of plans, and their split by room count."""

import random
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from roofbench.data.floorplans.lifull import read_lifull
from roofbench.data.floorplans.procedural import ID_PREFIX, procedural_plans
from roofbench.errors import RoofbenchError
from roofbench.files import write_record
from roofbench.floorplans.file import plans_digest, read_plans, write_plans
from roofbench.floorplans.plan import GROUPS, Plan

SEED = 0


class Dataset(NamedTuple):
    name: str
    label: str
    synthetic: bool
    plans: Sequence[Plan]
    dropped: dict[str, int]
    """The number of malformed plans, by cause."""


def load_plans(source: str) -> Dataset:
    """`procedural`, a `.npy` file in LIFULL's layout, or a plans file. The plans come back centred."""
    if source.lower() == "procedural":
        return Dataset("procedural", "procedural plans (synthetic)", True, procedural_plans(), {})
    path = Path(source).expanduser()
    if not path.is_file():
        raise RoofbenchError(f"{path}: no such file. Plans are `procedural`, a .npy file or a plans file")
    plans, dropped = read_lifull(path) if path.suffix.lower() == ".npy" else (read_plans(path), {})
    if not plans:
        raise RoofbenchError(f"{path}: holds no usable plans. {dropped_phrase(dropped)}")
    if dropped:
        print(f"{path}: {dropped_phrase(dropped)}", file=sys.stderr)
    synthetic = all(plan.id.startswith(ID_PREFIX) for plan in plans)
    return Dataset(path.stem, path.name, synthetic, [plan.centred() for plan in plans], dropped)


def dropped_phrase(dropped: Mapping[str, int]) -> str:
    causes = "".join(f"; {cause}: {count:,}" for cause, count in dropped.items())
    return f"Malformed plans dropped: {sum(dropped.values()):,}{causes}"


def write_split(dataset: Dataset, group: str, most_tested: int, folder: Path) -> tuple[int, int]:
    """Holds out `group`, and tests on a seeded draw from it. Returns the sizes of the two sides."""
    train = [plan for plan in dataset.plans if plan.group != group]
    held_out = [plan for plan in dataset.plans if plan.group == group]
    if not train or not held_out:
        where = "outside" if held_out else "in"
        raise RoofbenchError(f"{dataset.label}: has no plans {where} group {group} ({GROUPS[group]} rooms)")
    rng = random.Random(SEED)
    test = sorted(held_out, key=lambda _: rng.random())[:most_tested]
    write_plans(folder / "train.jsonl", train)
    write_plans(folder / "test.jsonl", test)
    about = dataset._asdict() | {"plans": len(dataset.plans), "digest": plans_digest(dataset.plans)}
    sizes = {"train": len(train), "held_out": len(held_out), "test": len(test)}
    write_record(folder / "split.json", {"split": f"group{group}", "seed": SEED, **sizes, "dataset": about})
    return len(train), len(test)
