"""95% percentile bootstrap intervals: over folds, then seeds, then test roofs.

Each draw is seeded by what is drawn from, never by the method. So replicate b takes the same folds, seeds and
roofs for every method, and the difference between two methods' replicates is a paired one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roofbench.files import digest

REPLICATES = 4000


@dataclass(frozen=True, eq=False)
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


def estimate(scores: pd.DataFrame) -> Estimate:
    """From one method's rows of the scores' frame, for one metric: the mean over seeds, then folds."""
    if len(scores) == 1 and not scores.per_reference.item():
        return Estimate(scores.value.item(), None)
    by_fold = scores.sort_values("seed").groupby("split")
    folds = [
        _resampled_mean([*map(partial(_over_roofs, name), own.value, own.per_reference)], f"seeds of {name}")
        for name, own in by_fold
    ]
    return Estimate(float(by_fold.value.mean().mean()), _resampled_mean(folds, "folds"))


def paired(compare: Callable[..., float], *estimates: Estimate) -> Estimate:
    """`compare` is arithmetic on scores; it is applied to the values and to each set of replicates."""
    value = compare(*(one.value for one in estimates))
    if any(one.replicates is None for one in estimates):
        return Estimate(value, None)
    return Estimate(value, np.asarray(compare(*(one.replicates for one in estimates))))


def _over_roofs(split: str, score: float, costs: list[float] | None) -> NDArray[np.float64]:
    if not costs:
        return np.full(REPLICATES, score)
    return score + _weights(len(costs), f"roofs of {split}") @ np.subtract(costs, np.mean(costs))


def _resampled_mean(items: list[NDArray[np.float64]], what: str) -> NDArray[np.float64]:
    return (_weights(len(items), what) * np.column_stack(items)).sum(axis=1)


@lru_cache(maxsize=32)
def _weights(count: int, what: str) -> NDArray[np.float64]:
    """(REPLICATES, count): each item's share of `count` draws with replacement."""
    generator = np.random.default_rng(int(digest(what), 16))
    return generator.multinomial(count, np.full(count, 1 / count), REPLICATES) / count
