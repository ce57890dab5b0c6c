"""Where each run came from."""

from collections.abc import Sequence

from roofbench.files import digest
from roofbench.report import glossary
from roofbench.report.captions import dataset_phrase, split_name
from roofbench.report.selection import by_task, grouped
from roofbench.report.tables.leaderboard import schedule
from roofbench.report.tables.rows import training
from roofbench.report.tables.table import BLANK, METHOD, Cell, Column, Row, Table
from roofbench.runs.scored import Run


def provenance(runs: Sequence[Run]) -> tuple[Table, list[Run]]:
    """A row for each run, and a run for each of the distinct settings, which the rows give by number."""
    runs = sorted(runs, key=by_task)
    by_settings = grouped((run for run in runs if run.training.steps and run.training.settings), _settings)
    numbers = {key: str(number) for number, key in enumerate(by_settings, start=1)}
    sources = (
        f"For {run.task}: {dataset_phrase(run)}, digest {run.split.dataset.digest}, seed {run.split.seed}."
        for run in runs
    )
    caption = " ".join(dict.fromkeys(sources))
    rows = [_row(run, numbers.get(_settings(run), BLANK)) for run in runs]
    table = Table("Runs", rows, caption, marks=glossary.marks("roofs"))
    return table, [own[0] for own in by_settings.values()]


def _settings(run: Run) -> str:
    return digest(run.task, run.label, run.training.settings)


def _row(run: Run, settings: str) -> Row:
    made = run.training
    return {
        METHOD: Cell(run.label, note=run.task * (run.task != "roofs")),
        Column("split", "Split"): Cell(split_name(run.split)),
        Column("seed", "Seed", numeric=True): Cell.number(run.seed, "d"),
        **schedule(run),
        Column("settings", "Settings", numeric=True): Cell(settings),
        Column("samples", "Samples", numeric=True): Cell.number(run.sampling.delivered, ","),
        **training([run]),
        Column("hardware", "Hardware", prose=True): Cell(made.hardware or BLANK),
        Column("commit", "Commit"): Cell(made.commit or BLANK),
        Column("digest", "Run digest"): Cell(made.digest or BLANK),
    }
