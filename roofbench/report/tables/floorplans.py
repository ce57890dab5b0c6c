"""The floorplan table: each held-out group's methods, and the published figures."""

from collections.abc import Sequence

from roofbench.benchmarks.floorplans import QUOTED_FID, QUOTED_GROUP, RUN_PREFIX
from roofbench.data.floorplans.datasets import dropped_phrase
from roofbench.files import read_record
from roofbench.floorplans.plan import GROUPS
from roofbench.report.bootstrap import estimate
from roofbench.report.captions import dataset_phrase, listed, schedule
from roofbench.report.comparison import Comparison, Entry, require_same
from roofbench.report.tables.cells import share_cell, training_cell
from roofbench.report.tables.table import Cell, Column, Table
from roofbench.runs.records import About
from roofbench.runs.scored import Run

CONTROL = f"{RUN_PREFIX}shuffled"
COLUMNS = (
    Column("group", "Held out"),
    Column("method", "Method"),
    Column("fid", "FID", numeric=True),
    Column("compatibility", "Compatibility", numeric=True),
    Column("undrawn", "Undrawn rooms", numeric=True),
    Column("train_seconds", "Training", numeric=True),
    Column("fid_quoted", "FID on LIFULL (quoted)", numeric=True),
)


def floorplan_table(groups: dict[str, Comparison]) -> Table:
    rows = [
        _row(group, within, entry) for group, within in groups.items() for entry in within.entries.values()
    ]
    rows += [
        [_group_cell(QUOTED_GROUP), Cell(source, note="quoted"), *[Cell()] * 4, Cell.number(value, "g")]
        for source, value in QUOTED_FID.items()
    ]
    runs = [run for within in groups.values() for run in within.runs]
    splits = "; ".join(
        f"group {group} held out, {within.split.train:,} to train and {within.split.test:,} to test"
        for group, within in groups.items()
    )
    facts = {
        "dataset": dataset_phrase(runs[0]).removeprefix("Dataset: "),
        "dataset_digest": runs[0].split.dataset.digest,
        "schedule": schedule(runs),
        "metrics": _measures(groups),
    }
    caption = f"Dataset: {facts['dataset']}; {splits}. {facts['schedule']} {facts['metrics']}"
    return Table("Floorplans from bubble diagrams", COLUMNS, rows, caption, _notes(groups, runs), facts)


def _group_cell(group: str) -> Cell:
    return Cell(group, note=f"{GROUPS[group]} rooms")


def _row(group: str, within: Comparison, entry: Entry) -> list[Cell]:
    def cell(metric: str) -> Cell:
        result = estimate(entry, metric)
        return Cell.number(result.value, interval=result.interval) if result else Cell("not scored")

    return [
        _group_cell(group),
        Cell(entry.label, note=_standing(within, entry)),
        cell("fid"),
        cell("compatibility"),
        share_cell(entry.score("undrawn")),
        training_cell(entry),
        Cell(),
    ]


def _standing(within: Comparison, entry: Entry) -> str:
    if entry.role == "control":
        return "control"
    own, control = entry.score("compatibility"), within.entries.get(CONTROL)
    bars = [entry.score("edges"), control.score("compatibility") if control else None]
    if own is None or all(bar is None or own < bar for bar in bars):
        return ""
    return "undertrained" if entry.shortened else "below control"


def _measures(groups: dict[str, Comparison]) -> str:
    def counted(metric: str) -> str:
        bases = {group: within.basis(metric) for group, within in groups.items()}
        return listed(
            f"{basis.samples:,} samples of {basis.references or groups[group].split.test:,} test plans"
            + (f" in group {group}" if len(groups) > 1 else "")
            for group, basis in bases.items()
            if basis.samples
        )

    def having(metric: str) -> list[Run]:
        return [run for one in groups.values() for run in one.runs if run.scores.get(metric) is not None]

    phrases = [f"Compatibility on {counted('compatibility')}."] if having("compatibility") else []
    if runs := having("fid"):
        require_same(runs, "fid backbone", lambda run: run.about.get("fid", About()).backbone)
        backbone = runs[0].about.get("fid", About()).backbone
        phrases.append(f"FID with backbone {backbone} on {counted('fid')}.")
    return " ".join(phrases)


def _notes(groups: dict[str, Comparison], runs: Sequence[Run]) -> list[str]:
    notes = [
        "Lower is better. Compatibility is the number of room pairs whose adjacency is not the diagram's."
    ]
    edges = {group: within.runs[0].scores.get("edges") for group, within in groups.items()}
    if scored := [f"{count:.2f} in group {group}" for group, count in edges.items() if count is not None]:
        notes[0] += f" A layout in which no rooms touch, or none is drawn, would score {listed(scored)}."
    seeds = max(len(entry.runs) for within in groups.values() for entry in within.entries.values())
    notes.append(
        f"Means of up to {seeds} runs, with 95% bootstrap intervals over runs (compatibility: and plans)."
        if seeds > 1
        else "One run a row. Intervals are 95% bootstrap intervals over the test plans."
    )
    if any(
        _standing(within, one) not in ("", "control")
        for within in groups.values()
        for one in within.entries.values()
    ):
        notes.append(
            "Undertrained (on a shortened schedule) or below control (on the full one): "
            "no better on compatibility than the control, or than drawing nothing."
        )
    notes.append(
        "The quoted figures are those given in the reproduction by Theocharis et al., on LIFULL plans. "
        "FID depends on the backbone and rises with fewer plans, so compare only rows that were scored alike."
    )
    if dropped := read_record(runs[0].split_folder / "split.json")["dataset"].get("dropped"):
        notes.append(f"{dropped_phrase(dropped)}.")
    return notes
