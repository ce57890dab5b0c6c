"""Each true roof beside its answers."""

from collections.abc import Sequence
from statistics import fmean

from roofbench.errors import RoofbenchError
from roofbench.footprints.answers import Answers
from roofbench.metrics.metric import Job, Measured
from roofbench.roofs.surface import Surface


def pairs(job: Job) -> list[tuple[Surface, Answers]]:
    """A roof that was not answered has no roofs beside it, and counts as wrong."""
    by_id, known = {one.id: one for one in job.samples}, {roof.id for roof in job.references}
    if strays := [name for name in by_id if name not in known]:
        raise RoofbenchError(
            f"no test roof has the id {strays[0][:80]!r}; name a footprint's answers ID, ID~2, ID~3 and so on"
        )
    return [(roof, by_id.get(roof.id, Answers(roof.id, ()))) for roof in job.references]


def mean_over_roofs(values: Sequence[float], *further: Measured | None) -> Measured:
    return Measured(fmean(values), further, values, {"samples": len(values)})
