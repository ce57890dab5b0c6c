"""The budgets: how long and how large each method trains, and how many samples are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

CONVOLUTIONAL_GANS = ("house-gan", "roof-gan-no-relations", "roof-gan-no-diff", "roof-gan")
PQ_NETS = ("pq-net", "pq-net-relation")
DEFAULT_GROUP, MOST_TEST_PLANS = "D", 5000  # of floorplans; here, so that `--help` need not load that task


@dataclass(frozen=True)
class Budget:
    steps: int
    """The most that a method trains for, unless its own settings below say otherwise."""
    samples: int
    fid_samples: int
    fid_references: int | None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    snapshots: int = 0
    """How many times Table 1's runs draw samples while they train."""
    test_size: int | None = None
    """The most items to test on, for a task that leaves that to the budget."""

    def fid_options(self, backbone: str) -> dict[str, Any]:
        return {"fid_samples": self.fid_samples, "fid_references": self.fid_references, "backbone": backbone}


def _settings(convolutional: Mapping[str, Any], pq_net: Mapping[str, Any], **others: Any) -> dict[str, Any]:
    named = {name.replace("_", "-"): values for name, values in others.items()}
    return dict.fromkeys(CONVOLUTIONAL_GANS, convolutional) | dict.fromkeys(PQ_NETS, pq_net) | named


# The recipes for a CPU, chosen on validation roofs; docs/methods.md gives the reason for each setting.
SHORT_RUN = {
    "rate": 4e-3,
    "beta1": 0.0,
    "beta2": 0.99,
    "critic_lead": 3,
    "average": 0.99,
    "cooling": 0.5,
    "relative_rates": True,
    "he_init": True,
}
NARROW_GAN = SHORT_RUN | {
    "batch": 4,
    "one_pose": True,
    "noise": 8,
    "critic_width": 2,
    "head_width": 16,
    "taper": 2,
    "summary_factor": 4,
    "smooth_init": True,
    "restraint": 0.02,
}
_NARROW_FLOW = {"width": 64, "rate": 1e-2}
_PQ_NET = SHORT_RUN | {"autoencoder_rate": 1e-2}

BUDGETS = {
    "smoke": Budget(
        steps=4,
        samples=16,
        fid_samples=4,
        fid_references=1,
        snapshots=2,
        settings=_settings(
            NARROW_GAN | {"trunk_width": 4, "summary_factor": 1},
            _PQ_NET | {"steps": 200, "width": 16},
            roof_flow=_NARROW_FLOW | {"steps": 100, "rows": 12},
        ),
    ),
    "quick": Budget(
        steps=1400,
        samples=1000,
        fid_samples=128,
        fid_references=32,
        snapshots=2,
        settings=_settings(
            NARROW_GAN | {"smooth_init": False},
            _PQ_NET | {"steps": 3000, "width": 32},
            roof_flow=_NARROW_FLOW | {"steps": 2500},
        ),
    ),
    "cpu": Budget(
        steps=12_000,
        samples=1000,
        fid_samples=1000,
        fid_references=None,
        snapshots=3,
        settings=_settings(NARROW_GAN, _PQ_NET | {"width": 32}),
    ),
    "paper": Budget(steps=200_000, samples=1000, fid_samples=1000, fid_references=None, snapshots=9),
}
