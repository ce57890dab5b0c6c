"""Compatibility and FID of layouts, against the true plans whose diagrams they were drawn for."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from roofbench.choice import chosen_indices
from roofbench.errors import RoofbenchError
from roofbench.floorplans.drawing import plan_image
from roofbench.floorplans.file import plans_digest
from roofbench.floorplans.plan import Diagram, Plan
from roofbench.metrics.inception.backbones import TIMM, backbone_name

METRICS = ("compatibility", "fid")


def compatibility(diagram: Diagram, layout: Plan) -> int:
    """The number of room pairs that are adjacent in only one of the two. An undrawn room touches none."""
    return int((diagram.adjacent != layout.diagram().adjacent).sum()) // 2


def layouts_by_plan(plans: Sequence[Plan], layouts: Sequence[Plan]) -> list[list[Plan]]:
    """Matched by id. Every plan must have the same number, so that leaving out hard plans gains nothing."""
    types = {plan.id: plan.types for plan in plans}
    found: dict[str, list[Plan]] = {name: [] for name in types}
    for number, layout in enumerate(layouts, start=1):
        if layout.id not in types:
            raise RoofbenchError(f"layout {number}: no test plan has its id, {layout.id[:80]!r}")
        if layout.types != types[layout.id]:
            raise RoofbenchError(f"layout {number}: its types are not those of {layout.id[:80]!r}, in order")
        found[layout.id].append(layout)
    fewest, most = (choose(found, key=lambda name: len(found[name])) for choose in (min, max))
    if len(found[fewest]) < len(found[most]):
        raise RoofbenchError(
            f"has {len(found[most])} layouts for {most[:80]!r} but {len(found[fewest])} for {fewest[:80]!r}; "
            "every test plan needs the same number"
        )
    return [found[plan.id] for plan in plans]


def score_layouts(
    plans: Sequence[Plan],
    layouts: Sequence[Sequence[Plan]],
    metrics: Collection[str] = METRICS,
    fid_plans: int | None = None,
    backbone: str = TIMM,
    device: str = "auto",
) -> dict[str, Any]:
    """`layouts` holds each plan's own. The result has the form of a roof run's `scores.json`."""
    every = [layout for own in layouts for layout in own]
    scores: dict[str, Any] = {}
    about: dict[str, Any] = {
        key: {"count": len(items), "digest": plans_digest(items)}
        for key, items in (("reference", plans), ("samples", every))
    }
    if "compatibility" in metrics:
        diagrams = [plan.diagram() for plan in plans]
        costs = [
            fmean(compatibility(diagram, layout) for layout in own)
            for diagram, own in zip(diagrams, layouts, strict=True)
        ]
        scores["compatibility"] = fmean(costs)
        scores["edges"] = fmean(diagram.adjacent.sum() / 2 for diagram in diagrams)
        scores["undrawn"] = fmean(box is None for layout in every for box in layout.boxes)
        about["compatibility"] = {"samples": len(every), "references": len(plans), "per_reference": costs}
    if "fid" in metrics:
        from roofbench.metrics.fid import fid

        chosen = chosen_indices(len(plans), fid_plans)
        sides = [plans[index] for index in chosen], [layout for index in chosen for layout in layouts[index]]
        backbone = backbone_name(backbone)
        references, samples = (map(plan_image, side) for side in sides)
        scores["fid"] = fid(references, samples, backbone, device) if len(chosen) > 1 else None
        about["fid"] = {"backbone": backbone, "references": len(sides[0]), "samples": len(sides[1])}
    return {**scores, "about": about}
