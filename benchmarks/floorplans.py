"""House-GAN's own task: a layout of rooms for a bubble diagram."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from roofbench.benchmarks.budgets import DEFAULT_GROUP, MOST_TEST_PLANS, NARROW_GAN, Budget
from roofbench.benchmarks.task import Items, Output, Table, Task
from roofbench.data.floorplans.datasets import load_plans, split_plans
from roofbench.errors import unknown_name
from roofbench.floorplans.file import plans_digest, read_plans, write_plans
from roofbench.floorplans.plan import GROUPS, Diagram, Plan

METHODS = {
    name: f"roofbench.methods.floorplans.{name.replace('-', '_')}" for name in ("house-gan", "shuffled")
}
SAMPLES_A_PLAN = 10

QUOTED_GROUP = "D"
QUOTED_FID = {
    "House-GAN paper": 11.6,
    "Its released model, 500,000 steps": 11.8,
    "Reproduction, 200,000 steps": 17.68,
}
"""On LIFULL plans, as given by Theocharis, Krachtopoulos, Gkozntaris and Gavalas in their reproduction."""


_NARROW = NARROW_GAN | {
    "batch": 3,
    "trunk_width": 8,
    "critic_width": 4,
    "rate": 5e-3,
    "critic_lead": 2,
    "message_scale": 0.2,
    "smooth_init": False,
}


def _budget(steps: int, test_plans: int, fid_plans: int, settings: Mapping[str, Any]) -> Budget:
    """FID compares `fid_plans` of the test plans with all their samples."""
    fid = SAMPLES_A_PLAN * fid_plans, fid_plans
    return Budget(steps, SAMPLES_A_PLAN, *fid, {"house-gan": settings}, test_size=test_plans)


BUDGETS = {
    "smoke": _budget(4, 4, 2, {"batch": 4, "trunk_width": 4, "critic_width": 4, "head_width": 16}),
    "quick": _budget(900, 100, 20, _NARROW),
    "cpu": _budget(5000, 500, 100, _NARROW),
    "paper": _budget(200_000, MOST_TEST_PLANS, MOST_TEST_PLANS, {}),
}


def layouts_for(method: Any, diagrams: Sequence[Diagram], each: int, seed: int, device: str) -> list[Plan]:
    """`each` layouts of the first diagram, then of the second, and so on. None is rejected or drawn again."""
    import torch

    from roofbench.methods.shared.device import Random

    with torch.inference_mode():
        return method.draw([diagram for diagram in diagrams for _ in range(each)], Random(seed, device))


def _draw(method: Any, each: int, plans: Items, seed: int, device: str) -> tuple[Items, int]:
    return layouts_for(method, [plan.diagram() for plan in plans], each, seed, device), each * len(plans)


def _splits(config: Any) -> list[str]:
    chosen = config.groups or [DEFAULT_GROUP]
    for group in set(chosen) - {*GROUPS, "ALL"}:
        raise unknown_name("group", group, [*GROUPS, "all"])
    return [f"group{group}" for group in GROUPS if group in chosen or "ALL" in chosen]


TASK = Task(
    name="floorplans",
    noun="plans",
    read=read_plans,
    read_samples=lambda path: read_plans(path, layouts=True),
    write=write_plans,
    digest=plans_digest,
    datasets=("procedural",),
    load=lambda source, given: load_plans(source),
    split=lambda dataset, name, given: split_plans(
        dataset, name[-1].upper(), given.test_size or MOST_TEST_PLANS
    ),
    splitting_code=("roofbench.data.floorplans.datasets",),
    methods=lambda: METHODS,
    controls=("shuffled",),
    examples=lambda model_type, plans, fits: (plans, Counter(len(plan.types) for plan in plans)),
    conditioned=True,
    draw=_draw,
    required_metrics=("compatibility",),
    default_metrics=("fid",),
    budgets=BUDGETS,
    tables={"floorplans": Table(_splits, ("house-gan",))},
    targets={
        "floorplans": tuple(Output(kind, "floorplans", ("floorplans",)) for kind in ("table", "figure"))
    },
    config_keys=("plans", "groups"),
)
