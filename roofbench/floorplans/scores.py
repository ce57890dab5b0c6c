"""Layouts beside the true plans whose diagrams they were drawn for."""

from collections.abc import Sequence

from roofbench.errors import RoofbenchError
from roofbench.floorplans.plan import Diagram, Plan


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
