"""Whether samples lie nearer to the training or the test roofs than real unseen roofs do.

Shares, not means, so that garbage among the copies hides nothing. Each share is found by three scale-free
distances, and the largest counts: RMMD's own, and two that see through noise and stretching.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.choice import chosen_indices
from roofbench.metrics.metric import Job, Measured, Metric, Value
from roofbench.metrics.rmmd import distances_to, nearest_in, to_training

MOST_COPIES, MOST_LEAKS = 0.2, 0.3
PERCENTILE = 5

_MOST_PROBES = 512
_DIMENSIONS = 4
"""Among n real roofs, the distance to the nearest falls about as n to the power of -1 over this."""


class Nearness(NamedTuple):
    """From each roof of one set to the nearest of another, by one distance. Within a set, twins aside."""

    test_to_train: NDArray
    samples_to_train: NDArray
    test_to_samples: NDArray
    test_to_test: NDArray
    train_to_train: NDArray

    @property
    def near(self) -> float:
        """Test roofs may be few, or unlike all training roofs by design, so each side is asked too."""
        real = (self.test_to_train, self.test_to_test, self.train_to_train)
        found = (distances[np.isfinite(distances)] for distances in real)
        return float(min(np.percentile(distances, PERCENTILE) for distances in found if len(distances)))


def nearness(job: Job) -> dict[str, Nearness]:
    from roofbench.metrics.shared.relief import heights_and_reliefs, nearest, twins

    tests, trains, samples = map(heights_and_reliefs, (job.references, job.train, job.samples))
    probes = chosen_indices(len(job.train), _MOST_PROBES)
    # Splits keep twins together, so a twin is no unseen roof.
    test_twins, train_twins = twins(tests[0], tests[0]), twins(trains[0, probes], trains[0])
    test_to_train, samples_to_train = job.once(to_training)
    found = {
        "rmmd": Nearness(
            test_to_train,
            samples_to_train,
            job.once(nearest_in).distance,
            distances_to(job.references, job.references, test_twins),
            distances_to(job.train, [job.train[at] for at in probes], train_twins),
        )
    }
    for name, test, train, sample in zip(("heights", "relief"), tests, trains, samples, strict=True):
        found[name] = Nearness(
            nearest(test, train),
            nearest(sample, train),
            nearest(test, sample),
            nearest(test, test, test_twins),
            nearest(train[probes], train, train_twins),
        )
    return found


def measure(job: Job) -> Measured:
    # The more samples there are, the nearer one comes to a test roof by chance.
    crowding = min(1, 2 * max(len(job.train), len(job.references)) / len(job.samples)) ** (1 / _DIMENSIONS)
    by_distance = {
        name: {
            "near": found.near,
            "copies": float(np.mean(found.samples_to_train < found.near)),
            "leaks": float(np.mean(found.test_to_samples < found.near * crowding)),
        }
        for name, found in nearness(job).items()
    }
    copies, leaks = (max(shares[kind] for shares in by_distance.values()) for kind in ("copies", "leaks"))
    worst = max(copies / MOST_COPIES, leaks / MOST_LEAKS)
    return Measured(worst, (copies, leaks), about={"by_distance": by_distance})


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
