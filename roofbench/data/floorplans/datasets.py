"""The datasets of plans, and their split by room count."""

import random
import sys
from collections.abc import Mapping
from pathlib import Path

from roofbench.data.datasets import Dataset
from roofbench.data.floorplans.lifull import read_lifull
from roofbench.data.floorplans.procedural import ID_PREFIX, procedural_plans
from roofbench.data.splits import Split
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.floorplans.file import read_plans
from roofbench.floorplans.plan import GROUPS, Plan

SEED = 0


def load_plans(source: str) -> Dataset[Plan]:
    """`procedural`, a `.npy` file in LIFULL's layout, or a plans file. The plans come back centred."""
    if source.lower() == "procedural":
        return Dataset("procedural", "procedural plans (synthetic)", True, None, procedural_plans())
    path = Path(source).expanduser()
    if not path.is_file():
        raise RoofbenchError(f"{path}: no such file. Plans are `procedural`, a .npy file or a plans file")
    plans, dropped = read_lifull(path) if path.suffix.lower() == ".npy" else (read_plans(path), {})
    if not plans:
        raise RoofbenchError(f"{path}: holds no usable plans. {dropped_phrase(dropped)}")
    if dropped:
        print(f"{path}: {dropped_phrase(dropped)}", file=sys.stderr)
    synthetic = all(plan.id.startswith(ID_PREFIX) for plan in plans)
    return Dataset(path.stem, path.name, synthetic, None, [plan.centred() for plan in plans], dropped=dropped)


def dropped_phrase(dropped: Mapping[str, int]) -> str:
    causes = "".join(f"; {cause}: {count:,}" for cause, count in dropped.items())
    return f"Malformed plans dropped: {sum(dropped.values()):,}{causes}"


def split_plans(dataset: Dataset[Plan], group: str, most_tested: int) -> Split[Plan]:
    """Holds out `group`, and tests on a seeded draw from it."""
    if group not in GROUPS:
        raise unknown_name("group", group, GROUPS)
    train = [plan for plan in dataset.items if plan.group != group]
    held_out = [plan for plan in dataset.items if plan.group == group]
    if not train or not held_out:
        where = "outside" if held_out else "in"
        raise RoofbenchError(f"{dataset.label}: has no plans {where} group {group} ({GROUPS[group]} rooms)")
    rng = random.Random(SEED)
    test = sorted(held_out, key=lambda _: rng.random())[:most_tested]
    return Split(f"group{group}", SEED, dataset, train, test)
