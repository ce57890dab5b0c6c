"""The share of samples that are one house."""

from statistics import fmean

import numpy as np

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Surface
from roofbench.roofs.validity import is_valid

MOST_GAPS = 0.01
"""The share of a mesh's footprint that may be missing."""


def measure(job: Job) -> Measured:
    return Measured(
        fmean(is_valid(shape) if isinstance(shape, Roof) else is_whole(shape) for shape in job.samples)
    )


def is_whole(surface: Surface) -> bool:
    """In one piece seen from above, and without gaps. A hole with eaves along half its rim is a courtyard."""
    import shapely

    from roofbench.roofs.recovery import TOLERANCE, closed, long_side_of, plans_of, recovered

    facets = [facet.rings for facet in recovered(surface).facets]
    if not facets:
        return False
    tolerance = TOLERANCE * long_side_of(surface)
    footprint = closed(plans_of(facets), 2 * tolerance)
    if not isinstance(footprint, shapely.Polygon):
        return False
    holes = [shapely.Polygon(rim) for rim in footprint.interiors]
    if sum(hole.area for hole in holes) <= MOST_GAPS * footprint.area:
        return True
    edges = np.concatenate([np.stack((ring, np.roll(ring, 1, 0)), 1) for rings in facets for ring in rings])
    lines, gaps = shapely.linestrings(edges[..., :2]), 0.0
    for hole in holes:
        along = shapely.length(shapely.intersection(lines, hole.buffer(2 * tolerance)))
        heights = edges[along > 8 * tolerance, :, 2]
        is_eave = edges[..., 2].max(axis=1) < heights.min(initial=np.inf) + 2 * tolerance
        gaps += hole.area * (along @ is_eave < hole.length / 2)
    return gaps <= MOST_GAPS * footprint.area


METRIC = Metric(
    "validity",
    "Valid",
    "In one piece, with every primitive visible or, for a mesh, with no gaps.",
    higher_is_better=True,
    format=".1%",
    diagnostic=True,
    measure=measure,
    position=80,
)
