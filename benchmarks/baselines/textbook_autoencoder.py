"""PQ-Net's autoencoder as it is usually written, with nn.GRU and padded batches: its oracle and baseline."""

import copy
import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from roofbench.methods.pq_net import PqNet, reconstruction_losses
from roofbench.methods.pq_net.autoencoder import DROPOUT
from roofbench.roofs.roof import Roof


class TextbookAutoencoder(nn.Module):
    """Starts from a copy of the method's weights. Calling it is one training step, teacher-forced."""

    def __init__(self, method: PqNet, roofs: Sequence[Roof]) -> None:
        super().__init__()
        own, width, self.longest = method.autoencoder, method.settings.width, method.longest
        self.encoder = nn.GRU(method.features + self.longest, width, 2, dropout=DROPOUT, bidirectional=True)
        self.decoder = nn.GRU(method.features, 2 * width, 2, dropout=DROPOUT)
        for network, cells in ((self.encoder, own.readers), (self.decoder, own.writers)):
            network.load_state_dict(dict(zip(network.state_dict(), cells.parameters(), strict=True)))
        self.heads = nn.ModuleList(
            nn.Sequential(copy.deepcopy(hidden), nn.ReLU(), nn.Dropout(DROPOUT), copy.deepcopy(output))
            for hidden, output in zip(own.hidden, own.outputs, strict=True)
        )
        self.device, self.batch = next(own.parameters()).device, method.settings.batch
        self.sequences = [torch.from_numpy(method._sequence(roof)) for roof in roofs]
        self.adam = torch.optim.Adam(self.to(self.device).parameters(), method.settings.autoencoder_rate)

    def forward(self) -> dict[str, float]:
        self.adam.zero_grad()
        losses = self.losses(random.choices(self.sequences, k=self.batch))
        torch.stack(list(losses.values())).sum().backward()
        self.adam.step()
        return {name: loss.item() for name, loss in losses.items()}

    def losses(self, sequences: list[Tensor]) -> dict[str, Tensor]:
        true = rnn.pad_sequence(sequences).to(self.device)
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        counts = functional.one_hot(lengths - 1, self.longest).to(true).expand(len(true), -1, -1)
        _, finals = self.encoder(
            rnn.pack_padded_sequence(torch.cat([true, counts], 2), lengths, enforce_sorted=False)
        )
        state, outputs = torch.stack([torch.cat(tuple(finals[:2]), 1), torch.cat(tuple(finals[2:]), 1)]), []
        for previous in [torch.zeros_like(true[0]), *true[:-1]]:
            output, state = self.decoder(previous[None], state)
            outputs.append([head(output[0]) for head in self.heads])
        raw, stops = map(torch.stack, zip(*outputs, strict=True))
        left = (lengths - torch.arange(len(true))[:, None]).to(self.device)
        return reconstruction_losses(
            raw[left > 0], true[left > 0], stops[left > 0][:, 0], (left[left > 0] == 1).float()
        )
