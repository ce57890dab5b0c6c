"""Training and sampling of the floorplan methods by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from roofbench.benchmarks.floorplans import RUN_PREFIX, plan_budget
from roofbench.errors import RoofbenchError
from roofbench.floorplans.file import plans_digest
from roofbench.floorplans.plan import Diagram, Plan
from roofbench.methods.floorplans.base import PlanMethod
from roofbench.methods.floorplans.house_gan import HouseGan
from roofbench.methods.floorplans.shuffled import Shuffled
from roofbench.methods.shared.device import Random, choose_device
from roofbench.methods.shared.run import Run, load_model
from roofbench.training import trained_method

METHODS: dict[str, type[PlanMethod]] = {f"{RUN_PREFIX}house-gan": HouseGan, f"{RUN_PREFIX}shuffled": Shuffled}


def plan_run(
    method: str,
    plans: Sequence[Plan],
    out: Path | str,
    budget: str = "quick",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """A run that is ready for `train_together`. `options` are `Run`'s."""
    name = RUN_PREFIX + method
    model_type = METHODS[name]
    of_budget = {} if model_type.role == "control" else plan_budget(budget).settings
    chosen = model_type.settings_type.of({**of_budget, **(settings or {})})
    counts = Counter(len(plan.types) for plan in plans)
    return Run(
        name, model_type, chosen, plans, counts, plans_digest(plans), budget, seed, Path(out), **options
    )


def sample_layouts(
    folder: Path | str, diagrams: Sequence[Diagram], each: int = 10, seed: int = 0, device: str = "auto"
) -> list[Plan]:
    """`each` layouts of the first diagram, then of the second, and so on. None is rejected or drawn again."""
    folder, chosen = Path(folder), choose_device(device)
    if (name := trained_method(folder)) not in METHODS:
        raise RoofbenchError(f"{folder}: holds a run of {name[:80]}, which does not draw floorplans")
    method = load_model(folder, METHODS[name], chosen)
    with torch.inference_mode():
        return method.draw([diagram for diagram in diagrams for _ in range(each)], Random(seed, chosen))
