"""How far the samples lie from the training roofs, beside how far real unseen roofs do."""

from roofbench.metrics.metric import Job, Measured, Metric, Value
from roofbench.metrics.rmmd import distances_to, unfit_in
from roofbench.roofs.roof import Roof


def measure(job: Job) -> Measured:
    from roofbench.roofs.twins import has_twin

    to_training = distances_to(job.train)
    held_out = to_training(job.references)
    if not job.samples:
        return Measured(None, (held_out.mean(), None))
    no_meshes = all(isinstance(shape, Roof) for shape in (*job.samples, *job.train))
    near_copies = has_twin(job.samples, job.train).mean() if no_meshes else None
    return Measured(to_training(job.samples).mean(), (held_out.mean(), near_copies), about=job.once(unfit_in))


METRIC = Metric(
    "novelty",
    "Novelty",
    "From each sample to its nearest training roof. A method that has learnt comes close to the figure for "
    "the test roofs; a copier falls far below it.",
    higher_is_better=None,
    diagnostic=True,
    measure=measure,
    position=60,
    further=(
        Value(
            "novelty-held-out",
            "Novelty of test roofs",
            "The same for real unseen roofs.",
            None,
            diagnostic=True,
        ),
        Value(
            "near-copies",
            "Near-copies",
            "Equal to a training roof within 0.1 m under a symmetry.",
            format=".1%",
            diagnostic=True,
        ),
    ),
    needs_train=True,
    needs_samples=False,
    variant="released",
)
