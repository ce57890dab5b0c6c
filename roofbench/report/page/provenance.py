"""Where each run came from."""

from collections.abc import Sequence

from roofbench.report.comparison import Entry
from roofbench.report.tables.cells import training_cell
from roofbench.report.tables.table import BLANK, Cell, Column, Table
from roofbench.runs.scored import Run


def provenance(runs: Sequence[Run]) -> Table:
    rows = [_row(run) for run in runs]
    dataset = runs[0].split.dataset
    caption = f"Dataset {dataset.name}, digest {dataset.digest}, split with seed {runs[0].split.seed}."
    return Table("Runs", list(rows[0]), [list(row.values()) for row in rows], caption)


def _row(run: Run) -> dict[Column, Cell]:
    training = run.training
    return {
        Column("method", "Method"): Cell(run.label),
        Column("split", "Split"): Cell(run.split.name),
        Column("seed", "Seed", numeric=True): Cell.number(run.seed, "d"),
        Column("budget", "Budget"): Cell(training.budget, note="shortened" * training.shortened),
        Column("steps", "Steps", numeric=True): Cell.number(training.steps, ",")
        if training.steps
        else Cell(),
        Column("samples", "Samples", numeric=True): Cell.number(run.sampling.delivered, ","),
        Column("train_seconds", "Training", numeric=True): training_cell(Entry((run,))),
        Column("hardware", "Hardware", prose=True): Cell(training.hardware or BLANK),
        Column("commit", "Commit"): Cell(training.commit or BLANK),
        Column("digest", "Run digest"): Cell(training.digest or BLANK),
    }
