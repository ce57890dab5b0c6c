"""PQ-Net's autoencoder: a bidirectional GRU reads a roof's primitives, and another GRU writes them back."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from roofbench.methods.shared.device import Random

DROPOUT = 0.2
HEAD_WIDTH = 128  # at any width: dropout in a narrower head would drown its output


class Packing:
    """Sequences without padding: all first items, longest sequence first, then all second items..."""

    def __init__(self, lengths: Sequence[int], longest: int, device: torch.device) -> None:
        starts = list(itertools.accumulate(lengths, initial=0))
        ranked = sorted(range(len(lengths)), key=lambda sequence: -lengths[sequence])
        items = [(one, place) for place in range(max(lengths)) for one in ranked if place < lengths[one]]
        self.sizes = [sum(place < length for length in lengths) for place in range(max(lengths))]
        """How many sequences reach each place."""
        self.order = torch.tensor([starts[one] + place for one, place in items], device=device)
        """Packs the items of sequences that lie end to end."""
        self.is_last = torch.tensor([float(place == lengths[one] - 1) for one, place in items], device=device)
        self.lengths = torch.eye(longest, device=device)[[lengths[one] - 1 for one, _ in items]]


class SequenceAutoencoder(nn.Module):
    """Dropout is on whenever a `Random` is given."""

    def __init__(self, features: int, longest: int, width: int) -> None:
        super().__init__()
        reads = (features + longest, features + longest, 2 * width, 2 * width)
        self.readers = nn.ModuleList(nn.GRUCell(inputs, width) for inputs in reads)
        self.writers = nn.ModuleList(nn.GRUCell(inputs, 2 * width) for inputs in (features, 2 * width))
        self.hidden = nn.ModuleList(nn.Linear(2 * width, HEAD_WIDTH) for _ in range(2))
        self.outputs = nn.ModuleList(nn.Linear(HEAD_WIDTH, outputs) for outputs in (features, 1))

    def encode(self, items: Tensor, packing: Packing, random: Random | None = None) -> Tensor:
        """The code: the final states of both layers in both directions, (sequences, 4 x width)."""
        x, finals = torch.cat([items, packing.lengths], dim=1), []
        for layer in range(2):
            inputs = (_dropped(x, random) if layer else x).split(packing.sizes)
            forwards = _states(self.readers[2 * layer], inputs)
            backwards = _states(self.readers[2 * layer + 1], inputs[::-1])[::-1]
            ends = [
                state[going_on:] for state, going_on in zip(forwards, [*packing.sizes[1:], 0], strict=True)
            ]
            finals += [torch.cat(ends[::-1]), backwards[0]]
            x = torch.cat([torch.cat(forwards), torch.cat(backwards)], dim=1)
        return torch.cat(finals, dim=1)

    def write(
        self, previous: Tensor, states: list[Tensor], random: Random | None = None
    ) -> tuple[Tensor, Tensor]:
        """The next primitive's raw features and the logit that it is the last. Updates the two `states`."""
        states[0] = self.writers[0](previous, states[0][: len(previous)])
        states[1] = self.writers[1](_dropped(states[0], random), states[1][: len(previous)])
        features, stop = (
            output(_dropped(hidden(states[1]).relu(), random))
            for hidden, output in zip(self.hidden, self.outputs, strict=True)
        )
        return features, stop[:, 0]


def _states(cell: nn.Module, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Sequences that have ended drop out, and those that begin start from zero."""
    states = [cell(inputs[0])]
    for x in inputs[1:]:
        states.append(cell(x, functional.pad(states[-1], (0, 0, 0, len(x) - len(states[-1])))))
    return states


def _dropped(x: Tensor, random: Random | None) -> Tensor:
    return x if random is None else x * ((random.uniform(*x.shape) >= DROPOUT) / (1 - DROPOUT))
