"""Which runs and samples the figures and the page show."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from roofbench.report.selection import grouped
from roofbench.roofs.surface import Shape
from roofbench.roofs.symmetry import turned_back
from roofbench.runs.records import About
from roofbench.runs.scored import Run


class Nearest(NamedTuple):
    sample: Shape
    """Turned to match its query."""
    distance: float


def first_runs(runs: Sequence[Run]) -> list[Run]:
    """Each method's first run on the first split given."""
    on_split = (run for run in runs if run.split.name == runs[0].split.name)
    return [own[0] for own in grouped(on_split, lambda run: run.method).values()]


def stored_samples(run: Run) -> list[Any]:
    return run.samples() if run.has_samples else []


def nearest(run: Run, samples: Sequence[Shape], queries: Iterable[int]) -> list[Nearest]:
    """For these test roofs, as the released RMMD found them; none if the scores name none."""
    about = run.about.get("rmmd", About())
    costs, found, turns = about.per_reference, about.nearest, about.symmetry
    if not (samples and costs and found and turns):
        return []
    return [Nearest(turned_back(samples[found[at]], turns[at]), costs[at]) for at in queries]
