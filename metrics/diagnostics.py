"""What RMMD cannot see: garbage among the samples, and copies of the training set."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from roofbench.metrics.rmmd import views_of
from roofbench.metrics.search import Index
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape
from roofbench.roofs.validity import is_valid


def distances_to(real: Sequence[Shape], shapes: Sequence[Shape]) -> NDArray[np.float64]:
    """Each shape's released distance to the nearest real roof, which may take any symmetry as in RMMD.

    From samples to the references, the mean is their precision; to the training roofs, their novelty.
    """
    index = Index(view for roof in real for view in views_of(roof))
    return index.nearest([[shape] for shape in shapes]).distance


def near_copies(samples: Sequence[Roof], train: Sequence[Roof]) -> float:
    """The share of samples that equal a training roof within 0.1 m under a symmetry."""
    from roofbench.roofs.twins import has_twin  # SciPy is slow to import, and RMMD alone needs none of it

    return float(has_twin(samples, train).mean())


def validity(samples: Sequence[Roof]) -> float:
    """The share of samples that are connected, with every primitive visible."""
    return float(np.mean([is_valid(sample) for sample in samples]))
