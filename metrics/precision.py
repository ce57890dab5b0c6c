"""What RMMD cannot see: garbage among the samples."""

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.metrics.rmmd import distances_to, unfit_in


def measure(job: Job) -> Measured:
    return Measured(distances_to(job.references)(job.samples).mean(), about=job.once(unfit_in))


METRIC = Metric(
    "precision",
    "Precision",
    "From each sample to its nearest test roof. Garbage raises it.",
    diagnostic=True,
    measure=measure,
    position=50,
    variant="released",
)
