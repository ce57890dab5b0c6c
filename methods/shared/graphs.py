"""A batch of small complete graphs as one stack of nodes, and message passing over it."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.kernels import tape
from roofbench.methods.kernels.plain import Neighbours
from roofbench.methods.shared.layers import Volume, convs, upsample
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

    Volumes have shape (copies x nodes, channels, height, width): a critic sees several copies of a batch at
    once.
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
        self.others = _neighbours(others, device)
        self.whole = _neighbours([graph for graph in members for _ in graph], device)
        self.firsts = torch.tensor(starts, device=device)
        self.ends = torch.tensor(ends, dtype=torch.long, device=device).reshape(-1, 2)
        self.graph_of_node = torch.tensor(
            [g for g, graph in enumerate(members) for _ in graph], device=device
        )
        self.graph_of_pair = self.graph_of_node[self.ends[:, 0]]

    def with_others(self, x: Tensor) -> Tensor:
        """Each node's volume joined with the maximum over its graph's other nodes."""
        joined = _join_maximum(self._by_node(x), self.others)
        return joined.view(len(x), *x.shape[2:], -1).permute(0, 3, 1, 2)

    def pooled(self, x: Tensor) -> Tensor:
        """The maximum over each graph's nodes, (copies x graphs, values)."""
        joined = _join_maximum(self._by_node(x), self.whole)
        return joined.index_select(1, self.firsts)[..., x.shape[1] :].flatten(0, 1).flatten(1)

    def paired(self, x: Tensor) -> Tensor:
        """For each pair (i, j), i's volume joined with j's."""
        ends = [self._by_node(x).index_select(1, self.ends[:, end]) for end in range(2)]
        return torch.cat(ends, dim=3).view(-1, *x.shape[2:], 2 * x.shape[1]).permute(0, 3, 1, 2)

    def per_graph(self, rows: Sequence, per_pair: bool = False) -> list[Sequence]:
        lengths = [size * (size - 1) // 2 if per_pair else size for size in self.sizes]
        return [
            rows[start:end] for start, end in itertools.pairwise(itertools.accumulate(lengths, initial=0))
        ]

    def _by_node(self, x: Tensor) -> Tensor:
        """Shape (copies, nodes, pixels, channels)."""
        return x.permute(0, 2, 3, 1).reshape(-1, self.nodes, x[0, 0].numel(), x.shape[1])


def _join_maximum(x: Tensor, neighbours: Neighbours) -> Tensor:
    """(copies, nodes, pixels, channels) joined with the maximum of each node's neighbours."""
    if tuned := tape.current():
        return tuned.join_maximum(x, neighbours)
    rivals = x.index_select(1, neighbours.table.flatten()).unflatten(1, neighbours.table.shape)
    return torch.cat([x, rivals.max(dim=2).values], dim=3)


def _neighbours(rows: list[list[int]], device: torch.device) -> Neighbours:
    slots = max(map(len, rows))
    table = torch.tensor([row + row[:1] * (slots - len(row)) for row in rows], device=device)
    starts = [next(node for node, row in enumerate(rows) if len(row) > slot) for slot in range(slots)]
    return Neighbours(table, starts)


class MaxPassing(nn.Module):
    """Conv-MPN for roofs: each node joined with the maximum over its roof's other nodes."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convs = convs(2 * channels, 2 * channels, channels, channels)

    def forward(self, x: Tensor, graphs: Graphs) -> Tensor:
        return self.convs(graphs.with_others(x))


class Trunk(nn.Module):
    """Every convolutional generator's start: a volume at 8 x 8, then rounds of passing and upsampling."""

    def __init__(self, inputs: int, widths: Sequence[int], passing: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.start, self.passings = Volume(inputs, widths[0], 8), nn.ModuleList(map(passing, widths[:-1]))
        self.upsamplings = nn.ModuleList(upsample(*step) for step in itertools.pairwise(widths))

    def forward(self, x: Tensor, graphs: object) -> Tensor:
        x = self.start(x)
        for passing, upsampling in zip(self.passings, self.upsamplings, strict=True):
            x = upsampling(passing(x, graphs))
        return x
