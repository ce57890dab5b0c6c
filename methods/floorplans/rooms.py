"""A batch of plans as one stack of rooms: its graph, its masks, and drawing it from the training set."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from roofbench.floorplans.plan import CANVAS, ROOM_TYPES, Diagram, Plan, touching
from roofbench.methods.kernels import tape
from roofbench.methods.shared.device import Random

SIZE = 32
CELL = CANVAS // SIZE
POSES = 8
_MIXES_TRIED = 100_000


class Rooms(NamedTuple):
    """The diagrams of a batch. Volumes hold copies of it: (copies x rooms, channels, height, width)."""

    types: Tensor
    """(rooms, 10), one-hot"""
    links: Tensor
    """(2, rooms, rooms), 0 or 1: adjacent; in the same plan but not adjacent"""
    members: Tensor
    """(plans, rooms), 0 or 1"""

    @classmethod
    def of(cls, types: Tensor, adjacent: Tensor, plan_of_room: Tensor, plans: int) -> "Rooms":
        """Entries of `adjacent` between plans or on the diagonal are ignored."""
        device = types.device
        others = (plan_of_room[:, None] == plan_of_room) & ~torch.eye(
            len(types), dtype=torch.bool, device=device
        )
        return cls(
            (types[:, None] == torch.arange(len(ROOM_TYPES), device=device)).float(),
            torch.stack([others & adjacent, others & ~adjacent]).float(),
            (torch.arange(plans, device=device)[:, None] == plan_of_room).float(),
        )

    @classmethod
    def of_diagrams(cls, diagrams: Sequence[Diagram], device: torch.device) -> "Rooms":
        rooms = [(kind, number) for number, diagram in enumerate(diagrams) for kind in diagram.types]
        types, plan_of_room = torch.tensor(rooms, device=device).T
        adjacent = torch.block_diag(*(torch.from_numpy(diagram.adjacent) for diagram in diagrams))
        return cls.of(types, adjacent.to(device), plan_of_room, len(diagrams))

    def messages(self, x: Tensor, scale: float = 1.0) -> Sequence[Tensor]:
        """For each room, the sum of its adjacent rooms' volumes, and the sum of its plan's other rooms'."""
        sums = (self._sums(links, x).view(len(x), *x.shape[2:], -1) for links in self.links * scale)
        return [one.permute(0, 3, 1, 2) for one in sums]

    def pooled(self, x: Tensor) -> Tensor:
        """The sum over each plan's rooms, (copies x plans, values)."""
        return self._sums(self.members, x).flatten(0, 1)

    def compatibility(self, boxes: Tensor) -> Tensor:
        """The mean number of a plan's pairs whose adjacency in `boxes` is not the diagram's."""
        return torch.where(touching(boxes), self.links[1], self.links[0]).sum() / (2 * len(self.members))

    def _sums(self, weights: Tensor, x: Tensor) -> Tensor:
        rows = x.permute(0, 2, 3, 1).reshape(-1, len(self.types), x.shape[1:].numel())
        weights, tuned = weights.to(x.dtype), tape.current()
        return tuned.kernels.sparse_product(weights, rows) if tuned else weights @ rows


def masks_of(boxes: Tensor) -> Tensor:
    """(rooms, 1, 32, 32): 1 in every cell that a box reaches into, else -1. Adjacent rooms stay so."""
    starts = torch.arange(0, CANVAS, CELL, device=boxes.device)
    columns, rows = ((boxes[:, :2, None] < starts + CELL) & (starts < boxes[:, 2:, None])).unbind(dim=1)
    return (rows[:, None, :, None] & columns[:, None, None, :]) * 2.0 - 1


def boxes_of(masks: Tensor) -> Tensor:
    """The bounding box of each mask's positive cells, or NaNs if it has none."""
    starts = torch.arange(0, CANVAS, CELL, device=masks.device)
    covered = torch.stack([masks[:, 0].amax(dim=1), masks[:, 0].amax(dim=2)], dim=1) > 0
    low, high = starts.where(covered, CANVAS).amin(dim=2), (starts + CELL).where(covered, 0).amax(dim=2)
    return torch.cat([low, high], dim=1).float().where(high[:, :1] > 0, torch.nan)


def stacked(plans: Sequence[Plan], device: torch.device) -> tuple[Tensor, Tensor]:
    """The types and boxes of all the plans' rooms."""
    return (
        torch.tensor([kind for plan in plans for kind in plan.types], device=device),
        torch.tensor([box for plan in plans for box in plan.boxes], dtype=torch.float64, device=device),
    )


class PlanBatches:
    """Draws `batch` plans under random symmetries of the square, with the same total of rooms every time.

    One mix of sizes for all batches, as the roofs have, must hold every rare large size or never train on
    it. Here each step takes one of many random mixes, all of the median total, so shapes are still static.
    """

    def __init__(self, plans: Sequence[Plan], batch: int, random: Random, one_pose: bool = False) -> None:
        plans = sorted(plans, key=lambda plan: len(plan.types))
        sizes = torch.tensor([len(plan.types) for plan in plans])
        tried = sizes[Random(0).integers(len(plans), _MIXES_TRIED, batch)]
        totals = tried.sum(dim=1)
        self.rooms, self.random = int(totals.median()), random
        self._mixes = tried[totals == self.rooms].to(random.device)
        self._choices = sizes.bincount().to(random.device)
        rooms_by_size = self._choices * torch.arange(len(self._choices), device=random.device)
        self._first_rooms = rooms_by_size.cumsum(0) - rooms_by_size
        self._types, self._boxes = stacked(plans, random.device)
        self._poses = 1 if one_pose else POSES
        if one_pose:
            poses = torch.tensor([_upright_pose(plan) for plan in plans]).repeat_interleave(sizes)
            self._boxes = turned(self._boxes, poses.to(random.device))

    def draw(self) -> tuple[Tensor, Rooms]:
        """The rooms' boxes, and their diagrams."""
        sizes = self._mixes[self.random.integers(len(self._mixes), 1)][0]
        picks, symmetries = self.random.integers(2**31, 2, len(sizes))
        ends, places = sizes.cumsum(0), torch.arange(self.rooms, device=sizes.device)
        plan_of_room = torch.searchsorted(ends, places, right=True)
        firsts = self._first_rooms[sizes] + picks % self._choices[sizes] * sizes
        rows = (firsts - (ends - sizes))[plan_of_room] + places
        boxes = turned(self._boxes[rows], symmetries[plan_of_room] % self._poses)
        return boxes, Rooms.of(self._types[rows], touching(boxes), plan_of_room, len(sizes))


def _upright_pose(plan: Plan) -> int:
    """The symmetry that puts the largest room right of the middle, and by less than that below it."""
    x0, y0, x1, y1 = max(filter(None, plan.boxes), key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    right, down = x0 + x1 - CANVAS, y0 + y1 - CANVAS
    return (right < 0) + 2 * (down < 0) + 4 * (abs(down) > abs(right))


def turned(boxes: Tensor, symmetries: Tensor) -> Tensor:
    """Mirrors x if bit 0 is set, then y if bit 1 is, then swaps the axes if bit 2 is."""
    bits = (symmetries[:, None, None] >> torch.arange(3, device=boxes.device) & 1).bool()
    corners = boxes.view(-1, 2, 2)
    corners = torch.where(bits[..., :2], CANVAS - corners.flip(1), corners)
    return torch.where(bits[..., 2:], corners.flip(2), corners).flatten(1)
