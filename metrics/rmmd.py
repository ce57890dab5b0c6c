"""RMMD, the `released` variant: the one behind the paper's tables (section 5.2)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from roofbench.errors import RoofbenchError
from roofbench.metrics.matching import distance
from roofbench.metrics.packing import describe, pack
from roofbench.metrics.search import Index, Nearest
from roofbench.roofs.surface import Shape
from roofbench.roofs.symmetry import SYMMETRIES, turned


def rmmd(references: Sequence[Shape], samples: Sequence[Shape]) -> float:
    """The mean over the references of the distance to the nearest sample."""
    return float(nearest_samples(references, samples).distance.mean())


def nearest_samples(references: Sequence[Shape], samples: Sequence[Shape]) -> Nearest:
    """For each reference: the least distance, the sample that gives it, and the reference's symmetry."""
    if not len(references) or not len(samples):
        raise RoofbenchError(f"RMMD needs roofs on each side, not {len(references)} and {len(samples)}")
    return Index(samples).nearest([views_of(reference) for reference in references])


def all_distances(references: Sequence[Shape], samples: Sequence[Shape]) -> NDArray[np.float64]:
    """Every distance, as (references, 8 symmetries, samples). Far slower than finding the nearest."""
    views = pack([describe(view) for reference in references for view in views_of(reference)])
    others = pack([describe(sample) for sample in samples])
    found = [distance(views, a, others, b) for a, b in np.ndindex(len(views.penalty), len(samples))]
    return np.reshape(found, (len(references), len(SYMMETRIES), len(samples)))


def views_of(shape: Shape) -> list[Shape]:
    return [turned(shape, symmetry) for symmetry in SYMMETRIES]
