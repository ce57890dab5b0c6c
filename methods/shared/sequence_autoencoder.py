"""PQ-Net's autoencoder: a bidirectional GRU reads a roof's primitives, and another GRU writes them back."""

import torch
from torch import Tensor, nn

from roofbench.methods.shared.device import Random

DROPOUT = 0.2
HEAD_WIDTH = 128  # at any width: dropout in a narrower head would drown its output


class SequenceAutoencoder(nn.Module):
    """Sequences have shape (batch, longest, features). Dropout is on whenever a `Random` is given."""

    def __init__(self, features: int, longest: int, width: int) -> None:
        super().__init__()
        self.longest = longest
        reads = (features + longest, features + longest, 2 * width, 2 * width)
        self.readers = nn.ModuleList(nn.GRUCell(inputs, width) for inputs in reads)
        self.writers = nn.ModuleList(nn.GRUCell(inputs, 2 * width) for inputs in (features, 2 * width))
        self.hidden = nn.ModuleList(nn.Linear(2 * width, HEAD_WIDTH) for _ in range(2))
        self.outputs = nn.ModuleList(nn.Linear(HEAD_WIDTH, outputs) for outputs in (features, 1))

    def encode(self, sequences: Tensor, counts: Tensor, random: Random | None = None) -> Tensor:
        """The code: the final states of both layers in both directions, (batch, 4 x width)."""
        places = torch.arange(self.longest, device=counts.device)
        one_hot = (places == counts[:, None] - 1).to(sequences.dtype)
        x = torch.cat([sequences, one_hot[:, None].expand(-1, self.longest, -1)], dim=2)
        present = (places < counts[:, None])[:, :, None].unbind(1)
        finals = []
        for layer in range(2):
            inputs, directions = (_dropped(x, random) if layer else x).unbind(1), []
            for backwards in (False, True):
                cell, state, states = self.readers[2 * layer + backwards], None, {}
                for place in sorted(range(self.longest), reverse=backwards):
                    new = cell(inputs[place], state)
                    state = states[place] = torch.where(present[place], new, 0.0 if state is None else state)
                finals.append(new if state is None else state)
                directions.append(torch.stack([states[place] for place in range(self.longest)], dim=1))
            x = torch.cat(directions, dim=2)
        return torch.cat(finals, dim=1)

    def write(
        self, previous: Tensor, states: list[Tensor], random: Random | None = None
    ) -> tuple[Tensor, Tensor]:
        """The next primitive's raw features and the logit that it is the last. Updates the two `states`."""
        states[0] = self.writers[0](previous, states[0])
        states[1] = self.writers[1](_dropped(states[0], random), states[1])
        features, stop = (
            output(_dropped(hidden(states[1]).relu(), random))
            for hidden, output in zip(self.hidden, self.outputs, strict=True)
        )
        return features, stop[:, 0]


def _dropped(x: Tensor, random: Random | None) -> Tensor:
    return x if random is None else x * ((random.uniform(*x.shape) >= DROPOUT) / (1 - DROPOUT))
