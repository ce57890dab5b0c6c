"""The parts of a method's row, and the table that every task makes of such rows."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from roofbench.metrics.metric import Value
from roofbench.report import captions, glossary
from roofbench.report.bootstrap import Estimate, paired
from roofbench.report.comparison import Comparison, Entry, best_first
from roofbench.report.tables.table import ESSENTIAL, METHOD, Cell, Column, Row, Table, joined
from roofbench.runs.scored import Run


def results_table(
    title: str, subject: str, parts: Sequence[Comparison], rows: Sequence[Row], notes: Iterable[str] = ()
) -> Table:
    """The caption describes each metric that has a column."""
    columns = [column for row in rows for column in row if not column.group]
    titles = {column.title for column in columns}
    metrics = [name for within in parts for name, value in within.values.items() if value.title in titles]
    facts = captions.facts(parts, metrics)
    caption = " ".join(filter(None, (subject, captions.caption(parts, facts), _directions(columns))))
    notes = [*notes]
    if any(cell.interval for row in rows for cell in row.values()):
        notes.insert(0, captions.repeats_note(parts))
    if any(cell.bold for row in rows for cell in row.values()):
        notes.insert(0, "Bold is the best of the ranked methods, whether or not its lead is clear.")
    caveats = [*dict.fromkeys(note for within in parts for note in caveats_of(within))]
    caveats += captions.credit_note(parts[0].runs[0])
    return Table(title, rows, caption, notes, facts, caveats, glossary.marks(parts[0].task))


def caveats_of(within: Comparison) -> Iterable[str]:
    """What a reader of the ranks must know."""
    entries = [entry for entry in within.entries.values() if entry.role != "control"]
    if any(map(within.undertrained, entries)):
        yield "Undertrained rows do no better than the shuffled control, and say nothing about their methods."
    if within.ranking != within.usual_ranking:
        yield f"Ranks go by {within.ranking.title}, as {within.usual_ranking.title} is unfit for some rows."
    if unchecked := [entry.label for entry in entries if entry.unchecked]:
        whom = "These runs" if len(unchecked) == len(entries) else f"Runs of {captions.listed(unchecked)}"
        yield f"{whom} were not checked for copying: score them again."


def name(run: Run) -> Row:
    note = "not from the paper" * glossary.is_our_addition(run) + "supplied samples" * (
        run.role == "external"
    )
    return {METHOD: Cell(run.label, note=note, name=run.method)}


def head(within: Comparison, entry: Entry) -> Row:
    return name(entry.runs[0]) | standing(within, entry)


def standing(within: Comparison, entry: Entry | None) -> Row:
    """The rank, or why there is none."""
    metric, said = within.ranking.name, marks(within, entry) if entry else []
    if entry and entry in within.ranked:
        rank = [one.score(metric) for one in within.ranked].index(entry.score(metric)) + 1
        cell = Cell.number(rank, "d", note=joined(*said))
    elif entry is None or entry.role == "control":
        cell = Cell("control" if entry else "not run", note=joined(*said))
    elif said[:1] == ["undertrained"]:
        cell = Cell(said[0], note=joined(*said[1:]))
    else:
        cell = Cell("not ranked", note=joined(*said) or f"no {within.ranking.title}")
    meaning = f"By {within.ranking.title}; 1 is best."
    return {Column("rank", "Rank", numeric=True, meaning=meaning, importance=ESSENTIAL): cell}


def marks(within: Comparison, entry: Entry) -> list[str]:
    applies = {
        **dict.fromkeys(map(glossary.over_limit, entry.excesses), True),
        "undertrained" if entry.shortened else "below shuffled": within.below_control(entry),
        "too few samples": entry.shortfall,
        f"{within.ranking.title} is unfit": within.ranking.name in entry.unfit,
    }
    return [mark for mark in applies if applies[mark]]


def headline(within: Comparison) -> list[Value]:
    return [value for value in within.values.values() if not value.diagnostic]


def scores(within: Comparison, entry: Entry | None, values: Iterable[Value], intervals: bool = False) -> Row:
    """Repeated runs always get their intervals."""
    intervals = intervals or within.repeated
    return {
        column_of(one, ESSENTIAL if one == within.ranking else 1): (
            _score(within, entry, one, intervals) if entry else Cell()
        )
        for one in values
    }


def column_of(value: Value, importance: int = 1) -> Column:
    key = "rmmd_released" if value.name == "rmmd" else value.name.replace("-", "_")
    better = value.higher_is_better
    return Column(
        key, value.title, True, meaning=value.meaning, higher_is_better=better, importance=importance
    )


def behind_best(within: Comparison, entry: Entry) -> Row:
    if not within.ranked or len(within.entries) < 2:
        return {}
    value, cell = within.ranking, Cell()
    if entry is not within.ranked[0] and (own := comparable(within, entry)):
        pair = [own, within.ranked[0].estimates[value.name]]
        cell = difference(value, *(reversed(pair) if value.higher_is_better else pair))
    meaning = (
        f"The paired difference in {value.title} from the method ranked first. "
        "The lead is clear where the interval lies above 0."
    )
    return {compared("behind_best", "Behind best", meaning): cell}


def compared(key: str, title: str, meaning: str, higher_is_better: bool = False, **more: Any) -> Column:
    """A column that sets a row against another, and so says little without its interval."""
    return Column(
        key, title, True, meaning=meaning, higher_is_better=higher_is_better, needs_interval=True, **more
    )


def comparable(within: Comparison, entry: Entry | None) -> Estimate | None:
    """Its score on the metric that ranks, if that can be set against another row's."""
    metric = within.ranking.name
    return None if not entry or entry.shortfall or metric in entry.unfit else entry.estimates.get(metric)


