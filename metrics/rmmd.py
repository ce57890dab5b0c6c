"""RMMD, the `released` variant: the one behind the paper's tables (section 5.2)."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from roofbench.errors import RoofbenchError
from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.metrics.released.fitness import unfitness
from roofbench.roofs.surface import Shape
from roofbench.roofs.symmetry import SYMMETRIES, turned

if TYPE_CHECKING:
    from roofbench.metrics.released.search import Nearest


def rmmd(references: Sequence[Shape], samples: Sequence[Shape]) -> float:
    """The mean over the references of the distance to the nearest sample."""
    return float(nearest_samples(references, samples).distance.mean())


def nearest_samples(references: Sequence[Shape], samples: Sequence[Shape]) -> "Nearest":
    """For each reference: the least distance, the sample that gives it, and the reference's symmetry."""
    from roofbench.metrics.released.search import Index

    if not len(references) or not len(samples):
        raise RoofbenchError(f"RMMD needs roofs on each side, not {len(references)} and {len(samples)}")
    return Index(samples).nearest([views_of(reference) for reference in references])


def distances_to(real: Sequence[Shape]) -> Callable[..., NDArray[np.float64]]:
    """A function from shapes to each one's distance to the nearest real roof, in any symmetry."""
    from roofbench.metrics.released.search import Index

    index = Index(view for roof in real for view in views_of(roof))

    def distances(
        shapes: Sequence[Shape], ignored: Sequence[Sequence[int]] = (), within: float = np.inf
    ) -> NDArray[np.float64]:
        views = [[len(SYMMETRIES) * roof + view for roof in own for view in SYMMETRIES] for own in ignored]
        return index.nearest([[shape] for shape in shapes], views, within).distance

    return distances


def all_distances(references: Sequence[Shape], samples: Sequence[Shape]) -> NDArray[np.float64]:
    """Every distance, as (references, 8 symmetries, samples). Far slower than finding the nearest."""
    from roofbench.metrics.released.matching import distance
    from roofbench.metrics.released.packing import describe, pack

    views = pack([describe(view) for reference in references for view in views_of(reference)])
    others = pack([describe(sample) for sample in samples])
    found = [distance(views, a, others, b) for a, b in np.ndindex(len(views.penalty), len(samples))]
    return np.reshape(found, (len(references), len(SYMMETRIES), len(samples)))


def views_of(shape: Shape) -> list[Shape]:
    from roofbench.roofs.raster import as_rasterised

    shape = as_rasterised(shape)
    return [turned(shape, symmetry) for symmetry in SYMMETRIES]


def nearest_in(job: Job) -> "Nearest":
    return nearest_samples(job.references, job.samples)


def unfit_in(job: Job) -> dict[str, str]:
    return unfitness(samples=job.samples, references=job.references)


def measure(job: Job) -> Measured:
    distance, sample, symmetry = job.once(nearest_in)
    about = {"nearest": sample.tolist(), "symmetry": symmetry.tolist(), **job.once(unfit_in)}
    return Measured(distance.mean(), per_reference=distance.tolist(), about=about)


METRIC = Metric(
    "rmmd",
    "RMMD released",
    "From each test roof to its nearest sample. It rewards coverage alone.",
    measure=measure,
    position=10,
    variant="released",
)
