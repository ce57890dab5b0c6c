"""How many of a roof's facets are found, seen from above."""

from typing import TYPE_CHECKING

from roofbench.footprints.answers import ANSWERS, SHAKE
from roofbench.metrics.footprints._pairs import mean_over_roofs, pairs
from roofbench.metrics.metric import Job, Measured, Metric, Value

if TYPE_CHECKING:
    from roofbench.footprints.facets import Facets

LEAST_IOU = 0.5


def facet_f1(one: "Facets", other: "Facets") -> float:
    """Facets pair one to one, so a roof gains nothing by giving one twice."""
    import numpy as np
    import shapely
    from scipy.optimize import linear_sum_assignment

    from roofbench.footprints.facets import SNAP

    if not (len(one.plans) and len(other.plans)):
        return 0.0
    a, b = shapely.STRtree(other.plans).query(one.plans)
    first, second = shapely.area(one.plans)[a], shapely.area(other.plans)[b]
    could = np.minimum(first, second) >= (LEAST_IOU - 1e-6) * np.maximum(first, second)
    a, b, both = a[could], b[could], (first + second)[could]
    shared = shapely.area(shapely.intersection(one.plans[a], other.plans[b], grid_size=SNAP))
    can_pair = np.zeros((len(one.plans), len(other.plans)))
    can_pair[a, b] = shared >= (LEAST_IOU - 1e-6) * (both - shared)
    return 2 * can_pair[linear_sum_assignment(can_pair, maximize=True)].sum() / sum(can_pair.shape)


def measure(job: Job) -> Measured:
    from roofbench.footprints.facets import Facets

    first, best, shaken = [], [], []
    for roof, answers in pairs(job):
        truth = Facets.of(roof).counted()
        scores = [facet_f1(truth, Facets.of(one).counted()) for one in answers.roofs[:ANSWERS]] or [0.0]
        first.append(scores[0])
        best.append(max(scores))
        shaken.append(facet_f1(truth, Facets.of(answers.shaken).counted()) if answers.shaken else 0.0)
    noisy = mean_over_roofs(shaken) if any(one.shaken for one in job.samples) else None
    return mean_over_roofs(
        first, mean_over_roofs([float(f1 == 1) for f1 in first]), mean_over_roofs(best), noisy
    )


METRIC = Metric(
    "facet-f1",
    "Facet F1",
    f"Of the first answer. A facet pairs with a true one if their plans have an IoU of at least {LEAST_IOU}.",
    higher_is_better=True,
    format=".3f",
    measure=measure,
    further=(
        Value("all-right", "All right", "The share of roofs with a facet F1 of 1.", True, ".1%"),
        Value(
            "best-of-5",
            "Best of 5",
            "The facet F1 of the best of a footprint's first five answers.",
            True,
            ".3f",
        ),
        Value(
            "shaken-f1",
            "Noisy F1",
            f"The facet F1 when the footprint's corners have {100 * SHAKE:g} cm of noise.",
            True,
            ".3f",
        ),
    ),
    task="footprints",
    position=10,
)
