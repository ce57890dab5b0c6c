"""The budgets: how long and how large each method trains, and how many samples are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from roofbench.errors import unknown_name

CONVOLUTIONAL_GANS = ("house-gan", "roof-gan-no-relations", "roof-gan-no-diff", "roof-gan")
PQ_NETS = ("pq-net", "pq-net-relation")


@dataclass(frozen=True)
class Budget:
    steps: int
    """The most that a method trains for, unless its own settings below say otherwise."""
    samples: int
    fid_samples: int
    fid_references: int | None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


def _settings(convolutional: Mapping[str, Any], pq_net: Mapping[str, Any], **others: Any) -> dict[str, Any]:
    named = {name.replace("_", "-"): values for name, values in others.items()}
    return dict.fromkeys(CONVOLUTIONAL_GANS, convolutional) | dict.fromkeys(PQ_NETS, pq_net) | named


_TINY = {"trunk_width": 8, "critic_width": 4, "head_width": 16, "batch": 4, "rate": 1e-3}
_NARROW = {"trunk_width": 16, "critic_width": 4, "head_width": 32, "batch": 8, "rate": 5e-4, "average": 0.995}

BUDGETS = {
    "smoke": Budget(4, 16, 4, 1, _settings(_TINY, {"steps": 120, "width": 16}, roof_flow={"steps": 40})),
    "quick": Budget(
        400, 1000, 200, 64, _settings(_NARROW, {"steps": 3000, "width": 32}, roof_flow={"steps": 1000})
    ),
    "cpu": Budget(20_000, 1000, 1000, None, _settings(_NARROW, {"steps": 40_000, "width": 64})),
    "paper": Budget(200_000, 1000, 1000, None),
}


def budget_named(name: str) -> Budget:
    if name not in BUDGETS:
        raise unknown_name("budget", name, BUDGETS)
    return BUDGETS[name]
