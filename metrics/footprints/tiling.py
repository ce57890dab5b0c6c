"""Whether a roof covers its footprint once, and nothing else."""

from roofbench.metrics.footprints._pairs import mean_over_roofs, pairs
from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.surface import Surface

TOLERANCE = 0.01


def tiles(truth: Surface, answer: Surface) -> bool:
    """What hangs over the footprint counts as an overlap."""
    import shapely

    from roofbench.footprints.facets import SNAP, Facets
    from roofbench.footprints.footprint import footprint_of

    footprint, plans = footprint_of(truth).polygon(), Facets.of(answer).plans
    covered = shapely.intersection(shapely.union_all(plans, grid_size=SNAP), footprint, grid_size=SNAP).area
    return bool(max(footprint.area, shapely.area(plans).sum()) - covered < TOLERANCE * footprint.area)


def measure(job: Job) -> Measured:
    return mean_over_roofs([float(bool(one.roofs) and tiles(roof, one.roofs[0])) for roof, one in pairs(job)])


METRIC = Metric(
    "valid",
    "Valid",
    f"The first answer's gaps and overlaps are each under {TOLERANCE:.0%} of the footprint.",
    higher_is_better=True,
    format=".1%",
    measure=measure,
    task="footprints",
    position=30,
)
