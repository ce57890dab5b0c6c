"""The share of samples that are one house."""

from statistics import fmean

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.roof import Roof
from roofbench.roofs.validity import is_valid


def measure(job: Job) -> Measured:
    no_meshes = all(isinstance(shape, Roof) for shape in job.samples)
    return Measured(fmean(map(is_valid, job.samples)) if no_meshes else None)


METRIC = Metric(
    "validity",
    "Valid",
    "Connected, with every primitive visible.",
    higher_is_better=True,
    format=".1%",
    diagnostic=True,
    measure=measure,
    position=80,
)
