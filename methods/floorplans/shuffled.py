"""The control: each room takes the box of a random training room of its type, and the edges are ignored."""

from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor

from roofbench.floorplans.plan import ROOM_TYPES, Diagram, Plan
from roofbench.methods.floorplans.base import PlanMethod
from roofbench.methods.floorplans.rooms import stacked
from roofbench.methods.shared.base import Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step


class Shuffled(PlanMethod):
    label = "Shuffled rooms"
    role = "control"
    types: Tensor
    boxes: Tensor

    def __init__(self, settings: Settings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        rooms = sum(size * plans for size, plans in counts.items())
        self.register_buffer("types", torch.zeros(rooms, dtype=torch.long))
        self.register_buffer("boxes", torch.zeros(rooms, 4, dtype=torch.float64))

    def stages(self, items: Sequence[Plan], random: Random) -> Iterator[Step]:
        self.types, self.boxes = stacked(items, random.device)
        yield from ()

    def draw(self, diagrams: Sequence[Diagram], random: Random) -> list[Plan]:
        wanted = torch.tensor([kind for diagram in diagrams for kind in diagram.types], device=random.device)
        boxes = self.boxes.new_empty(len(wanted), 4)
        for kind in range(len(ROOM_TYPES)):
            pool, rooms = self.boxes[self.types == kind], wanted == kind
            pool = pool if len(pool) else self.boxes
            boxes[rooms] = pool[random.integers(len(pool), int(rooms.sum()))]
        return self.layouts(diagrams, boxes)


METHOD = Shuffled
