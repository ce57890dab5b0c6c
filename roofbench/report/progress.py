"""RMMD against steps, as lines for the figure and the page to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from roofbench.report import captions
from roofbench.report.comparison import Comparison, Entry
from roofbench.report.selection import experiment, in_table1, needed
from roofbench.runs.scored import Run

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#56b4e9", "#cc79a7", "#d55e00", "#7b4fc9", "#8c6d31", "#17becf")
"""The first six are Okabe and Ito's, which colour-blind readers tell apart."""
NEVER_CHOOSES = "These scores never choose a checkpoint: every table scores a run's last step."


@dataclass(frozen=True)
class Progress:
    lines: dict[str, list[tuple[int, float]]]
    """By label: the mean over a method's runs at each step. The last point is the table's score."""
    levels: dict[str, float]
    """The controls' scores."""
    caption: str

    @property
    def is_logarithmic(self) -> bool:
        """Whether one method trained so much longer than another that a plain axis would hide that one."""
        ends = [points[-1][0] for points in self.lines.values()]
        return max(ends) > 5 * min(ends)


def progress_of(runs: Sequence[Run]) -> Progress:
    """Of the first Table 1 among the runs."""
    runs = needed(runs, in_table1, "RMMD against steps needs runs of Table 1")
    within = Comparison([run for run in runs if experiment(run) == experiment(runs[0])])
    needed(within.runs, lambda run: run.training.steps and run.scores.get("rmmd"), "it needs a trained run")
    entries = [entry for entry in within.entries.values() if "rmmd" in entry.estimates]
    lines = {_label(entry): _points(entry) for entry in entries if entry.runs[0].training.steps}
    levels = {one.label: one.estimates["rmmd"].value for one in entries if one.role == "control"}
    caption = (
        f"Released RMMD on the test roofs, of samples drawn during training; lower is better. "
        f"{NEVER_CHOOSES} {'A line is the mean of its runs. ' * within.repeated}"
        f"{captions.caption([within], captions.facts([within], ['rmmd']))}"
    )
    if all(len(points) == 1 for points in lines.values()):
        caption += " These runs drew no samples on the way, so only their final scores show."
    return Progress(lines, levels, " ".join([caption, *captions.credit_note(runs[0])]))


def _label(entry: Entry) -> str:
    return entry.label + " (marked as a copy)" * bool(entry.excesses)


def _points(entry: Entry) -> list[tuple[int, float]]:
    """Only at the steps that all its runs have."""
    means = pd.DataFrame([dict(run.progress()) for run in entry.runs]).dropna(axis=1).mean().sort_index()
    last = entry.runs[0].training.steps or 0
    return [
        *((step, mean) for step, mean in means.items() if step < last),
        (last, entry.estimates["rmmd"].value),
    ]
