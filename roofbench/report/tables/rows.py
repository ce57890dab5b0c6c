"""The parts of a method's row, and the table that every task makes of such rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from roofbench.metrics.metric import Value
from roofbench.report import captions
from roofbench.report.comparison import Comparison, Entry, best_first
from roofbench.report.tables.table import Cell, Column, Row, Table, joined
from roofbench.runs.scored import Run

METHOD = Column("method", "Method")
ROLE_NOTES = {"extra": "not from the paper", "external": "supplied samples"}


def results_table(
    title: str, subject: str, parts: Sequence[Comparison], rows: Sequence[Row], notes: Iterable[str] = ()
) -> Table:
    """The caption describes each metric that has a column."""
    titles = {column.title for row in rows for column in row if not column.key.startswith("paper_")}
    metrics = [name for within in parts for name, value in within.values.items() if value.title in titles]
    notes = [*notes, *captions.credit_note(parts[0].runs[0])]
    if any(cell.interval for row in rows for cell in row.values()):
        notes.insert(0, captions.repeats_note(parts))
    facts = captions.facts(parts, metrics)
    return Table(title, rows, f"{subject} {captions.caption(parts, facts)}", notes, facts)


def name(run: Run) -> Row:
    return {METHOD: Cell(run.label, note=ROLE_NOTES.get(run.role, ""))}


def standing(within: Comparison, entry: Entry | None) -> Row:
    """The rank, or why there is none."""
    if entry is None or entry.role == "control":
        cell = Cell("control" if entry else "not run")
    elif entry in within.ranked:
        tied = [one.score(within.ranking.name) for one in within.ranked]
        cell = Cell.number(tied.index(entry.score(within.ranking.name)) + 1, "d", note=marks(within, entry))
    else:
        cell = (
            Cell("undertrained")
            if within.undertrained(entry)
            else Cell("not ranked", note=marks(within, entry))
        )
    return {Column("rank", "Rank", numeric=True): cell}


def marks(within: Comparison, entry: Entry) -> str:
    below = "undertrained" if entry.shortened else "below shuffled"
    return joined(below * within.below_control(entry), "too few samples" * bool(entry.shortfall))


def headline(within: Comparison) -> list[Value]:
    return [value for value in within.values.values() if not value.diagnostic]


def scores(within: Comparison, entry: Entry | None, values: Iterable[Value], intervals: bool = False) -> Row:
    """Repeated runs always get their intervals."""
    intervals = intervals or within.repeated
    return {column_of(one): _score(within, entry, one, intervals) if entry else Cell() for one in values}


def column_of(value: Value) -> Column:
    key = "rmmd_released" if value.name == "rmmd" else value.name.replace("-", "_")
    return Column(key, value.title, numeric=True, meaning=value.meaning)


def share(key: str, title: str, meaning: str, value: float | None) -> Row:
    cell = Cell() if value is None else Cell.number(value, ".1%")
    return {Column(key, title, numeric=True, meaning=meaning): cell}


def training(runs: Sequence[Run]) -> Row:
    """The mean time of one run."""
    times, cell = [run.training.train_seconds for run in runs], Cell()
    if runs[0].role != "control" and None not in times:
        seconds, others = sum(filter(None, times)) / len(runs), max(run.training.shared_with for run in runs)
        unit, name = (1, "s") if seconds < 100 else (60, "min") if seconds < 6000 else (3600, "h")
        cell = Cell(
            f"{seconds / unit:.1f} {name}", seconds, note=f"GPU shared by {others + 1}" * bool(others)
        )
    return {Column("train_seconds", "Training", numeric=True): cell}


def under(group: str, prefix: str, row: Row) -> Row:
    """The same cells under an upper heading, with a prefix to their keys."""
    return {
        replace(
            column, key=f"{prefix}_{column.key}", group=", ".join(filter(None, (column.group, group)))
        ): cell
        for column, cell in row.items()
    }


def _score(within: Comparison, entry: Entry, value: Value, intervals: bool) -> Cell:
    note = ""
    if short := entry.shortfall:
        delivered = f"only {short.sampling.delivered:,}" if short.sampling.delivered else "none"
        note = (
            f"{delivered} of {short.sampling.requested:,} {within.task}{' at worst' * (len(entry.runs) > 1)}"
        )
    if not (found := entry.estimates.get(value.name)):
        return Cell("no score" if entry.scored(value.name) else "not scored", note=note)
    rivals = [] if value.diagnostic or value.higher_is_better is None else best_first(value, within.ranked)
    bold = len(rivals) > 1 and entry in rivals and found.value == rivals[0].score(value.name)
    return Cell.number(found.value, value.format, found.interval if intervals else None, note, bold)
