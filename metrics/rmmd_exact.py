"""RMMD, the `exact` variant: the formulas of section 5.2 as written, on true facet polygons."""

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.symmetry import scattered


def measure(job: Job) -> Measured:
    from roofbench.metrics.exact import exact_rmmd

    value, costs = exact_rmmd(job.references, scattered(job.samples))
    return Measured(value, per_reference=costs.tolist())


METRIC = Metric(
    "rmmd-exact",
    "RMMD exact",
    "From each test roof, in all 8 poses, to a sample of its own, by the formulas in the paper.",
    measure=measure,
    position=20,
    revision=2,
    variant="exact",
)
