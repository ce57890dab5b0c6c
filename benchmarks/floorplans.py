"""The floorplan study: its budgets, and the figures that it quotes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from roofbench.benchmarks.budgets import NARROW_GAN
from roofbench.errors import unknown_name

METHODS = ("house-gan", "shuffled")
RUN_PREFIX = "floorplans/"
"""Tells a floorplan run from a roof run, in the method's name in `run.json`."""

DEFAULT_GROUP = "D"
SAMPLES_A_PLAN = 10
MOST_TEST_PLANS = 5000

QUOTED_GROUP = "D"
QUOTED_FID = {
    "House-GAN paper": 11.6,
    "Its released model, 500,000 steps": 11.8,
    "Reproduction, 200,000 steps": 17.68,
}
"""On LIFULL plans, as given by Theocharis, Krachtopoulos, Gkozntaris and Gavalas in their reproduction."""


class PlanBudget(NamedTuple):
    test_plans: int
    fid_plans: int
    """FID compares this many of the test plans with all their samples."""
    settings: Mapping[str, Any]


_NARROW = NARROW_GAN | {
    "batch": 3,
    "trunk_width": 8,
    "critic_width": 4,
    "rate": 5e-3,
    "critic_lead": 2,
    "message_scale": 0.2,
}

BUDGETS = {
    "smoke": PlanBudget(
        4, 2, {"steps": 4, "batch": 4, "trunk_width": 4, "critic_width": 4, "head_width": 16}
    ),
    "quick": PlanBudget(100, 20, _NARROW | {"steps": 900}),
    "cpu": PlanBudget(500, 100, _NARROW | {"steps": 5000}),
    "paper": PlanBudget(MOST_TEST_PLANS, MOST_TEST_PLANS, {"steps": 200_000}),
}


def plan_budget(name: str) -> PlanBudget:
    if name not in BUDGETS:
        raise unknown_name("budget", name, BUDGETS)
    return BUDGETS[name]
