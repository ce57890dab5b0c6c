"""The study's figure: test diagrams, their true plans, samples of each, and the learning curves."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from roofbench.choice import chosen_indices
from roofbench.errors import RoofbenchError
from roofbench.floorplans.scores import layouts_by_plan
from roofbench.report.captions import dataset_phrase, schedule
from roofbench.report.figures.layouts import COLUMNS, Row, layout_sheet
from roofbench.report.tables.floorplans import by_group
from roofbench.runs.scored import Run

ROWS = 6


def floorplans(given: Sequence[Run], seed: int = 0, bare: bool = False) -> Figure:
    """Shows the first run of each method: one sample of the control, and as many of House-GAN as fit."""
    headings: list[str] = []
    rows, curves, shown, groups = [], {}, [], by_group(given)
    for group, within in groups.items():
        runs = sorted(
            (entry.runs[0] for entry in within.entries.values()), key=lambda run: run.role == "control"
        )
        plans = runs[0].references()
        layouts = [layouts_by_plan(plans, run.samples()) for run in runs]
        most = [COLUMNS - 1 - len(runs)] + [1] * (len(runs) - 1)
        labels = [run.label for run, own, n in zip(runs, layouts, most, strict=True) for _ in own[0][:n]]
        if headings and labels != headings:
            raise RoofbenchError(f"group {group} has other methods or fewer samples than the group before it")
        headings = labels
        for index in chosen_indices(len(plans), -(-ROWS // len(groups)), seed):
            samples = [one for own, n in zip(layouts, most, strict=True) for one in own[index][:n]]
            label = f"{group}: {len(plans[index].types)} rooms"
            rows.append(Row(plans[index].diagram(), [plans[index], *samples], label))
        if points := runs[0].curves().get(("gan", "compatibility")):
            curves[f"Group {group} held out"] = points
        shown += runs
    caption = (
        f"Dataset: {dataset_phrase(shown[0])}. {schedule(shown)} Test plans drawn at random (seed {seed}), "
        "with the first samples of each. Under a layout is its compatibility: the number of room pairs whose "
        "adjacency is not the diagram's."
    )
    return layout_sheet(rows, ["Diagram", "True plan", *headings], caption, curves, bare)
