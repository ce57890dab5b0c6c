"""How far layouts are from the diagrams that they were drawn for."""

from statistics import fmean

from roofbench.floorplans.scores import compatibility, layouts_by_plan
from roofbench.metrics.metric import Job, Measured, Metric, Value


def measure(job: Job) -> Measured:
    diagrams = [plan.diagram() for plan in job.references]
    costs = [
        fmean(compatibility(diagram, layout) for layout in own)
        for diagram, own in zip(diagrams, layouts_by_plan(job.references, job.samples), strict=True)
    ]
    edges = fmean(diagram.adjacent.sum() / 2 for diagram in diagrams)
    undrawn = fmean(box is None for layout in job.samples for box in layout.boxes)
    return Measured(fmean(costs), (edges, undrawn), costs)


METRIC = Metric(
    "compatibility",
    "Compatibility",
    "The room pairs that are adjacent in only one of a layout and its diagram. Rooms are never relabelled.",
    measure=measure,
    further=(
        Value("edges", "Edges", "The adjacent pairs in a diagram: what drawing nothing scores.", None),
        Value("undrawn", "Undrawn rooms", "The share of rooms that a layout leaves out.", format=".1%"),
    ),
    position=10,
    task="floorplans",
)
