"""Runs that may share a column: one dataset, the same test items, and each metric measured one way."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from statistics import fmean

import pandas as pd

from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.metrics import values_of
from roofbench.metrics.metric import Value
from roofbench.report.bootstrap import estimate
from roofbench.report.selection import experiment, fixed_order, grouped, require_same
from roofbench.runs.frame import scores_frame
from roofbench.runs.records import About
from roofbench.runs.scored import Run

STAND_INS = {"rmmd": "rmmd-exact"}
"""What ranks in place of a metric that is unfit for the shapes."""


class Entry:
    """One method's runs, over seeds and folds, and its rows of the scores' frame."""

    def __init__(self, runs: Sequence[Run], scores: pd.DataFrame) -> None:
        self.runs, self.method, self.label, self.role = runs, runs[0].method, runs[0].label, runs[0].role
        self.shortened = any(run.training.shortened for run in runs)
        self.shortfall = min(filter(_fell_short, runs), key=lambda run: run.sampling.delivered, default=None)
        """The run that delivered fewest samples, if any fell short of what was asked."""
        self.estimates = {
            str(name): estimate(own)
            for name, own in scores.groupby("metric")
            if own.value.count() == len(runs)
        }
        """Only of the metrics that every run has: a mean of the rest would flatter."""
        self.unfit = dict(scores[["metric", "unfit"]].dropna().to_numpy())
        """The reason, by metric."""
        means = scores.groupby("metric").value.mean()
        limited = [one for one in values_of(runs[0].task).values() if one.limit is not None]
        checked = {one: means[one.name] > one.limit for one in limited if one.name in means}
        self.excesses = [value for value, is_over in checked.items() if is_over]
        """The values whose mean is over their limit, which marks a copier."""
        self.unchecked = not all(self.scored(one.name) for one in limited)

    def score(self, metric: str) -> float | None:
        return self.estimates[metric].value if metric in self.estimates else None

    def scored(self, metric: str) -> bool:
        return all(metric in run.scores for run in self.runs)

    def mean(self, measure: Callable[[Run], float | None]) -> float | None:
        values = [value for run in self.runs if (value := measure(run)) is not None]
        return fmean(values) if len(values) == len(self.runs) else None


class Comparison:
    """An entry for each method, in a fixed order. Runs that are not comparable are refused."""

    def __init__(self, runs: Sequence[Run]) -> None:
        _require_comparable(runs)
        self.runs, self.split, self.task = sorted(runs, key=fixed_order), runs[0].split, runs[0].task
        self.scores = scores = scores_frame(runs)
        by_method = grouped(self.runs, attrgetter("method"))
        self.entries = {name: Entry(own, scores[scores.method == name]) for name, own in by_method.items()}
        self.repeated = len(runs) > len(self.entries)
        self.control = self.entries.get("shuffled")
        declared, stored = values_of(self.task), sorted(set(scores.metric))
        self.values = {name: value for name, value in declared.items() if name in stored}
        """What was scored, in the order of the columns."""
        unknown = "Its metric is not installed here."
        self.values |= {name: Value(name, name, unknown, None) for name in stored if name not in declared}
        self.usual_ranking = self.ranking = next(iter(declared.values()))
        if any(self.ranking.name in entry.unfit for entry in self.entries.values()):
            self.ranking = self.values.get(STAND_INS.get(self.ranking.name, ""), self.ranking)

    def basis(self, metric: str) -> About:
        """The variant, backbone, revision and sample count that all the metric's scores share.

        `references` is set only where the metric used fewer than all the test items.
        """
        scores = self.scores[(self.scores.metric == metric) & self.scores.value.notna()]
        if not (rows := list(scores.itertuples())):
            return About()
        shared = {
            key: require_same(rows, f"{metric} {key}", attrgetter(key))
            for key in ("variant", "backbone", "revision")
        }
        for same_split in grouped(rows, attrgetter("split")).values():
            require_same(same_split, f"{metric} reference count", attrgetter("references"))
        by_folder = {run.folder: run for run in self.runs}
        counts = {(run := by_folder[row.folder]): row.samples or run.sampling.delivered for row in rows}
        short = [run for run in counts if _fell_short(run) and counts[run] == run.sampling.delivered]
        whole = [run for run in counts if run not in short]
        count = counts[whole[0]] if whole else short[0].sampling.requested
        # A run that gave all it had is excused if it was asked for enough, and does not outnumber the others.
        counts |= {run: max(counts[run], min(count, run.sampling.requested)) for run in short}
        require_same([*whole, *short], f"{metric} sample count", counts.__getitem__)
        is_subset = (rows[0].references or 0) < by_folder[rows[0].folder].split.test
        return About(**shared, samples=count, references=rows[0].references if is_subset else None)

    def below_control(self, entry: Entry) -> bool:
        """No better than the shuffled control, or than a floorplan with no rooms. Nor is having no score."""
        name = self.ranking.name
        bars = [self.control.score(name) if self.control else None, entry.score("edges")]
        if entry.role == "control" or not entry.scored(name) or name in entry.unfit:
            return False
        score = entry.score(name)
        return any(score is None or score >= bar for bar in bars if bar is not None)

    def undertrained(self, entry: Entry) -> bool:
        return entry.shortened and self.below_control(entry)

    @cached_property
    def ranked(self) -> list[Entry]:
        """The methods that compete, best first."""
        self.basis(self.ranking.name)
        whole = (one for one in self.entries.values() if not (one.shortfall or self.undertrained(one)))
        honest = (one for one in whole if one.role != "control" and not one.excesses)
        return best_first(self.ranking, (one for one in honest if self.ranking.name not in one.unfit))

    @property
    def ordered(self) -> list[Entry]:
        """As rows stand in every table: the ranked, the unranked, and then the controls."""
        return list(dict.fromkeys([*self.ranked, *self.entries.values()]))


def best_first(value: Value, entries: Iterable[Entry]) -> list[Entry]:
    """Those that have the score."""
    having = (entry for entry in entries if value.name in entry.estimates)
    return sorted(
        having, key=lambda one: one.estimates[value.name].value, reverse=bool(value.higher_is_better)
    )


def comparisons_by[Key: Hashable](runs: Sequence[Run], key: Callable[[Run], Key]) -> dict[Key, Comparison]:
    """The parts of one table, in the order of their splits' names."""
    require_same(runs, "dataset", lambda run: run.split.dataset.digest)
    parts = sorted(grouped(runs, key).items(), key=lambda part: (part[0] is not None, experiment(part[1][0])))
    return {name: Comparison(own) for name, own in parts}


