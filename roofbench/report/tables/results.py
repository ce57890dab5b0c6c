"""Tables 1 and 2 of the paper, with its figures and our published ones beside them, and the diagnostics."""

from collections.abc import Sequence
from dataclasses import replace

from roofbench.benchmarks.paper import FIGURES, PQ_NET_HELD_OUT_SHARE
from roofbench.metrics import values_of
from roofbench.report import captions
from roofbench.report.comparison import Comparison, comparisons_by_count
from roofbench.report.selection import grouped, in_papers_tables, in_table1, needed
from roofbench.report.tables import rows
from roofbench.report.tables.table import HELD_OUT, Cell, Row, Table, joined
from roofbench.runs.sample import FLOOR
from roofbench.runs.scored import Run

RIGHT_COUNT = (
    "The share of samples that have the held-out number of primitives. PQ-Net cannot be told a count; "
    f"the paper quotes about {PQ_NET_HELD_OUT_SHARE:.0%} for it."
)


def table1(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    within = Comparison(needed(runs, in_table1, "Table 1 needs runs on a random split or on folds"))
    ours = _published_like(within, published)
    body = [
        rows.head(within, entry)
        | rows.scores(within, entry, rows.headline(within))
        | (rows.behind_best(within, entry) if within.repeated else {})
        | rows.training(entry.runs)
        | _published(ours, entry.method)
        | _quoted(None, entry.method)
        for entry in within.ordered
    ]
    subject = "Quality of the generated roofs."
    return _table("Table 1", subject, [within], body, [ours], rows.hardware_note(within.runs))


def table2(runs: Sequence[Run], published: Sequence[Run] = ()) -> Table:
    """Side by side, rows stand in the order of the lowest held-out count."""
    need = "Table 2 needs runs on the splits without3 or without4"
    parts = comparisons_by_count(needed(runs, lambda run: run.split.held_out_count, need))
    ours = {count: _published_like(within, published) for count, within in parts.items()}
    entries = [entry for within in parts.values() for entry in within.ordered]
    entries.sort(key=lambda entry: entry.role == "control")
    wide, tall = {entry.method: rows.name(entry.runs[0]) for entry in entries}, []
    for count, within in parts.items():
        cells = {method: _held_out(within, method, ours[count]) for method in wide}
        split = {HELD_OUT: Cell(f"{count} primitives")}
        tall += [split | rows.name(entry.runs[0]) | cells[entry.method] for entry in within.ordered]
        for method, row in wide.items():
            row |= rows.under(captions.split_name(within.split), f"without{count}", cells[method])
    notes = [
        f"{label} also trains on its training roofs less one primitive, so it meets the held-out count, "
        "though never a held-out roof."
        for label in dict.fromkeys(
            one.label for one in entries if one.runs[0].training.settings.get("part_share")
        )
    ]
    subject = "Roofs with a number of primitives that training never saw."
    table = _table("Table 2", subject, [*parts.values()], tall, [*ours.values()], notes)
    return replace(table, rows=[*wide.values()], tall_rows=tall)


def diagnostics(runs: Sequence[Run]) -> Table:
    """On Table 1's split or else the lowest held-out count, or else the leaderboard's split."""
    runs = needed(runs, lambda run: run.task == "roofs", "the diagnostics need runs that generate roofs")
    within = next(iter(comparisons_by_count([*filter(in_papers_tables, runs)] or runs).values()))
    values = [value for value in within.values.values() if value.diagnostic or value == within.ranking]
    again = ("redrawn_share", "Drawn again", "The share of draws that gave no usable roof.")
    body = [
        rows.head(within, entry)
        | rows.scores(within, entry, values)
        | rows.share(*again, entry.mean(lambda run: run.sampling.redrawn_share), higher_is_better=False)
        for entry in within.ordered
    ]
    note = "There is no floor row: no fresh roofs from the same source were scored."
    if floor := within.entries.get(FLOOR):
        note = f"{floor.label}: other roofs from the same source, so the floor that a method can hope for."
    return rows.results_table("Diagnostics", "Does a method learn, or only copy?", [within], body, [note])


def _held_out(within: Comparison, method: str, ours: Comparison | None) -> Row:
    entry = within.entries.get(method)
    right = entry.mean(_count_share) if entry else None
    return (
        rows.standing(within, entry)
        | rows.scores(within, entry, rows.headline(within))
        | rows.share("count_share", "Right count", RIGHT_COUNT, right, higher_is_better=True)
        | _published(ours, method)
        | _quoted(within.split.held_out_count, method)
    )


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
    facts, caveats = {}, [captions.QUOTED]
    bound = {captions.QUOTED: "paper_"} | dict.fromkeys(rows.hardware_note(parts[0].runs), "train_seconds")
    if any(entry.shortened and not within.control for within in parts for entry in within.entries.values()):
        notes.append("With no shuffled control, a shortened run could not be checked for undertraining.")
    if not any("fid" in within.values for within in parts):
        notes.append("FID was not scored.")
    if ours := [within for within in published if within]:
        schedule = captions.schedules(ours)
        measures = captions.measures(ours, [value.name for value in rows.headline(ours[0])])
        repeats = captions.repeats_note(ours) * any(within.repeated for within in ours)
        facts["published"] = f"{schedule} {measures} {repeats}".strip()
        caveats.append(f"Published: roofbench's stored runs on the same split. {schedule}")
        notes.append(f"Of the published runs: {measures} {repeats}".strip())
        bound |= dict.fromkeys((caveats[-1], notes[-1]), "published_")
    table = rows.results_table(title, subject, parts, body, notes)
    return replace(table, caveats=[*caveats, *table.caveats], facts={**table.facts, **facts}, bound=bound)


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
        cells[first] = replace(cells[first], note=joined(*rows.marks(ours, entry)))
    return rows.under("Published", "published", cells)
