"""The sentences that say what a table's figures were measured on, and how."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import multimode

from roofbench.report.comparison import CONTROL, Comparison, experiment, grouped
from roofbench.runs.records import Split
from roofbench.runs.scored import Run

METRIC_TITLES = {"rmmd": "RMMD released", "rmmd-exact": "RMMD exact", "fid": "FID"}
QUOTED = (
    "The paper's figures are quoted. They come from other data (its authors' 502 houses) "
    "and its own FID set-up, so compare the order of the methods, not the values."
)


def listed(items: Iterable[str]) -> str:
    *most, last = dict.fromkeys(items)
    return f"{', '.join(most)} and {last}" if most else last


def caption(comparisons: Sequence[Comparison], metrics: Iterable[str]) -> str:
    """Dataset, splits, schedule, sample counts, variants and backbone."""
    runs = [run for comparison in comparisons for run in comparison.runs]
    splits = "; ".join(map(split_phrase, comparisons))
    return f"{dataset_phrase(runs[0])}; {splits}. {schedule(runs)} {measures(comparisons, metrics)}".strip()


def facts(comparisons: Sequence[Comparison], metrics: Iterable[str]) -> dict[str, str]:
    runs = [run for comparison in comparisons for run in comparison.runs]
    return {
        "dataset": dataset_phrase(runs[0]).removeprefix("Dataset: "),
        "dataset_digest": runs[0].split.dataset.digest,
        "split": " ".join(dict.fromkeys(run.split.name for run in runs)),
        "schedule": schedule(runs),
        "metrics": measures(comparisons, metrics),
    }


def dataset_phrase(run: Run) -> str:
    dataset = run.split.dataset
    synthetic = " (synthetic)" if dataset.synthetic and "synthetic" not in dataset.label.lower() else ""
    return f"Dataset: {dataset.label}{synthetic}, {dataset.roofs:,} in all"


def split_phrase(comparison: Comparison) -> str:
    split = comparison.split
    if experiment(comparison.runs[0]) == "folds":
        sizes = {run.split.name: run.split.test for run in comparison.runs}
        return f"cross-validation on {listed(sorted(sizes))}, {sum(sizes.values()):,} test roofs in all"
    return f"{split_name(split)}, {split.train:,} to train and {split.test:,} to test"


def split_name(split: Split) -> str:
    return f"{split.held_out_count} primitives held out" if split.held_out_count else f"{split.name} split"


def schedule(runs: Sequence[Run]) -> str:
    text = f"Budget {listed(run.training.budget for run in runs)}"
    trained = [run for run in runs if run.training.steps is not None]
    by_steps = sorted(grouped(trained, lambda run: run.training.steps).values(), key=len, reverse=True)
    if by_steps:
        usual, *others = by_steps
        text += f", {usual[0].training.steps:,} steps"
        exceptions = "; ".join(f"{_labels(own)}: {own[0].training.steps:,}" for own in others)
        text += f" ({exceptions})" if others else ""
    if shortened := [run for run in runs if run.training.shortened]:
        whom = "" if len(shortened) == len(trained) else f" for {_labels(shortened)}"
        text += f". The schedule was shortened{whom}: fewer steps or narrower networks than the full recipe"
    return text + "."


def measures(comparisons: Sequence[Comparison], metrics: Iterable[str]) -> str:
    by_count = defaultdict(list)
    for metric in metrics:
        for comparison in comparisons:
            basis = comparison.basis(metric)
            name = f"RMMD variant {basis.variant}" if metric.startswith("rmmd") else metric
            name = f"FID with backbone {basis.backbone}" if metric == "fid" else name
            if basis.references:
                name += f" (against {basis.references:,} of the test roofs)"
            by_count[basis.samples].append(name)
    phrases = [f"{listed(names)} on {count:,} samples" for count, names in by_count.items() if count]
    return "; ".join(phrases) + "." if phrases else ""


def repeats_note(comparisons: Sequence[Comparison]) -> list[str]:
    if not any(comparison.repeated for comparison in comparisons):
        return []
    entries = [entry for comparison in comparisons for entry in comparison.entries.values()]
    usual = max(multimode(len(entry.runs) for entry in entries))
    others = dict.fromkeys(f"{one.label}: {len(one.runs)}" for one in entries if len(one.runs) != usual)
    runs = f"Means of {usual} runs" if usual > 1 else "One run a row, or the mean of several"
    exceptions = f" ({'; '.join(others)})" if others else ""
    return [
        f"{runs}{exceptions}, with 95% bootstrap intervals: "
        "over runs and then test roofs for RMMD, over runs alone for the rest."
    ]


def standing_notes(comparisons: Sequence[Comparison]) -> list[str]:
    """Explains those marks that the table uses."""
    pairs = [(comparison, entry) for comparison in comparisons for entry in comparison.entries.values()]
    notes = {
        "Undertrained: on a shortened schedule and below the shuffled control "
        "(no better on released RMMD), so not ranked.": any(
            within.undertrained(entry) for within, entry in pairs
        ),
        "Below shuffled: no better than the shuffled control (released RMMD).": any(
            within.below_control(entry) and not entry.shortened for within, entry in pairs
        ),
        "Where no shuffled control was given, a shortened run could not be checked for undertraining.": any(
            entry.shortened and CONTROL not in within.entries for within, entry in pairs
        ),
        "Scores from fewer roofs than were asked for do not compare with the rest, and are not ranked.": any(
            entry.shortfall for _, entry in pairs
        ),
    }
    return [note for note, applies in notes.items() if applies]


def credit_note(run: Run) -> list[str]:
    return [f"Data: {run.split.dataset.credit}"] if run.split.dataset.credit else []


def _labels(runs: Iterable[Run]) -> str:
    return listed(run.label for run in runs)
