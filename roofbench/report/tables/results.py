"""Tables 1 and 2 of the paper, with its figures and our published ones beside them, and the diagnostics."""

import operator
from collections.abc import Sequence
from dataclasses import replace

from roofbench.benchmarks.paper import FIGURES, PQ_NET_HELD_OUT_SHARE
from roofbench.metrics import values_of
from roofbench.report import captions
from roofbench.report.bootstrap import paired
from roofbench.report.comparison import Comparison, Entry, comparisons_by_count, grouped, needed
from roofbench.report.tables import rows
from roofbench.report.tables.table import Cell, Column, Row, Table
from roofbench.runs.scored import Run

RIGHT_COUNT = (
    "The share of samples that have the held-out number of primitives. PQ-Net cannot be told a count; "
    f"the paper quotes about {PQ_NET_HELD_OUT_SHARE:.0%} for it."
)


def table1(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    runs = needed(
        runs, lambda run: not run.split.held_out_count, "Table 1 needs runs on a random split or on folds"
    )
    within = Comparison(runs)
    ours = _published_like(within, published)
    body = [
        rows.name(entry.runs[0])
        | rows.standing(within, entry)
        | rows.scores(within, entry, rows.headline(within))
        | (behind_best(within, entry) if within.repeated else {})
        | rows.training(entry.runs)
        | _published(ours, method)
        | _quoted(None, method)
        for method, entry in within.entries.items()
    ]
    hardware = [run.training.hardware for run in runs if run.training.steps and run.training.hardware]
    notes = [f"Training times are for one run, on {captions.listed(hardware)}."] if hardware else []
    return _table("Table 1", "Quality of the generated roofs.", [within], body, [ours], notes)


def table2(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    runs = needed(
        runs, lambda run: run.split.held_out_count, "Table 2 needs runs on the splits without3 or without4"
    )
    parts = comparisons_by_count(runs)
    ours = {count: _published_like(within, published) for count, within in parts.items()}
    body = {run.method: rows.name(run) for run in runs}
    for method, row in body.items():
        for count, within in parts.items():
            entry = within.entries.get(method)
            cells = rows.standing(within, entry) | rows.scores(within, entry, rows.headline(within))
            cells |= rows.share(
                "count_share", "Right count", RIGHT_COUNT, entry.mean(_count_share) if entry else None
            )
            cells |= _published(ours[count], method) | _quoted(count, method)
            row |= rows.under(captions.split_name(within.split), f"without{count}", cells)
    notes = [
        f"{label} also trains on its training roofs less one primitive, so it meets the held-out count, "
        "though never a held-out roof."
        for label in dict.fromkeys(run.label for run in runs if run.training.settings.get("part_share"))
    ]
    subject = "Roofs with a number of primitives that training never saw."
    return _table("Table 2", subject, [*parts.values()], [*body.values()], [*ours.values()], notes)


def diagnostics(runs: Sequence[Run]) -> Table:
    """On Table 1's split or, where no run is on it, on the lowest held-out count."""
    within = next(iter(comparisons_by_count(runs).values()))
    values = [value for value in within.values.values() if value.diagnostic or value == within.ranking]
    again = ("redrawn_share", "Drawn again", "The share of draws that gave no usable roof.")
    body = [
        rows.name(entry.runs[0])
        | rows.scores(within, entry, values)
        | rows.share(*again, entry.mean(lambda run: run.sampling.redrawn_share))
        for entry in within.entries.values()
    ]
    note = "There is no floor row: no fresh roofs from the same source were scored."
    if floor := within.entries.get("fresh"):
        note = f"{floor.label}: other roofs from the same source, so the floor that a method can hope for."
    return rows.results_table("Diagnostics", "Does a method learn, or only copy?", [within], body, [note])


def behind_best(within: Comparison, entry: Entry) -> Row:
    if len(within.ranked) < 2:
        return {}
    value, cell = within.ranking, Cell()
    if entry is not within.ranked[0] and not entry.shortfall and value.name in entry.estimates:
        gap = paired(operator.sub, entry.estimates[value.name], within.ranked[0].estimates[value.name])
        cell = Cell.number(gap.value, f"+{value.format}", gap.interval)
    meaning = f"The paired difference in {value.title} from the method ranked first."
    return {Column("behind_best", "Behind best", numeric=True, meaning=meaning): cell}


def _count_share(run: Run) -> float | None:
    shares = run.sampling.count_shares
    return shares.get(str(run.split.held_out_count), 0.0) if shares else None


def _table(
    title: str,
    subject: str,
    parts: list[Comparison],
    body: list[Row],
    published: list[Comparison | None],
    notes: list[str],
) -> Table:
    facts = {}
    if any(entry.shortened and not within.control for within in parts for entry in within.entries.values()):
        notes.append("With no shuffled control, a shortened run could not be checked for undertraining.")
    if not any("fid" in within.values for within in parts):
        notes.append("FID was not scored.")
    if ours := [within for within in published if within]:
        schedule = captions.schedule([run for within in ours for run in within.runs])
        measures = captions.measures(ours, [value.name for value in rows.headline(ours[0])])
        repeats = captions.repeats_note(ours) * any(within.repeated for within in ours)
        facts["published"] = f"{schedule} {measures} {repeats}".strip()
        notes.append(
            f"Published: roofbench's own stored runs on the same dataset and split. {facts['published']}"
        )
    table = rows.results_table(title, subject, parts, body, notes)
    return replace(table, caption=f"{table.caption} {captions.QUOTED}", facts={**table.facts, **facts})


def _quoted(held_out: int | None, method: str) -> Row:
    figures = FIGURES.get(held_out, {}).get(method)
    specs = {"rmmd": ".1f" if held_out else ".2f", "fid": ".1f"}  # as the paper prints them
    cells = {
        rows.column_of(values_of()[name]): Cell.number(figures[name], spec) if figures else Cell()
        for name, spec in specs.items()
    }
    return rows.under("Paper (quoted)", "paper", cells)


def _published_like(within: Comparison, published: Sequence[Run]) -> Comparison | None:
    """The published runs of the same methods on the very same roofs."""
    wanted = {run.data_key for run in within.runs}
    by_method = grouped((run for run in published if run.data_key in wanted), lambda run: run.method)
    complete = [own for own in by_method.values() if {run.data_key for run in own} == wanted]
    runs = [run for own in complete for run in own if run.method in within.entries or run.role == "control"]
    return Comparison(runs) if runs else None


def _published(ours: Comparison | None, method: str) -> Row:
    if ours is None:
        return {}
    entry = ours.entries.get(method)
    cells = rows.scores(ours, entry, rows.headline(ours))
    if entry and (first := next(iter(cells), None)):
        cells[first] = replace(cells[first], note=rows.marks(ours, entry))
    return rows.under("Published", "published", cells)
