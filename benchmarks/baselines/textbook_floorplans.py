"""Floorplan batches as they are usually made: plan by plan on the host, with a list of edges."""

import itertools
import random as python_random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from roofbench.floorplans.plan import CANVAS, LARGEST_GAP, ROOM_TYPES, Plan
from roofbench.methods.floorplans.house_gan import PlanSettings
from roofbench.methods.floorplans.rooms import CELL, SIZE
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.wgan import Batch


class Example(NamedTuple):
    masks: Tensor
    types: Tensor
    edges: Tensor
    """(pairs, 3): a room, 1 if adjacent or else -1, the other room"""


class EdgeList(NamedTuple):
    """What the networks ask of `Rooms`, by gathering and scattering along the edges."""

    types: Tensor
    edges: Tensor
    plan_of_room: Tensor
    plans: int

    def messages(self, x: Tensor, scale: float = 1.0) -> Sequence[Tensor]:
        sums = []
        for sign in (1, -1):
            first, _, second = self.edges[self.edges[:, 1] == sign].T
            sources = x.index_select(0, torch.cat([first, second]))
            sums.append(x.new_zeros(x.shape).index_add(0, torch.cat([second, first]), sources, alpha=scale))
        return sums

    def pooled(self, x: Tensor) -> Tensor:
        return x.new_zeros(self.plans, x.shape[1]).index_add(0, self.plan_of_room, x.flatten(1))


def example(plan: Plan, symmetry: int) -> Example:
    boxes = []
    for x0, y0, x1, y1 in filter(None, plan.boxes):
        x0, x1 = (CANVAS - x1, CANVAS - x0) if symmetry & 1 else (x0, x1)
        y0, y1 = (CANVAS - y1, CANVAS - y0) if symmetry & 2 else (y0, y1)
        boxes.append((y0, x0, y1, x1) if symmetry & 4 else (x0, y0, x1, y1))
    masks = np.full((len(boxes), 1, SIZE, SIZE), -1, np.float32)
    for mask, (x0, y0, x1, y1) in zip(masks, boxes, strict=True):
        mask[0, int(y0 // CELL) : -int(-y1 // CELL), int(x0 // CELL) : -int(-x1 // CELL)] = 1
    edges = [
        (i, 1 if max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) < LARGEST_GAP else -1, j)
        for (i, a), (j, b) in itertools.combinations(enumerate(boxes), 2)
    ]
    types = torch.eye(len(ROOM_TYPES))[list(plan.types)]
    return Example(torch.from_numpy(masks), types, torch.tensor(edges, dtype=torch.long).view(-1, 3))


def appended(examples: Sequence[Example]) -> list[Tensor]:
    """Collation by growing lists: masks, types, edges, and each room's plan."""
    rows, first = [], 0
    for number, (masks, types, edges) in enumerate(examples):
        rows.append(
            (masks, types, edges + torch.tensor([first, 0, first]), torch.full((len(types),), number))
        )
        first += len(types)
    return [torch.cat(column) for column in zip(*rows, strict=True)]


def preallocated(examples: Sequence[Example]) -> list[Tensor]:
    """The same, into slices of tensors that are made once a batch."""
    rooms, pairs = sum(len(one.types) for one in examples), sum(len(one.edges) for one in examples)
    masks, types = torch.empty(rooms, 1, SIZE, SIZE), torch.empty(rooms, len(ROOM_TYPES))
    edges, plan_of_room = torch.empty(pairs, 3, dtype=torch.long), torch.empty(rooms, dtype=torch.long)
    own = own_pairs = slice(0, 0)
    for number, one in enumerate(examples):
        own = slice(own.stop, own.stop + len(one.types))
        own_pairs = slice(own_pairs.stop, own_pairs.stop + len(one.edges))
        masks[own], types[own], plan_of_room[own] = one.masks, one.types, number
        edges[own_pairs] = one.edges + torch.tensor([own.start, 0, own.start])
    return [masks, types, edges, plan_of_room]


def textbook_batch(
    plans: Sequence[Plan], chooser: python_random.Random, random: Random, preallocate: bool = False
) -> Batch:
    """All of `plans`, each under a random symmetry."""
    examples = [example(plan, chooser.randrange(8)) for plan in plans]
    masks, types, edges, plan_of_room = (
        tensor.to(random.device) for tensor in (preallocated if preallocate else appended)(examples)
    )
    graph = EdgeList(types, edges, plan_of_room, len(plans))
    return Batch(
        (masks,), (random.uniform(len(types)),), random.normal(len(types), PlanSettings.noise), graph
    )
