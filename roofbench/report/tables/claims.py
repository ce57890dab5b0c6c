"""The paper's claims against our runs: the measured gap, its paired interval, and a verdict."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from roofbench.benchmarks.paper import CLAIMS, Claim
from roofbench.report import captions
from roofbench.report.bootstrap import Estimate, paired
from roofbench.report.comparison import Comparison, comparisons_by_count
from roofbench.report.selection import in_papers_tables, needed
from roofbench.report.tables.table import ESSENTIAL, Cell, Column, Row, Table, joined
from roofbench.runs.scored import Run

RUNS_TO_BE_SURE = 3
Verdict = Literal["reproduced", "contradicted", "holds in these runs", "fails in these runs", "inconclusive"]
_IF_REDUCED: dict[Verdict, Verdict] = {
    "reproduced": "holds in these runs",
    "contradicted": "fails in these runs",
}
VERDICTS = {
    "reproduced": "With the paper's networks and recipe, the gap's interval lies wholly above 0.",
    "contradicted": "With the paper's networks and recipe, the gap's interval lies wholly below 0.",
    "holds in these runs": "The interval lies above 0, but reduced runs do not test the paper's claim.",
    "fails in these runs": "The interval lies below 0, but reduced runs do not test the paper's claim.",
    "inconclusive": "These runs do not decide it, for the reason given.",
    "provisional": f"A method has fewer than {RUNS_TO_BE_SURE} runs, so training's luck is barely measured.",
}
Comparisons = Mapping[int | None, Comparison]


@dataclass(frozen=True)
class Finding:
    claim: Claim
    verdict: Verdict
    reasons: tuple[str, ...]
    gap: float | None = None
    interval: tuple[float, float] | None = None
    provisional: bool = False
    schedule: str = ""
    """For a verdict on the paper: the share of its schedule that the runs had."""


def judge(claim: Claim, comparisons: Comparisons) -> Finding:
    counts = [claim.held_out, None] if claim.kind == "lead-grows" else [claim.held_out]
    methods = (claim.winner, *claim.rivals)
    if absence := _absence(claim.metric, methods, counts, comparisons):
        return Finding(claim, "inconclusive", (absence,))
    involved = [(comparisons[count], comparisons[count].entries[one]) for count in counts for one in methods]
    leads = {rival: _lead(claim, rival, comparisons[claim.held_out]) for rival in claim.rivals}
    gaps = leads
    runs = [run for _, entry in involved for run in entry.runs]
    if claim.kind == "lead-grows":
        if len({(run.training.steps, run.training.recipe_is_full) for run in runs}) > 1:
            return Finding(claim, "inconclusive", ("the runs behind the two gaps differ in steps or recipe",))
        gaps = {one: paired(operator.sub, leads[one], _lead(claim, one, comparisons[None])) for one in leads}
    closest = min(gaps, key=lambda rival: gaps[rival].value)
    interval = _least(list(gaps.values()))

    reasons = [
        f"{problem}: {captions.listed(labels)}"
        for problem, labels in {
            "undertrained": [entry.label for within, entry in involved if within.undertrained(entry)],
            "marked as a copy": [entry.label for _, entry in involved if entry.excesses],
            "the metric is unfit": [entry.label for _, entry in involved if claim.metric in entry.unfit],
            "too few roofs": [entry.label for _, entry in involved if entry.shortfall],
            "shortened, with no shuffled control to check it": [
                entry.label for within, entry in involved if entry.shortened and not within.control
            ],
        }.items()
        if labels
    ]
    if len(steps := sorted({run.training.steps or 0 for run in runs})) > 1:
        reasons.append(
            f"trained for different numbers of steps: {captions.listed(f'{one:,}' for one in steps)}"
        )
    verdict: Verdict = "inconclusive"
    schedule = ""
    if not reasons:
        verdict, reason = _verdict(claim, interval, _least(list(leads.values())))
        reasons.append(reason)
        if not all(run.training.recipe_is_full for run in runs):
            verdict = _IF_REDUCED.get(verdict, verdict)
        elif verdict != "inconclusive":
            schedule = f"at {captions.share_of_schedule(runs[0])} of the paper's schedule"
    if len(gaps) > 1:
        reasons.append(f"strongest rival: {comparisons[claim.held_out].entries[closest].label}")
    provisional = min(len(entry.runs) for _, entry in involved) < RUNS_TO_BE_SURE
    return Finding(claim, verdict, tuple(reasons), gaps[closest].value, interval, provisional, schedule)


def _absence(metric: str, methods: Sequence[str], counts: list[int | None], comparisons: Comparisons) -> str:
    for count in counts:
        if count not in comparisons:
            return f"no runs with {count} primitives held out" if count else "no runs for Table 1"
        comparison = comparisons[count]
        if missing := [method for method in methods if method not in comparison.entries]:
            return f"not run: {captions.listed(missing)}"
        if metric not in comparison.values:
            return f"{metric.upper()} was not scored"
        # A score of 0, which only the test roofs themselves get, leaves nothing to take a share of.
        if unscored := [
            comparison.entries[one].label for one in methods if not comparison.entries[one].score(metric)
        ]:
            return f"no {metric.upper()} for {captions.listed(unscored)}"
    return ""


def _lead(claim: Claim, rival: str, comparison: Comparison) -> Estimate:
    comparison.basis(claim.metric)
    return paired(
        claim.gap, *(comparison.entries[one].estimates[claim.metric] for one in (claim.winner, rival))
    )


def _least(gaps: list[Estimate]) -> tuple[float, float] | None:
    """Above 0 only if every gap's interval is, and below 0 if any one's is."""
    intervals = [gap.interval for gap in gaps if gap.interval]
    if len(intervals) < len(gaps):
        return None
    return min(low for low, _ in intervals), min(high for _, high in intervals)


def _verdict(
    claim: Claim, interval: tuple[float, float] | None, lead: tuple[float, float] | None
) -> tuple[Verdict, str]:
    if interval is None or lead is None:
        return "inconclusive", f"one run gives {claim.metric.upper()} no interval"
    low, high = interval
    if high < 0:
        return "contradicted", "the interval lies below 0"
    if lead[1] < 0:
        return "contradicted", "it trails on this split"
    if low <= 0:
        return "inconclusive", "the interval includes 0"
    if lead[0] <= 0:
        return "inconclusive", "it has no clear lead on this split"
    size = "smaller than" if high < claim.quoted else "larger than" if low > claim.quoted else "in line with"
    return "reproduced", f"the gap is {size} the paper's"


def claims(runs: Sequence[Run]) -> Table:
    comparisons = comparisons_by_count(needed(runs, in_papers_tables, "the claims need runs of Table 1 or 2"))
    rows = [_row(number, judge(claim, comparisons)) for number, claim in enumerate(CLAIMS, start=1)]
    used = list(comparisons.values())
    facts = captions.facts(used, ("rmmd", "fid"))
    caption = f"The paper's claims against our runs. {captions.caption(used, facts)}"
    notes = [
        "Intervals are 95% paired bootstrap intervals: over runs and then test roofs for RMMD, over runs for "
        "FID. A verdict is about this dataset and these steps alone.",
        "The paper's gaps are worked out from its tables. Where one is negative, "
        "those tables do not bear out its statement that the lead grows.",
    ]
    caveats = [captions.QUOTED, *captions.credit_note(used[0].runs[0])]
    return Table("Claims", rows, caption, notes, facts, caveats, VERDICTS)


def _row(number: int, found: Finding) -> Row:
    gap = Cell() if found.gap is None else Cell.number(found.gap, "+.1%", found.interval)
    note = joined("provisional" * found.provisional, found.schedule)
    meaning = (
        "The rival's score less the winner's, as a share of the winner's (of PQ-Net's for its relations, as "
        "in the paper), so a positive gap favours the claim. A lead's growth is its gap less that in Table 1."
    )
    return {
        Column("claim", "Claim", prose=True, importance=ESSENTIAL): Cell(found.claim.text, name=str(number)),
        Column("paper_gap", "Paper (quoted)", numeric=True): Cell.number(found.claim.quoted, "+.1%"),
        Column("gap", "Measured", numeric=True, meaning=meaning, importance=ESSENTIAL): gap,
        Column("verdict", "Verdict", importance=ESSENTIAL): Cell(
            found.verdict, note=note, bold=bool(found.schedule)
        ),
        Column("reason", "Why", prose=True, importance=2): Cell("; ".join(found.reasons)),
    }
