"""How far a roof lies from the true one, up or down."""

from typing import TYPE_CHECKING

from roofbench.metrics.footprints._pairs import mean_over_roofs, pairs
from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.surface import Surface

if TYPE_CHECKING:
    from roofbench.footprints.footprint import Floats

GRID = 0.25
_MOST_CELLS = 10**6  # a roof of over 250 m a side gets a coarser grid


def _heights(roof: Surface, x: "Floats", y: "Floats") -> "Floats":
    """Above the roof's lowest eaves, and NaN where it has no facet."""
    import numpy as np
    import shapely

    from roofbench.footprints.facets import Facets

    heights, facets = np.full(len(x), np.nan), Facets.of(roof)
    shapely.prepare(facets.plans)
    for plan, (a, b, c), (left, low, right, high) in zip(*facets, shapely.bounds(facets.plans), strict=True):
        near = np.flatnonzero((x >= left) & (x <= right) & (y >= low) & (y <= high))
        on = near[shapely.intersects_xy(plan, x[near], y[near])]
        heights[on] = np.fmax(heights[on], a * x[on] + b * y[on] + c)
    return heights - min(facet.rings[0][:, 2].min() for facet in roof.facets)


def height_error(truth: Surface, answer: Surface | None) -> float:
    """Over the true roof. Where the answer has no facet, it counts as level with the eaves."""
    import numpy as np

    corners = np.concatenate([facet.rings[0][:, :2] for facet in truth.facets])
    low, high = corners.min(axis=0), corners.max(axis=0)
    step = max(GRID, ((high - low).prod() / _MOST_CELLS) ** 0.5)
    x, y = np.mgrid[low[0] + step / 2 : high[0] : step, low[1] + step / 2 : high[1] : step].reshape(2, -1)
    true = _heights(truth, x, y)
    errors = (true - (np.nan_to_num(_heights(answer, x, y)) if answer else 0))[np.isfinite(true)]
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else 0.0


def measure(job: Job) -> Measured:
    return mean_over_roofs(
        [height_error(roof, next(iter(answers.roofs), None)) for roof, answers in pairs(job)]
    )


METRIC = Metric(
    "height",
    "Height (m)",
    f"The first answer's RMSE on a {GRID} m grid, each roof measured from its lowest eaves.",
    measure=measure,
    task="footprints",
    position=20,
)
