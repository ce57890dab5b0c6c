"""RMMD, the `released` variant: the one behind the paper's tables (section 5.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.metrics.matching import corners_of, distances
from roofbench.metrics.threads import in_threads
from roofbench.roofs.surface import Shape
from roofbench.roofs.symmetry import SYMMETRIES, turned


class Nearest(NamedTuple):
    """For each reference: the least distance, the sample that gives it, and the reference's symmetry."""

    distance: NDArray[np.float64]
    sample: NDArray[np.int64]
    symmetry: NDArray[np.int64]


def rmmd(references: Sequence[Shape], samples: Sequence[Shape]) -> float:
    """The mean over the references of the distance to the nearest sample."""
    return float(nearest_samples(references, samples).distance.mean())


def nearest_samples(references: Sequence[Shape], samples: Sequence[Shape]) -> Nearest:
    table = all_distances(references, samples).reshape(len(references), -1)
    symmetry, sample = np.divmod(table.argmin(1), len(samples))
    return Nearest(table.min(1), sample, symmetry)


def all_distances(references: Sequence[Shape], samples: Sequence[Shape]) -> NDArray[np.float64]:
    """Every distance, as (references, 8 symmetries, samples)."""
    views = corners_of(turned(reference, symmetry) for reference in references for symmetry in SYMMETRIES)
    candidates = corners_of(samples)
    rows = in_threads(lambda view: distances(views, view, candidates), range(len(views.penalty)))
    return np.reshape(list(rows), (len(references), len(SYMMETRIES), len(samples)))