def difference(value: Value, *pair: Estimate) -> Cell:
    gap = paired(operator.sub, *pair)
    return Cell.number(gap.value, f"+{value.format.lstrip('+')}", gap.interval)


def share(key: str, title: str, meaning: str, value: float | None, higher_is_better: bool) -> Row:
    cell = Cell() if value is None else Cell.number(value, ".1%")
    return {Column(key, title, numeric=True, meaning=meaning, higher_is_better=higher_is_better): cell}


def training(runs: Sequence[Run]) -> Row:
    """The mean time of one run."""
    times, cell = [run.training.train_seconds for run in runs], Cell()
    if runs[0].role != "control" and None not in times:
        seconds, others = sum(filter(None, times)) / len(runs), max(run.training.shared_with for run in runs)
        unit, name = (1, "s") if seconds < 100 else (60, "min") if seconds < 6000 else (3600, "h")
        note = f"GPU shared by {others + 1}" if others else ""
        cell = Cell(f"{seconds / unit:.1f} {name}", seconds, note=note)
    return {Column("train_seconds", "Training", numeric=True, importance=0): cell}


def hardware_note(runs: Sequence[Run]) -> list[str]:
    hardware = [run.training.hardware for run in runs if run.training.steps and run.training.hardware]
    return [f"Training times are for one run, on {captions.listed(hardware)}."] if hardware else []


def under(group: str, prefix: str, row: Row) -> Row:
    """The same cells under an upper heading, with a prefix to their keys. The first matters most."""
    return {
        replace(
            column,
            key=f"{prefix}_{column.key}",
            group=", ".join(filter(None, (column.group, group))),
            importance=0 if at else 2,
        ): cell
        for at, (column, cell) in enumerate(row.items())
    }


def _score(within: Comparison, entry: Entry, value: Value, intervals: bool) -> Cell:
    note = f"unfit: {entry.unfit[value.name]}" if value.name in entry.unfit else ""
    if short := entry.shortfall:
        delivered = f"only {short.sampling.delivered:,}" if short.sampling.delivered else "none"
        worst = " at worst" * (len(entry.runs) > 1)
        note = joined(note, f"{delivered} of {short.sampling.requested:,} {within.task}{worst}")
    if not (found := entry.estimates.get(value.name)):
        return Cell("no score" if entry.scored(value.name) else "not scored", note=note)
    rivals = [] if value.diagnostic or value.higher_is_better is None else best_first(value, within.ranked)
    bold = len(rivals) > 1 and entry in rivals and found.value == rivals[0].score(value.name)
    bold = bold and not any(value.name in rival.unfit for rival in rivals)
    return Cell.number(found.value, value.format, found.interval if intervals else None, note, bold)


def _directions(columns: Sequence[Column]) -> str:
    lower, higher = ([one.title for one in columns if one.higher_is_better is way] for way in (False, True))
    if not (lower and higher):
        return "Lower is better." if lower else "Higher is better." * bool(higher)
    if len(set(higher)) > len(set(lower)):
        return f"Higher is better, but lower for {captions.listed(lower)}."
    return f"Lower is better, but higher for {captions.listed(higher)}."
