"""Where each run came from."""

from collections.abc import Sequence

from roofbench.report.tables.rows import training
from roofbench.report.tables.table import BLANK, Cell, Column, Row, Table
from roofbench.runs.scored import Run


def provenance(runs: Sequence[Run]) -> Table:
    dataset = runs[0].split.dataset
    caption = f"Dataset {dataset.name}, digest {dataset.digest}, split with seed {runs[0].split.seed}."
    return Table("Runs", [_row(run) for run in runs], caption)


def _row(run: Run) -> Row:
    made = run.training
    return {
        Column("method", "Method"): Cell(run.label),
        Column("split", "Split"): Cell(run.split.name),
        Column("seed", "Seed", numeric=True): Cell.number(run.seed, "d"),
        Column("budget", "Budget"): Cell(made.budget, note="shortened" * made.shortened),
        Column("steps", "Steps", numeric=True): Cell.number(made.steps, ",") if made.steps else Cell(),
        Column("samples", "Samples", numeric=True): Cell.number(run.sampling.delivered, ","),
        **training([run]),
        Column("hardware", "Hardware", prose=True): Cell(made.hardware or BLANK),
        Column("commit", "Commit"): Cell(made.commit or BLANK),
        Column("digest", "Run digest"): Cell(made.digest or BLANK),
    }
