"""The floorplan table: each held-out group's methods, and the published figures."""

from collections.abc import Sequence

from roofbench.benchmarks.floorplans import QUOTED_FID, QUOTED_GROUP
from roofbench.data.floorplans.datasets import dropped_phrase
from roofbench.floorplans.plan import GROUPS
from roofbench.report.comparison import Comparison, comparisons_by
from roofbench.report.selection import needed
from roofbench.report.tables import rows
from roofbench.report.tables.table import HELD_OUT, METHOD, Cell, Column, Row, Table
from roofbench.runs.scored import Run


def by_group(runs: Sequence[Run]) -> dict[str, Comparison]:
    runs = needed(runs, lambda run: run.task == "floorplans", "this needs floorplan runs")
    return comparisons_by(runs, lambda run: run.split.name.removeprefix("group"))


def floorplans(runs: Sequence[Run]) -> Table:
    groups = by_group(runs)
    parts = list(groups.values())
    body = [
        _group(group)
        | rows.head(within, entry)
        | rows.scores(within, entry, rows.headline(within), intervals=True)
        | rows.training(entry.runs)
        for group, within in groups.items()
        for entry in within.ordered
    ]
    quoted = Column("fid_quoted", "FID on LIFULL (quoted)", numeric=True)
    body += [
        _group(QUOTED_GROUP)
        | {METHOD: Cell(source, note="quoted", name=source), quoted: Cell.number(value, "g")}
        for source, value in QUOTED_FID.items()
    ]
    notes = [
        "A method that does no better than drawing nothing counts as below the control.",
        "The quoted figures are those given in the reproduction by Theocharis et al., on LIFULL plans. "
        "FID depends on the backbone and rises with fewer plans, so compare only rows scored alike.",
    ]
    if dropped := parts[0].split.dataset.dropped:
        notes.append(f"{dropped_phrase(dropped)}.")
    return rows.results_table("Floorplans", "Room layouts from bubble diagrams.", parts, body, notes)


def _group(group: str) -> Row:
    return {HELD_OUT: Cell(group, note=f"{GROUPS[group]} rooms")}