def comparisons_by_count(runs: Sequence[Run]) -> dict[int | None, Comparison]:
    """Table 1's comparison under None, and Table 2's under the primitive count that each holds out."""
    return comparisons_by(runs, lambda run: run.split.held_out_count)


def _require_comparable(runs: Sequence[Run]) -> None:
    by_method = grouped(runs, attrgetter("method"))
    folds = {name: ", ".join(sorted({run.split.name for run in own})) for name, own in by_method.items()}
    require_same(runs, "task", attrgetter("task"))
    require_same(runs, "dataset", attrgetter("split.dataset.digest"))
    require_same(runs, "split", experiment)
    require_same(runs, "split", lambda run: folds[run.method])
    for own in grouped(runs, attrgetter("split.name")).values():
        require_same(own, "split's test roofs", lambda run: run.about.get("reference", About()).digest)
        trained = [run for run in own if run.role in ("paper", "extra")]
        require_same(trained, "split's training roofs", attrgetter("training.dataset_digest"))
        require_same(own, "split's number of training roofs", attrgetter("split.train"))
    for own in by_method.values():
        require_same(own, "budget", attrgetter("training.budget"))
        require_same(own, "steps", attrgetter("training.steps"))
        require_same(own, "settings", lambda run: digest(run.training.settings))
    for first, *repeats in grouped(runs, attrgetter("method", "split.name", "seed")).values():
        if repeats:
            raise RoofbenchError(
                f"{first.folder} and {repeats[0].folder} are both seed {first.seed} of {first.method} "
                f"on the split {first.split.name}; give one of them"
            )


def _fell_short(run: Run) -> bool:
    return run.sampling.delivered < run.sampling.requested
