"""Random test roofs, above each method's first answer for their footprints."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from roofbench.choice import chosen_indices
from roofbench.report import captions
from roofbench.report.comparison import Comparison
from roofbench.report.render import SLATE, STONE, TILE, Row, sheet
from roofbench.report.selection import needed
from roofbench.roofs.surface import Surface
from roofbench.runs.scored import Run

COLUMNS, BANDS = 8, 2


def footprints(given: Sequence[Run], seed: int = 0, bare: bool = False) -> Figure:
    """Of the first split."""
    within = Comparison(
        needed(given, lambda run: run.task == "footprints", "this figure needs footprint runs")
    )
    runs = [
        min((run for run in entry.runs if run.split.name == within.split.name), key=lambda run: run.seed)
        for entry in within.ordered
    ]
    roofs, name = runs[0].references(), within.ranking.name
    chosen = list(chosen_indices(len(roofs), COLUMNS * BANDS, seed))
    firsts = [{one.id: one.roofs[0] for one in run.samples() if one.roofs} for run in runs]
    rows = []
    for start in range(0, len(chosen), COLUMNS):
        band = chosen[start : start + COLUMNS]
        rows.append(Row([roofs[index] for index in band], "True roof", colour=SLATE, ruled=start > 0))
        for run, first in zip(runs, firsts, strict=True):
            shapes = [first.get(roofs[index].id, Surface("", ())) for index in band]
            scores = run.about[name].per_reference if name in run.about else None
            notes = [f"{scores[index]:.2f}" for index in band] if scores else []
            rows.append(Row(shapes, run.label, notes=notes, colour=STONE if run.role == "control" else TILE))
    caption = (
        f"Dataset: {captions.dataset_phrase(runs[0])}. {captions.schedule(runs)} Test roofs of "
        f"{captions.split_name(within.split)} drawn at random (seed {seed}), "
        "with first answers and their facet F1."
    )
    return sheet(rows, " ".join([caption, *captions.credit_note(runs[0])]), COLUMNS, bare)
