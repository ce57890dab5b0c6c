"""RMMD, the `exact` variant: the formulas of section 5.2 as written, on true facet polygons."""

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.symmetry import scattered


def measure(job: Job) -> Measured:
    from roofbench.metrics.exact import exact_rmmd
    from roofbench.roofs.recovery import recovered

    # Primitives lose their finest detail as meshes do, so that a roof scores the same as its export.
    references, samples = ([recovered(shape) for shape in side] for side in (job.references, job.samples))
    value, costs = exact_rmmd(references, scattered(samples))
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
