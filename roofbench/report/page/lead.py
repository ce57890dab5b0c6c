"""The first screen: which method leads, on what data, and what that does and does not show."""

from collections import Counter
from typing import NamedTuple

from roofbench.report import captions
from roofbench.report.comparison import Comparison, Entry, best_first
from roofbench.report.tables import rows
from roofbench.report.tables.table import Table


class Lead(NamedTuple):
    heading: str
    shows: str
    does_not_show: str


def lead(within: Comparison, claims: Table | None) -> Lead:
    dataset, value = within.split.dataset, within.ranking
    where = captions.split_phrase(within)
    if not within.ranked:
        heading, shows = f"No method is ranked on {dataset.label}", f"The table says why ({where})."
    else:
        first, *others = within.ranked
        tied = [one.label for one in within.ranked if one.score(value.name) == first.score(value.name)]
        verb = "tie for the lead" if len(tied) > 1 else "leads" if others else "is the only ranked method"
        heading = f"{captions.listed(tied)} {verb} on {dataset.label}"
        direction = "higher" if value.higher_is_better else "lower"
        shows = f"{first.label} scores {_score(within, first)}"
        shows += f" by {value.title} ({direction} is better; {where})."
        controls = best_first(value, (one for one in within.entries.values() if one.role == "control"))
        yardstick = [within.entries["replay"]] if "replay" in within.entries else controls[:1]
        shows += "".join(_against(within, first, other) for other in [*others[:1], *yardstick])
    return Lead(heading, shows, " ".join(_limits(within, claims)))


def _score(within: Comparison, entry: Entry) -> str:
    return format(entry.estimates[within.ranking.name].value, within.ranking.format)


def _against(within: Comparison, first: Entry, other: Entry) -> str:
    ours, theirs = rows.comparable(within, first), rows.comparable(within, other)
    if not (ours and theirs):
        return ""
    who = f"{other.label}, {'the best control' if other.role == 'control' else 'ranked next'},"
    who = "Merely copying the training set" if other.method == "replay" else who
    pair = (ours, theirs) if within.ranking.higher_is_better else (theirs, ours)
    if not (interval := rows.difference(within.ranking, *pair).interval):
        return f" {who} scores {_score(within, other)}."
    low, high = interval
    verdict = "clearly worse" if low > 0 else "clearly better" if high < 0 else "not clearly different"
    return f" {who} scores {_score(within, other)}, which is {verdict}."


def _limits(within: Comparison, claims: Table | None) -> list[str]:
    papers = [run for run in within.runs if run.role == "paper"]
    trained = [entry for entry in within.entries.values() if entry.runs[0].training.steps]
    limits = []
    if reduced := [run.label for run in papers if not run.training.recipe_is_full]:
        who = "The paper's methods" if len(reduced) == len(papers) else captions.listed(reduced)
        limits.append(
            f"{who} ran with reduced networks or another recipe, which does not test the paper's claims."
        )
    elif shortened := [run for run in papers if run.training.shortened]:
        share = captions.listed(map(captions.share_of_schedule, shortened))
        limits.append(f"The paper's methods had its networks and recipe, but only {share} of its schedule.")
    if len({entry.runs[0].training.steps for entry in trained}) > 1:
        limits.append("The methods trained for different numbers of steps.")
    if any(len(entry.runs) == 1 for entry in trained):
        limits.append("With one run of a method, the luck of training is not measured.")
    if within.split.dataset.synthetic:
        limits.append("The data is synthetic, and real data may order the methods otherwise.")
    if claims and papers and not reduced:
        tally = sorted(Counter(cell.text for cell in claims.cells("verdict")).items())
        limits.append(f"Of its claims: {captions.listed(f'{count} {verdict}' for verdict, count in tally)}.")
    return limits or ["The order holds for this dataset and these metrics alone."]
