"""RMMD, the `exact` variant: the formulas of section 5.2 as written, on true facet polygons."""

from roofbench.metrics.metric import Job, Measured, Metric


def measure(job: Job) -> Measured:
    from roofbench.metrics.exact import exact_rmmd

    value, costs = exact_rmmd(job.references, job.samples)
    return Measured(value, per_reference=costs.tolist())


METRIC = Metric(
    "rmmd-exact",
    "RMMD exact",
    "From each test roof, in all 8 poses, to a sample of its own, by the formulas in the paper.",
    measure=measure,
    position=20,
    variant="exact",
)
