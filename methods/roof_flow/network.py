"""Roof-Flow's velocity field: a transformer that knows the main primitive, and no order among the rest."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 4
_FREQUENCIES = 4
_LEAST_NOISE = 0.01


class Velocity(nn.Module):
    def __init__(self, features: int, width: int, depth: int) -> None:
        super().__init__()
        inputs = 3 * features + 2 * _FREQUENCIES + 3
        self.embed = nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width))
        self.blocks = nn.ModuleList(_Block(width) for _ in range(depth))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, features)
        nn.init.zeros_(self.head.weight)

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that neither read the input nor write the output."""
        return [one for one in (*self.embed[2].parameters(), *self.blocks.parameters()) if one.dim() == 2]

    def forward(self, points: Tensor, time: Tensor, same_roof: Tensor) -> Tensor:
        """`points` is (rows, primitives, features) and `time` (rows, primitives, 1), from 0 (noise) to 1.

        A row may hold several roofs: `same_roof` (primitives, primitives) is 1 within a roof and 0 across.
        Each roof's first primitive is its main one.
        """
        noise = 1 - time + _LEAST_NOISE
        phases = time * torch.arange(1, _FREQUENCIES + 1, device=time.device) * math.pi
        count = same_roof.sum(1, keepdim=True).expand_as(time)
        is_main = (same_roof.tril().sum(1, keepdim=True) == 1).float()
        peers = same_roof * (is_main == is_main.T)
        about = (is_main.expand_as(time), phases.sin(), phases.cos(), noise.log(), count / 2 - 1.5)
        hidden = self.embed(torch.cat((points, *_agreement(points, noise, peers), *about), -1))
        mask = (same_roof - 1) * 1e4
        for block in self.blocks:
            hidden = block(hidden, mask)
        return self.head(self.norm(hidden))


def _agreement(points: Tensor, noise: Tensor, peers: Tensor) -> tuple[Tensor, Tensor]:
    """For each feature: the pull towards the peers that may share its value, and their number.

    In units of the noise left, so that colinear sides and equal pitches stay easy to see as it fades.
    """
    scaled = (points / noise).mT
    offsets = (scaled[:, :, None] - scaled[..., None]).clamp(-8, 8)
    weights = (offsets.square() / -4).exp() * peers
    total = weights.sum(-1)
    return ((weights * offsets).sum(-1) / total * 2).mT, (total - 1).mT


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        inner = HEADS * -(-width // HEADS)
        self.norm, self.project, self.merge = (
            nn.LayerNorm(width),
            nn.Linear(width, 3 * inner),
            nn.Linear(inner, width),
        )
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            self.project(self.norm(hidden)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        hidden = hidden + self.merge(attended.transpose(1, 2).flatten(2))
        return hidden + self.mix(hidden)
