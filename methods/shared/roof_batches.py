"""The training roofs as images on the device, drawn in batches of a fixed shape under random symmetries."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs, count_mix
from roofbench.methods.shared.vectors import attributes
from roofbench.roofs.node_images import SIZE, encode, turned_image
from roofbench.roofs.relations import bit_order, relation_bits
from roofbench.roofs.roof import Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned, upright


class Picker:
    """Picks items so that their sizes are those of `graphs`. Items must be sorted by size."""

    def __init__(self, sizes: Sequence[int], batch: int, random: Random) -> None:
        counts = Counter(sizes)
        mix = count_mix(counts, batch)
        self.random, self.graphs = random, Graphs(mix, random.device)
        self._first = self._tensor([sizes.index(size) for size in mix])
        self._choices = self._tensor([counts[size] for size in mix])
        self._node_starts = self._tensor(np.cumsum([0, *sizes]))
        self._pair_starts = self._tensor(np.cumsum([0, *(size * (size - 1) // 2 for size in sizes)]))
        self._node_places = self._tensor([node for size in mix for node in range(size)])
        self._pair_places = self._tensor([pair for size in mix for pair in range(size * (size - 1) // 2)])

    def pick(self, poses: int = len(SYMMETRIES)) -> tuple[Tensor, Tensor, Tensor]:
        """The rows of the picked nodes and pairs among those of all items, and a symmetry for each item."""
        draws = self.random.integers(2**31, 2, len(self._first))
        items = self._first + draws[0] % self._choices
        nodes = self._node_starts[items][self.graphs.graph_of_node] + self._node_places
        pairs = self._pair_starts[items][self.graphs.graph_of_pair] + self._pair_places
        return nodes, pairs, draws[1] % poses

    def _tensor(self, values: Sequence[int] | np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.random.device)


class RealRoofs(NamedTuple):
    images: Tensor
    """(nodes, 4, 32, 32)"""
    bits: Tensor
    """(pairs, 6)"""
    attributes: Tensor
    """(nodes, 6), as `vectors.attributes` gives them"""


class RoofBatches:
    def __init__(self, roofs: Sequence[Roof], batch: int, random: Random, one_pose: bool = False) -> None:
        self._poses = 1 if one_pose else len(SYMMETRIES)
        roofs = sorted(map(upright, roofs) if one_pose else roofs, key=lambda roof: len(roof.primitives))
        sizes = [len(roof.primitives) for roof in roofs]
        self.picker = Picker(sizes, batch, random)
        self.graphs = self.picker.graphs
        self._pair_of = self.graphs.ends.new_zeros(self.graphs.nodes, self.graphs.nodes)
        self._pair_of[self.graphs.ends.unbind(dim=1)] = torch.arange(self.graphs.pairs, device=random.device)
        self._pair_of = self._pair_of + self._pair_of.T
        images = np.empty((sum(sizes), 4, SIZE, SIZE), np.float32)
        for roof, end in zip(roofs, np.cumsum(sizes), strict=True):
            images[end - len(roof.primitives) : end] = encode(roof)
        bits = np.concatenate([relation_bits(roof) for roof in roofs]).astype(np.float32)

        primitives = [
            [attributes(primitive) for roof in roofs for primitive in turned(roof, k).primitives]
            for k in (0, 4)
        ]

        # A symmetry only reorders an image's values, so each image is kept once.
        places = np.arange(images[0].size).reshape(images[0].shape)
        orders = np.stack([turned_image(places, k).transpose(1, 2, 0).ravel() for k in SYMMETRIES])
        self._images = torch.from_numpy(images).flatten(1).to(random.device)
        self._pixel_orders = torch.from_numpy(orders).to(random.device)
        self._bits = torch.from_numpy(bits).to(random.device)
        self._bit_orders = torch.tensor([bit_order(k) for k in SYMMETRIES], device=random.device)
        self._attributes = torch.tensor(primitives, device=random.device)

    def draw(self) -> RealRoofs:
        nodes, pairs, symmetries = self.picker.pick(self._poses)
        # A generator's nodes have no order, so a critic of pairs could tell real roofs by theirs.
        order = (self.graphs.graph_of_node + self.picker.random.uniform(len(nodes)) / 2).argsort()
        nodes, pairs = nodes[order], pairs[self._pair_of[order[self.graphs.ends].unbind(dim=1)]]
        of_nodes, of_pairs = symmetries[self.graphs.graph_of_node], symmetries[self.graphs.graph_of_pair]
        images = self._images[nodes[:, None], self._pixel_orders[of_nodes]]
        return RealRoofs(
            images.view(-1, SIZE, SIZE, 4).permute(0, 3, 1, 2),
            self._bits[pairs[:, None], self._bit_orders[of_pairs]],
            self._attributes[of_nodes // 4, nodes],  # only a swap of the axes changes them
        )
