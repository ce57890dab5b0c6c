"""The sentences that say what a table's figures were measured on, and how."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from statistics import multimode

from roofbench.report.comparison import Comparison, experiment, grouped
from roofbench.runs.records import Split
from roofbench.runs.scored import Run

QUOTED = (
    "The paper's figures are quoted. They come from other data (its authors' 502 houses) "
    "and its own FID set-up, so compare the order of the methods, not the values."
)


def listed(items: Iterable[str]) -> str:
    *most, last = dict.fromkeys(items)
    return f"{', '.join(most)} and {last}" if most else last


def facts(comparisons: Sequence[Comparison], metrics: Iterable[str]) -> dict[str, str]:
    runs = [run for comparison in comparisons for run in comparison.runs]
    return {
        "dataset": dataset_phrase(runs[0]),
        "dataset_digest": runs[0].split.dataset.digest,
        "split": " ".join(dict.fromkeys(run.split.name for run in runs)),
        "schedule": schedule(runs),
        "metrics": measures(comparisons, metrics),
    }


def caption(comparisons: Sequence[Comparison], facts: dict[str, str]) -> str:
    """Dataset, splits, schedule, sample counts, variants and backbone."""
    splits = "; ".join(map(split_phrase, comparisons))
    return f"Dataset: {facts['dataset']}; {splits}. {facts['schedule']} {facts['metrics']}".strip()


def dataset_phrase(run: Run) -> str:
    dataset = run.split.dataset
    synthetic = " (synthetic)" if dataset.synthetic and "synthetic" not in dataset.label.lower() else ""
    return f"{dataset.label}{synthetic}, {dataset.roofs:,} in all"


def split_phrase(comparison: Comparison) -> str:
    split = comparison.split
    if experiment(comparison.runs[0]) == "folds":
        sizes = {run.split.name: run.split.test for run in comparison.runs}
        return f"cross-validation on {listed(sorted(sizes))}, {sum(sizes.values()):,} to test in all"
    return f"{split_name(split)}, {split.train:,} to train and {split.test:,} to test"


def split_name(split: Split) -> str:
    if split.name.startswith("group"):
        return f"group {split.name.removeprefix('group')} held out"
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
    for metric, within in product(metrics, comparisons):
        if (basis := within.basis(metric)).samples:
            name = within.values[metric].title
            name += f" (variant {basis.variant})" if (basis.variant or "") not in name else ""
            name += f" with backbone {basis.backbone}" if basis.backbone else ""
            name += f" (against {basis.references:,} of the test {within.task})" if basis.references else ""
            by_count[basis.samples].append(name)
    phrases = [f"{listed(names)} on {count:,} samples" for count, names in by_count.items()]
    return "; ".join(phrases) + "." if phrases else ""


def repeats_note(comparisons: Sequence[Comparison]) -> str:
    entries = [entry for comparison in comparisons for entry in comparison.entries.values()]
    usual = max(multimode(len(entry.runs) for entry in entries))
    others = dict.fromkeys(f"{one.label}: {len(one.runs)}" for one in entries if len(one.runs) != usual)
    runs = f"Means of {usual} runs" if usual > 1 else "One run a row"
    if others:
        runs += f"{', or the mean of several' * (usual == 1)} ({'; '.join(others)})"
    items = f"the test {comparisons[0].task} where a metric scores each"
    return f"{runs}. Intervals are 95% bootstrap intervals: over runs, and then over {items}."


def credit_note(run: Run) -> list[str]:
    return [f"Data: {run.split.dataset.credit}"] if run.split.dataset.credit else []


def _labels(runs: Iterable[Run]) -> str:
    return listed(run.label for run in runs)
