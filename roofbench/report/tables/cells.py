"""Cells that several tables share: a method's name, its standing, and its scores."""

from collections.abc import Iterable, Sequence

from roofbench.report.bootstrap import estimate
from roofbench.report.captions import METRIC_TITLES
from roofbench.report.comparison import Comparison, Entry
from roofbench.report.tables.table import Cell, Column, duration

Columns = dict[Column, Sequence[Cell]]
ROLE_NOTES = {"extra": "not from the paper", "external": "supplied samples"}


def name_column(entries: Iterable[Entry]) -> Columns:
    return {
        Column("method", "Method"): [Cell(one.label, note=ROLE_NOTES.get(one.role, "")) for one in entries]
    }


def standing_column(comparison: Comparison, methods: Sequence[str]) -> Columns:
    """The rank by released RMMD, or why there is none."""
    ranked = comparison.ranked()
    scores = [entry.score("rmmd") for entry in ranked]

    def cell(entry: Entry | None) -> Cell:
        if entry is None or entry.role == "control":
            return Cell("control" if entry else "not run")
        mark = control_mark(comparison, entry)
        if entry in ranked:
            return Cell.number(scores.index(entry.score("rmmd")) + 1, "d", note=mark)
        return Cell(mark) if comparison.undertrained(entry) else Cell("not ranked", note=mark)

    return {Column("rank", "Rank", numeric=True): [cell(comparison.entries.get(one)) for one in methods]}


def control_mark(comparison: Comparison, entry: Entry) -> str:
    if comparison.undertrained(entry):
        return "undertrained"
    return "below shuffled" if comparison.below_control(entry) else ""


def training_cell(entry: Entry) -> Cell:
    seconds = entry.mean(lambda run: run.training.train_seconds)
    if seconds is None or entry.role == "control":
        return Cell()
    others = max(run.training.shared_with for run in entry.runs)
    return Cell(duration(seconds), seconds, note=f"GPU shared by {others + 1}" if others else "")


def share_cell(share: float | None) -> Cell:
    return Cell() if share is None else Cell.number(share, ".1%")


def score_columns(
    comparison: Comparison, methods: Sequence[str], group: str = "", prefix: str = ""
) -> Columns:
    """A column for each headline metric that was scored."""
    return {
        Column(prefix + column_key(metric), title, numeric=True, group=group): score_cells(
            comparison, methods, metric
        )
        for metric, title in METRIC_TITLES.items()
        if comparison.scored(metric)
    }


def column_key(metric: str) -> str:
    return "rmmd_released" if metric == "rmmd" else metric.replace("-", "_")


def score_cells(comparison: Comparison, methods: Sequence[str], metric: str, spec: str = ".2f") -> list[Cell]:
    comparison.basis(metric)
    ranked = comparison.ranked()
    rivals = [score for entry in ranked if (score := entry.score(metric)) is not None]
    best = min(rivals) if metric in METRIC_TITLES and len(rivals) > 1 else None

    def cell(entry: Entry) -> Cell:
        result = estimate(entry, metric)
        if result is None:
            scored = all(metric in run.scores for run in entry.runs)
            return Cell("no score" if scored else "not scored", note=shortfall_note(entry))
        interval = result.interval if comparison.repeated else None
        bold = result.value == best and entry in ranked
        return Cell.number(result.value, spec, interval, shortfall_note(entry), bold)

    return [cell(comparison.entries[one]) if one in comparison.entries else Cell() for one in methods]


def shortfall_note(entry: Entry) -> str:
    if entry.shortfall is None:
        return ""
    sampling, worst = entry.shortfall.sampling, " at worst" if len(entry.runs) > 1 else ""
    delivered = f"only {sampling.delivered:,}" if sampling.delivered else "none"
    return f"{delivered} of {sampling.requested:,} roofs{worst}"
