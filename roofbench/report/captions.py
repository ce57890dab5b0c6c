"""The sentences that say what a table's figures were measured on, and how."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from statistics import multimode

from roofbench.report.comparison import Comparison
from roofbench.report.selection import experiment, grouped
from roofbench.runs.records import Split
from roofbench.runs.scored import Run

QUOTED = (
    "The paper's figures are quoted, from other data (its authors' 502 houses) and its own FID set-up: "
    "compare the order of the methods, not the values."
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
        "schedule": schedules(comparisons),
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
        sizes = {split_name(run.split): run.split.test for run in comparison.runs}
        return f"cross-validation on {listed(sorted(sizes))}, {sum(sizes.values()):,} to test in all"
    return f"{split_name(split)}, {split.train:,} to train and {split.test:,} to test"


def split_name(split: Split) -> str:
    """The one name that readers see."""
    if split.held_out_count:
        return f"{split.held_out_count} primitives held out"
    if split.name.startswith("group"):
        return f"group {split.name.removeprefix('group')} held out"
    return split.name.replace("fold", "fold ") if split.name.startswith("fold") else f"{split.name} split"


def schedules(comparisons: Sequence[Comparison]) -> str:
    """Split by split, if a method trained otherwise on one than on another."""
    runs = [run for comparison in comparisons for run in comparison.runs]
    kinds = {(run.method, run.training.budget, run.training.steps, _recipe(run)) for run in runs}
    if len(kinds) == len({run.method for run in runs}):
        return schedule(runs)
    names = defaultdict(list)
    for within in comparisons:
        names[schedule(within.runs)].append(split_name(within.split))
    return " ".join(f"For {listed(splits)}: b{text[1:]}" for text, splits in names.items())


def schedule(runs: Sequence[Run]) -> str:
    trained = [run for run in runs if run.training.steps is not None]
    text = f"Budget {listed(run.training.budget for run in trained or runs)}"
    by_steps = sorted(grouped(trained, lambda run: run.training.steps).values(), key=len, reverse=True)
    if by_steps:
        usual, *others = by_steps
        text += f", {usual[0].training.steps:,} steps"
        exceptions = "; ".join(f"{_labels(own)}: {own[0].training.steps:,}" for own in others)
        text += f" ({exceptions})" if others else ""
    for words, own in grouped(trained, _recipe).items():
        rest = [run for run in trained if _recipe(run) != words]
        whom = f" for all but {_labels(rest)}" if 0 < len(rest) < len(own) else f" for {_labels(own)}"
        text += f". {words}{whom * bool(rest)}" * bool(words)
    return text + "."


def share_of_schedule(run: Run) -> str:
    return f"{100 * share:.3g}%" if (share := run.training.schedule_share) else "part"


def _recipe(run: Run) -> str:
    if not run.training.recipe_is_full:
        return "Reduced networks or recipe"
    return f"The full recipe at {share_of_schedule(run)} of its schedule" * run.training.shortened


def measures(comparisons: Sequence[Comparison], metrics: Iterable[str]) -> str:
    by_count = defaultdict(list)
    for metric, within in product(metrics, comparisons):
        if (basis := within.basis(metric)).samples:
            name = within.values[metric].title
            name += f" (variant {basis.variant})" if (basis.variant or "") not in name else ""
            name += f" (revision {basis.revision})" if basis.revision > 1 else ""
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
