"""MMD, coverage and 1-NNA by the Chamfer distance between point clouds (Yang et al. 2019)."""

import numpy as np

from roofbench.choice import chosen_indices
from roofbench.metrics.metric import Job, Measured, Metric, Value

UNIT = 1e-3
"""Of the squared long side."""


def measure(job: Job) -> Measured:
    from roofbench.metrics.shared.cloud_search import nearest_clouds
    from roofbench.metrics.shared.clouds import POINTS, clouds_of

    references, samples = clouds_of(job.references, seed=0), clouds_of(job.samples, seed=1)
    # 1-NNA tends to 50% only between sets of one size.
    each = min(len(references), len(samples))
    pooled = np.concatenate([side[chosen_indices(len(side), each)] for side in (references, samples)])
    to_sample, to_reference = nearest_clouds(references, samples)
    neighbour = nearest_clouds(pooled)[0].number
    coverage = len(set(to_reference.number)) / len(references)
    accuracy = float(np.mean((neighbour < each) == (np.arange(2 * each) < each)))
    costs = to_sample.distance / UNIT
    return Measured(costs.mean(), (coverage, accuracy), costs.tolist(), {"points": POINTS, "1nna_each": each})


METRIC = Metric(
    "chamfer",
    "Chamfer MMD",
    "From each test roof to its nearest sample, as point clouds, in thousandths of the squared long side.",
    measure=measure,
    position=40,
    further=(
        Value("chamfer-coverage", "Coverage", "Test roofs that are some sample's nearest.", True, ".1%"),
        Value(
            "chamfer-1nna",
            "1-NNA",
            "Roofs whose nearest neighbour is of their own set, samples or test roofs. The ideal is 50%.",
            higher_is_better=None,
            format=".1%",
        ),
    ),
)
