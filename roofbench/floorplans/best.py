"""The layouts that a user wants of a diagram. Scoring uses none of this: it takes layouts as drawn."""

from collections.abc import Callable, Sequence

import numpy as np

from roofbench.floorplans.plan import Diagram, Plan
from roofbench.floorplans.scores import compatibility

MOST_ROUNDS = 10
FEWEST_A_ROUND, DRAWN_FOR_EACH = 500, 4


def best_layouts(
    diagram: Diagram, draw: Callable[[int], Sequence[Plan]], number: int
) -> tuple[list[Plan], int]:
    """Up to `number` different layouts that have every room, best first, and how many were drawn for them.

    `draw(n)` gives n new layouts.
    """
    whole: dict[Plan, None] = {}
    drawn = 0
    for _ in range(MOST_ROUNDS):
        layouts = draw(max(FEWEST_A_ROUND, DRAWN_FOR_EACH * number))
        drawn += len(layouts)
        whole |= dict.fromkeys(layout for layout in layouts if all(layout.boxes))
        if len(whole) >= number:
            break
    return sorted(whole, key=lambda layout: faults(diagram, layout))[:number], drawn


def faults(diagram: Diagram, layout: Plan) -> tuple[int, int, float]:
    """The gravest first: the diagram's edges that the layout lacks, all wrong adjacencies, and overlap."""
    lacking = int((diagram.adjacent & ~layout.diagram().adjacent).sum()) // 2
    return lacking, compatibility(diagram, layout), _overlap(layout)


def _overlap(layout: Plan) -> float:
    """Summed over the pairs of rooms: the share of the smaller that lies in the larger."""
    low, high = np.hsplit(layout.array(), 2)
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
    return float(np.triu(shared / np.minimum.outer(shared.diagonal(), shared.diagonal()), 1).sum())
