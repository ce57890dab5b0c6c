"""95% percentile bootstrap intervals: over folds, then seeds, then test roofs.

Each draw is seeded by what is drawn from, never by the method. So replicate b takes the same folds, seeds and
roofs for every method, and the difference between two methods' replicates is a paired one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from roofbench.files import digest
from roofbench.report.comparison import Entry
from roofbench.runs.records import About
from roofbench.runs.scored import Run

REPLICATES = 4000


@dataclass(frozen=True)
class Estimate:
    """`replicates` is None when there is nothing to resample: one run, and no score for each roof."""

    value: float
    replicates: NDArray[np.float64] | None

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.replicates is None:
            return None
        low, high = np.percentile(self.replicates, (2.5, 97.5))
        return float(low), float(high)


def estimate(entry: Entry, metric: str) -> Estimate | None:
    value = entry.score(metric)
    if value is None:
        return None
    if len(entry.runs) == 1 and _costs(entry.runs[0], metric) is None:
        return Estimate(value, None)
    folds = [
        _resampled_mean([_over_roofs(run, metric) for run in runs], f"seeds of {name}")
        for name, runs in entry.folds.items()
    ]
    return Estimate(value, _resampled_mean(folds, "folds"))


def paired(compare: Callable[..., float], first: Estimate, second: Estimate) -> Estimate:
    """`compare` is arithmetic on two scores; it is applied to the values and to each pair of replicates."""
    value = compare(first.value, second.value)
    if first.replicates is None or second.replicates is None:
        return Estimate(value, None)
    return Estimate(value, np.asarray(compare(first.replicates, second.replicates)))


def _over_roofs(run: Run, metric: str) -> NDArray[np.float64]:
    score, costs = np.full(REPLICATES, run.scores[metric], float), _costs(run, metric)
    if costs is None:
        return score
    return score + _weights(len(costs), f"roofs of {run.split.name}") @ (costs - costs.mean())


def _costs(run: Run, metric: str) -> NDArray[np.float64] | None:
    costs = run.about.get(metric, About()).per_reference
    return np.array(costs) if costs else None


def _resampled_mean(items: list[NDArray[np.float64]], what: str) -> NDArray[np.float64]:
    return (_weights(len(items), what) * np.column_stack(items)).sum(axis=1)


@lru_cache(maxsize=32)
def _weights(count: int, what: str) -> NDArray[np.float64]:
    """(REPLICATES, count): each item's share of `count` draws with replacement."""
    generator = np.random.default_rng(int(digest(what), 16))
    return generator.multinomial(count, np.full(count, 1 / count), REPLICATES) / count
