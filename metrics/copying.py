"""Whether samples lie nearer to the training or the test roofs than real unseen roofs do.

Shares, not means, so that garbage among the copies hides nothing. Each share is found by three scale-free
distances, and the largest counts: RMMD's own, and two that see through noise and stretching.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofbench.choice import chosen_indices
from roofbench.metrics.metric import Job, Measured, Metric, Value
from roofbench.metrics.rmmd import distances_to, nearest_in

MOST_COPIES, MOST_LEAKS = 0.2, 0.3
PERCENTILE = 5

_MOST_PROBES = 512
_DIMENSIONS = 4
"""Among n real roofs, the distance to the nearest falls about as n to the power of -1 over this."""


def measure(job: Job) -> Measured:
    from roofbench.metrics.shared.relief import heights_and_reliefs, nearest, twins

    tests, trains, samples = map(heights_and_reliefs, (job.references, job.train, job.samples))
    probes = chosen_indices(len(job.train), _MOST_PROBES)
    # Splits keep twins together, so a twin is no unseen roof.
    test_twins, train_twins = twins(tests[0], tests[0]), twins(trains[0, probes], trains[0])
    # The more samples there are, the nearer one comes to a test roof by chance.
    crowding = min(1, 2 * max(len(job.train), len(job.references)) / len(job.samples)) ** (1 / _DIMENSIONS)

    def shares(to: Callable, test: Any, train: Any, own: Any, test_to_samples: NDArray) -> dict[str, float]:
        # Test roofs may be few, or by design unlike all training roofs, so each side is asked about itself.
        to_train = to(train)
        near = _percentile(to_train(test))
        near = _percentile(to_train([train[at] for at in probes], train_twins, near))
        near = _percentile(to(test)(test, test_twins, near))
        copies, leaks = to_train(own, within=near) < near, test_to_samples < near * crowding
        return {"near": near, "copies": float(copies.mean()), "leaks": float(leaks.mean())}

    found = {
        "rmmd": shares(distances_to, job.references, job.train, job.samples, job.once(nearest_in).distance)
    }
    for name, test, train, own in zip(("heights", "relief"), tests, trains, samples, strict=True):
        found[name] = shares(lambda real: partial(nearest, real), test, train, own, nearest(own, test))
    copies, leaks = (max(one[kind] for one in found.values()) for kind in ("copies", "leaks"))
    worst = max(copies / MOST_COPIES, leaks / MOST_LEAKS)
    return Measured(worst, (copies, leaks), about={"by_distance": found})


def _percentile(distances: NDArray) -> float:
    return float(np.percentile(distances, PERCENTILE, method="inverted_cdf"))


METRIC = Metric(
    "copying",
    "Copying",
    "The larger of the copy share and the leak share, each over its limit. Above 1, a row is not ranked.",
    diagnostic=True,
    measure=measure,
    position=70,
    further=(
        Value(
            "copy-share",
            "Copy share",
            f"Samples nearer to a training roof than all but {PERCENTILE}% of real unseen roofs are.",
            format=".1%",
            diagnostic=True,
            limit=MOST_COPIES,
        ),
        Value(
            "leak-share",
            "Leak share",
            "Test roofs that have a sample that near.",
            format=".1%",
            diagnostic=True,
            limit=MOST_LEAKS,
        ),
    ),
    needs_train=True,
)
