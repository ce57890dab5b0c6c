"""Tables 1 and 2 of the paper, from our runs, with its figures and our published ones beside them."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from roofbench.benchmarks.paper import FIGURES, PQ_NET_HELD_OUT_SHARE
from roofbench.errors import RoofbenchError
from roofbench.report import captions
from roofbench.report.bootstrap import estimate, paired
from roofbench.report.captions import METRIC_TITLES
from roofbench.report.comparison import Comparison, Entry, comparisons_by_count, grouped
from roofbench.report.tables.cells import (
    Columns,
    column_key,
    control_mark,
    name_column,
    score_columns,
    share_cell,
    standing_column,
    training_cell,
)
from roofbench.report.tables.table import Cell, Column, Table
from roofbench.runs.scored import Run


def table1(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    """From the runs on a random split, the validation split or folds; runs of Table 2 are passed over."""
    runs = [run for run in runs if run.split.held_out_count is None]
    if not runs:
        raise RoofbenchError("Table 1 needs runs on a random split or on folds, and none was given")
    comparison = Comparison(runs)
    methods, entries = list(comparison.entries), list(comparison.entries.values())
    ours = _published_like(comparison, published)
    columns = name_column(entries) | standing_column(comparison, methods) | score_columns(comparison, methods)
    notes = []
    if comparison.repeated and len(comparison.ranked()) > 1:
        columns[Column("behind_best", "Behind best", numeric=True)] = _behind_best(comparison)
        notes.append("Behind best: the paired difference in released RMMD from the method ranked first.")
    columns[Column("train_seconds", "Training", numeric=True)] = [training_cell(entry) for entry in entries]
    if hardware := [run.training.hardware for run in runs if run.training.steps and run.training.hardware]:
        notes.append(f"Training times are for one run, on {captions.listed(hardware)}.")
    columns |= _published_columns(ours, methods) | _paper_columns(None, methods)
    return _table("Table 1", "Quality of the generated roofs", columns, [comparison], [ours], notes)


def table2(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    """From the runs on splits that hold out a primitive count; runs of Table 1 are passed over."""
    runs = [run for run in runs if run.split.held_out_count is not None]
    if not runs:
        raise RoofbenchError("Table 2 needs runs on the splits without3 or without4, and none was given")
    comparisons = comparisons_by_count(runs)
    entries = [Entry(tuple(own)) for own in grouped(runs, lambda run: run.method).values()]
    methods = [entry.method for entry in entries]
    ours = {count: _published_like(comparison, published) for count, comparison in comparisons.items()}
    columns = name_column(entries)
    for count, comparison in comparisons.items():
        columns |= _for_count(count, _held_out_columns(comparison, methods))
    for count in comparisons:
        columns |= _for_count(count, _published_columns(ours[count], methods))
    for count in comparisons:
        columns |= _for_count(count, _paper_columns(count, methods))
    note = (
        "Right count: the share of samples that have the held-out number of primitives. PQ-Net cannot be "
        f"told a count; the paper quotes about {PQ_NET_HELD_OUT_SHARE:.0%} for it."
    )
    notes = [note] + [
        f"{label} also trains on its training roofs less one primitive, so it meets the held-out count, "
        "though never a held-out roof."
        for label in dict.fromkeys(run.label for run in runs if run.training.settings.get("part_share"))
    ]
    subject = "Roofs with a number of primitives that training never saw"
    return _table("Table 2", subject, columns, list(comparisons.values()), list(ours.values()), notes)


def _held_out_columns(comparison: Comparison, methods: Sequence[str]) -> Columns:
    shares = {method: entry.mean(_count_share) for method, entry in comparison.entries.items()}
    return {
        **standing_column(comparison, methods),
        **score_columns(comparison, methods),
        Column("count_share", "Right count", numeric=True): [share_cell(shares.get(one)) for one in methods],
    }


def _for_count(count: int | None, columns: Columns) -> Columns:
    def renamed(column: Column) -> Column:
        group = f"{column.group}, {count}" if column.group else f"{count} primitives"
        return replace(column, key=f"without{count}_{column.key}", group=group)

    return {renamed(column): cells for column, cells in columns.items()}


def _count_share(run: Run) -> float | None:
    shares = run.sampling.count_shares
    return shares.get(str(run.split.held_out_count), 0.0) if shares else None


def _table(
    title: str,
    subject: str,
    columns: Columns,
    comparisons: list[Comparison],
    published: list[Comparison | None],
    notes: list[str],
) -> Table:
    runs = [run for comparison in comparisons for run in comparison.runs]
    caption = f"{subject}; lower is better. {captions.caption(comparisons, METRIC_TITLES)} {captions.QUOTED}"
    facts = captions.facts(comparisons, METRIC_TITLES)
    ours = [comparison for comparison in published if comparison]
    notes = [*captions.repeats_note(comparisons), *notes, *captions.standing_notes([*comparisons, *ours])]
    if not any(comparison.scored("fid") for comparison in comparisons):
        notes.append("FID was not scored.")
    if ours:
        schedule = captions.schedule([run for comparison in ours for run in comparison.runs])
        facts["published"] = " ".join(
            (schedule, captions.measures(ours, METRIC_TITLES), *captions.repeats_note(ours))
        )
        notes.append(
            f"Published: roofbench's own stored runs on the same dataset and split. {facts['published']}"
        )
    return Table.from_columns(title, columns, caption, [*notes, *captions.credit_note(runs[0])], facts)


def _behind_best(comparison: Comparison) -> list[Cell]:
    leader = comparison.ranked()[0]
    best, cells = estimate(leader, "rmmd"), []
    for entry in comparison.entries.values():
        own = None if entry is leader or entry.shortfall else estimate(entry, "rmmd")
        gap = paired(operator.sub, own, best) if own and best else None
        cells.append(Cell.number(gap.value, "+.2f", gap.interval) if gap else Cell())
    return cells


def _paper_columns(held_out: int | None, methods: Sequence[str]) -> Columns:
    figures = FIGURES.get(held_out, {})
    specs = {"rmmd": ".1f" if held_out else ".2f", "fid": ".1f"}  # as the paper prints them
    return {
        Column(f"paper_{column_key(metric)}", METRIC_TITLES[metric], numeric=True, group="Paper (quoted)"): [
            Cell.number(figures[one][metric], spec) if one in figures else Cell() for one in methods
        ]
        for metric, spec in specs.items()
    }


def _published_like(comparison: Comparison, published: Sequence[Run]) -> Comparison | None:
    """The published runs of the same methods on the very same roofs."""
    wanted = {run.data_key for run in comparison.runs}
    by_method = grouped((run for run in published if run.data_key in wanted), lambda run: run.method)
    complete = [own for own in by_method.values() if {run.data_key for run in own} == wanted]
    runs = [
        run for own in complete for run in own if run.method in comparison.entries or run.role == "control"
    ]
    return Comparison(runs) if runs else None


def _published_columns(ours: Comparison | None, methods: Sequence[str]) -> Columns:
    if ours is None:
        return {}

    def marked(cell: Cell, method: str) -> Cell:
        mark = control_mark(ours, ours.entries[method]) if method in ours.entries else ""
        return replace(cell, note="; ".join(filter(None, (mark, cell.note))))

    columns = score_columns(ours, methods, group="Published", prefix="published_")
    for headline in list(columns)[:1]:
        columns[headline] = list(map(marked, columns[headline], methods))
    return columns
