"""Scored floorplan runs as they lie on disk."""

from collections.abc import Iterable
from pathlib import Path

from roofbench.benchmarks.floorplans import RUN_PREFIX
from roofbench.errors import RoofbenchError
from roofbench.floorplans.file import plans_digest, read_plans
from roofbench.floorplans.plan import GROUPS, Plan
from roofbench.report.comparison import Comparison, grouped, require_same
from roofbench.runs.scored import Run, Side, load_runs


def load_groups(folders: Iterable[Path]) -> dict[str, Comparison]:
    """By the group that they hold out."""
    runs = load_runs(folders, scored_plans)
    for run in runs:
        if not run.method.startswith(RUN_PREFIX) or _group(run) not in GROUPS:
            raise RoofbenchError(f"{run.folder}: not a floorplan run in a floorplan split")
    require_same(runs, "dataset", lambda run: run.split.dataset.digest)
    return {group: Comparison(own) for group, own in sorted(grouped(runs, _group).items())}


def scored_plans(run: Run, side: Side = "samples") -> list[Plan]:
    plans = read_plans(run.file_of(side), layouts=side == "samples")
    run.require_scored_as(side, plans_digest(plans))
    return plans


def _group(run: Run) -> str:
    return run.split.name.removeprefix("group")
