"""Runs that may share a column: one dataset, the same test roofs, and each metric measured one way."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.runs.records import About, Role
from roofbench.runs.scored import Run

CONTROL = "shuffled"
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Entry:
    """One method's runs, over seeds and folds."""

    runs: tuple[Run, ...]

    @property
    def method(self) -> str:
        return self.runs[0].method

    @property
    def label(self) -> str:
        return self.runs[0].label

    @property
    def role(self) -> Role:
        return self.runs[0].role

    @property
    def shortened(self) -> bool:
        return any(run.training.shortened for run in self.runs)

    @property
    def folds(self) -> dict[str, list[Run]]:
        """The runs on each split, in an order that does not depend on how they were given."""
        return grouped(
            sorted(self.runs, key=lambda run: (run.split.name, run.seed)), lambda run: run.split.name
        )

    @property
    def shortfall(self) -> Run | None:
        """The run that delivered fewest roofs, if any fell short of what was asked."""
        return min(filter(_fell_short, self.runs), key=lambda run: run.sampling.delivered, default=None)

    def mean(self, measure: Callable[[Run], float | None]) -> float | None:
        """Over seeds, then folds. None if any run lacks the figure: a mean of the rest would flatter."""
        means = []
        for runs in self.folds.values():
            values = [value for run in runs if (value := measure(run)) is not None]
            if len(values) < len(runs):
                return None
            means.append(fmean(values))
        return fmean(means)

    def score(self, metric: str) -> float | None:
        return self.mean(lambda run: run.scores.get(metric))


class Comparison:
    """The entries in the order in which their runs were given. Runs that are not comparable are refused."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.split = runs[0].split
        self.entries = {
            name: Entry(tuple(own)) for name, own in grouped(runs, lambda run: run.method).items()
        }
        self._check_splits()
        for entry in self.entries.values():
            _check_repeats(entry)

    @property
    def repeated(self) -> bool:
        return len(self.runs) > len(self.entries)

    def scored(self, metric: str) -> bool:
        return any(metric in run.scores for run in self.runs)

    def basis(self, metric: str) -> About:
        """The variant, backbone and sample count that all the metric's scores share.

        `references` is set only where the metric used fewer than all the test roofs.
        """
        runs = [run for run in self.runs if run.scores.get(metric) is not None]
        if not runs:
            return About()
        abouts = {run: run.about.get(metric, About()) for run in runs}
        require_same(runs, f"{metric} variant", lambda run: abouts[run].variant)
        require_same(runs, f"{metric} backbone", lambda run: abouts[run].backbone)
        for same_split in grouped(runs, lambda run: run.split.name).values():
            require_same(same_split, f"{metric} reference count", lambda run: abouts[run].references)
        counts = {run: abouts[run].samples or run.sampling.delivered for run in runs}
        short = [run for run in runs if _fell_short(run) and counts[run] == run.sampling.delivered]
        whole = [run for run in runs if run not in short]
        count = counts[whole[0]] if whole else runs[0].sampling.requested
        # A run that gave all it had is excused if it was asked for enough, and does not outnumber the others.
        counts |= {run: max(counts[run], min(count, run.sampling.requested)) for run in short}
        require_same([*whole, *short], f"{metric} sample count", counts.__getitem__)
        first = abouts[runs[0]]
        subset = first.references if (first.references or 0) < runs[0].split.test else None
        return About(variant=first.variant, backbone=first.backbone, samples=count, references=subset)

    def below_control(self, entry: Entry) -> bool:
        """No better than shuffled primitives on the released RMMD. Having no roof to score is no better."""
        control = self.entries[CONTROL].score("rmmd") if CONTROL in self.entries else None
        if control is None or entry.role == "control" or not all("rmmd" in run.scores for run in entry.runs):
            return False
        self.basis("rmmd")
        score = entry.score("rmmd")
        return score is None or score >= control

    def undertrained(self, entry: Entry) -> bool:
        return entry.shortened and self.below_control(entry)

    def ranked(self) -> list[Entry]:
        """The methods that compete, best released RMMD first."""
        scores = {
            entry: score
            for entry in self.entries.values()
            if entry.role != "control" and not entry.shortfall and not self.undertrained(entry)
            if (score := entry.score("rmmd")) is not None
        }
        return sorted(scores, key=scores.__getitem__)

    def _check_splits(self) -> None:
        require_same(self.runs, "dataset", lambda run: run.split.dataset.digest)
        require_same(self.runs, "split", experiment)
        require_same(self.runs, "split", lambda run: ", ".join(self.entries[run.method].folds))
        for runs in grouped(self.runs, lambda run: run.split.name).values():
            require_same(runs, "split's test roofs", lambda run: run.about.get("reference", About()).digest)
            trained = [run for run in runs if run.role in ("paper", "extra")]
            require_same(trained, "split's training roofs", lambda run: run.training.dataset_digest)
            require_same(runs, "split's number of training roofs", lambda run: run.split.train)


def experiment(run: Run) -> str:
    """The split's name, with the folds of a cross-validation counted as one."""
    return "folds" if run.split.name.startswith("fold") else run.split.name


def comparisons_by_count(runs: Sequence[Run]) -> dict[int | None, Comparison]:
    """Table 1's comparison under None, and Table 2's under the primitive count that each holds out."""
    require_same(runs, "dataset", lambda run: run.split.dataset.digest)
    by_count = grouped(runs, lambda run: run.split.held_out_count)
    return {count: Comparison(by_count[count]) for count in sorted(by_count, key=lambda count: count or 0)}


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def require_same(runs: Sequence[Run], what: str, key: Callable[[Run], Hashable]) -> None:
    for run in runs:
        if key(run) != key(runs[0]):
            raise RoofbenchError(
                f"{runs[0].folder} and {run.folder} cannot share a column: "
                f"they differ in {what} ({key(runs[0])} against {key(run)})"
            )


def _check_repeats(entry: Entry) -> None:
    require_same(entry.runs, "budget", lambda run: run.training.budget)
    require_same(entry.runs, "steps", lambda run: run.training.steps)
    require_same(entry.runs, "settings", lambda run: digest(run.training.settings))
    for first, *repeats in grouped(entry.runs, lambda run: (run.split.name, run.seed)).values():
        if repeats:
            raise RoofbenchError(
                f"{first.folder} and {repeats[0].folder} are both seed {first.seed} of {first.method} "
                f"on the split {first.split.name}; give one of them"
            )


def _fell_short(run: Run) -> bool:
    return run.sampling.delivered < run.sampling.requested
