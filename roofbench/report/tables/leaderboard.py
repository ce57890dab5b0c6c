"""The leaderboard and the footprints' table, which give paired intervals even from one seed."""

from collections.abc import Sequence
from dataclasses import replace

from roofbench.data.splits import LEADERBOARD
from roofbench.report import captions
from roofbench.report.bootstrap import paired
from roofbench.report.comparison import Comparison, Entry
from roofbench.report.selection import needed
from roofbench.report.tables import rows
from roofbench.report.tables.table import Cell, Column, Row, Table
from roofbench.runs.sample import FLOOR
from roofbench.runs.scored import Run

AGAINST_REPLAY = "The paired difference from replay. Below 0, the row does better than copying."
GAP_CLOSED = (
    "The share of the way from replay (0%) to the floor of fresh roofs (100%), on the metric that ranks. "
    "It is left out if the floor is not clearly better than replay."
)


def leaderboard(runs: Sequence[Run]) -> Table:
    need = "the leaderboard needs runs on the split named leaderboard"
    within = Comparison(needed(runs, lambda run: run.split.name == LEADERBOARD, need))
    others = [one for one in within.values.values() if not one.diagnostic or one.limit is not None]
    body = [
        rows.head(within, entry)
        | rows.scores(within, entry, [within.ranking], intervals=True)
        | rows.behind_best(within, entry)
        | _against_controls(within, entry)
        | rows.scores(within, entry, [one for one in others if one != within.ranking], intervals=True)
        | schedule(entry.runs[0])
        for entry in within.ordered
    ]
    subject = "Each method's samples against further test roofs, which no run has seen."
    table = rows.results_table("Leaderboard", subject, [within], body)
    own = "Each row gives its own budget and steps."
    caption = table.caption.replace(captions.schedule(within.runs), own)
    return replace(table, caption=caption, facts={**table.facts, "schedule": own})


def footprints(runs: Sequence[Run]) -> Table:
    within = Comparison(needed(runs, lambda run: run.task == "footprints", "this table needs footprint runs"))
    body = [
        rows.head(within, entry)
        | rows.scores(within, entry, within.values.values(), intervals=True)
        | rows.behind_best(within, entry)
        | rows.training(entry.runs)
        for entry in within.ordered
    ]
    subject = "Roofs made for given footprints, against the true roofs."
    return rows.results_table("Footprints", subject, [within], body, rows.hardware_note(within.runs))


def schedule(run: Run) -> Row:
    """The run's own budget and steps."""
    made, budget, steps = run.training, Cell(), Cell()
    if made.steps:
        budget = Cell(made.budget, note="" if made.recipe_is_full else "reduced")
        steps = Cell.number(made.steps, ",")
    return {
        Column("budget", "Budget", importance=2): budget,
        Column("steps", "Steps", numeric=True, importance=2): steps,
    }


def _against_controls(within: Comparison, entry: Entry) -> Row:
    replay, floor = (rows.comparable(within, within.entries.get(name)) for name in ("replay", FLOOR))
    own, against, closed = rows.comparable(within, entry), Cell(), Cell()
    if own and replay and entry.method != "replay":
        against = rows.difference(within.ranking, own, replay)
    whole = rows.difference(within.ranking, replay, floor).interval if replay and floor else None
    is_honest = entry.role == "control" or not entry.excesses
    if own and replay and floor and whole and whole[0] > 0 and is_honest:
        found = paired(lambda ours, start, end: (start - ours) / (start - end), own, replay, floor)
        closed = Cell.number(found.value, ".0%", found.interval if own not in (replay, floor) else None)
    return {
        rows.compared("against_replay", "Against replay", AGAINST_REPLAY): against,
        rows.compared("gap_closed", "Gap closed", GAP_CLOSED, higher_is_better=True, importance=2): closed,
    }
