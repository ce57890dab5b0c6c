"""A batch of small complete graphs as one stack of nodes, and message passing over it."""

import itertools
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.shared import tape
from roofbench.methods.shared.layers import convs, join, upsample
from roofbench.roofs.relations import pairs


def count_mix(counts: Mapping[int, int], batch: int) -> list[int]:
    """The sizes of the graphs in every batch: in proportion to `counts`, with at least one of each size."""
    total = sum(counts.values())
    taken = dict.fromkeys(sorted(counts), 1)
    for _ in range(batch - len(taken)):
        taken[max(taken, key=lambda size: counts[size] * batch / total - taken[size])] += 1
    return [size for size, number in taken.items() for _ in range(number)]


class Graphs:
    """Constant indices for graphs of the given sizes.

    Volumes have shape (copies x nodes, channels, height, width): a critic sees several copies of a batch at once.
    """

    def __init__(self, sizes: Sequence[int], device: torch.device) -> None:
        self.sizes = list(sizes)
        *starts, self.nodes = itertools.accumulate(sizes, initial=0)
        members = [list(range(start, start + size)) for start, size in zip(starts, sizes, strict=True)]
        others = [
            [other for other in graph if other != node] or [node] for graph in members for node in graph
        ]
        ends = [(graph[i], graph[j]) for graph in members for i, j in pairs(len(graph))]
        self.pairs = len(ends)
        self.members, self.others = _padded(members).to(device), _padded(others).to(device)
        self.ends = torch.tensor(ends, dtype=torch.long, device=device).reshape(-1, 2)
        self.graph_of_node = torch.tensor(
            [g for g, graph in enumerate(members) for _ in graph], device=device
        )
        self.graph_of_pair = self.graph_of_node[self.ends[:, 0]]

    def maximum(self, x: Tensor, groups: Tensor) -> Tensor:
        """The element-wise maximum over each row of node indices in `groups`."""
        return tape.current().maximum(self._gather(x, groups)).permute(0, 3, 1, 2)

    def paired(self, x: Tensor) -> Tensor:
        """For each pair (i, j), i's volume joined with j's."""
        return self._gather(x, self.ends).permute(0, 2, 3, 1, 4).flatten(3).permute(0, 3, 1, 2)

    def per_graph(self, rows: Sequence, per_pair: bool = False) -> list[Sequence]:
        lengths = [size * (size - 1) // 2 if per_pair else size for size in self.sizes]
        return [
            rows[start:end] for start, end in itertools.pairwise(itertools.accumulate(lengths, initial=0))
        ]

    def _gather(self, x: Tensor, groups: Tensor) -> Tensor:
        """Shape (copies x groups, group size, height, width, channels)."""
        x = x.permute(0, 2, 3, 1)
        picked = x.reshape(-1, self.nodes, x[0].numel()).index_select(1, groups.flatten())
        return picked.view(-1, groups.shape[1], *x.shape[1:])


def _padded(rows: list[list[int]]) -> Tensor:
    """Repeating an index changes no maximum."""
    longest = max(map(len, rows))
    return torch.tensor([row + row[:1] * (longest - len(row)) for row in rows])


class MaxPassing(nn.Module):
    """Conv-MPN for roofs: each node joined with the maximum over its roof's other nodes."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convs = convs(2 * channels, 2 * channels, channels, channels)

    def forward(self, x: Tensor, graphs: Graphs) -> Tensor:
        return self.convs(join(x, graphs.maximum(x, graphs.others)))


class Trunk(nn.Module):
    """Every convolutional generator starts so: a volume at 8 x 8, then two rounds of passing and upsampling."""

    def __init__(self, start: nn.Module, passings: Sequence[nn.Module], channels: int) -> None:
        super().__init__()
        self.start, self.passings = start, nn.ModuleList(passings)
        self.upsamplings = nn.ModuleList(upsample(channels) for _ in passings)

    def forward(self, x: Tensor, graphs: object) -> Tensor:
        x = self.start(x)
        for passing, upsampling in zip(self.passings, self.upsamplings, strict=True):
            x = upsampling(passing(x, graphs))
        return x
