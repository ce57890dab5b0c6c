"""House-GAN (Nauata et al., ECCV 2020) for roofs: a mask for each primitive, type and pitches as vectors."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.shared.convolutional import (
    ConvolutionalGan,
    GeometryCritic,
    image_head,
    roof_trunk,
)
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.layers import Dense, Volume, convs, precise
from roofbench.methods.shared.recipe import ConvolutionalSettings
from roofbench.methods.shared.roof_batches import RealRoofs
from roofbench.methods.shared.vectors import ANGLES, KINDS, from_attributes
from roofbench.roofs.node_images import BACKGROUND, SIZE, decode_box
from roofbench.roofs.roof import Primitive
from roofbench.roofs.snapping import snap

# A node is one row, under one penalty: its mask from -1 to 1, its two angles in radians, and its type.
_ROW = [SIZE * SIZE, ANGLES, len(KINDS)]


class Generator(nn.Module):
    def __init__(self, settings: ConvolutionalSettings) -> None:
        super().__init__()
        self.trunk, self.mask = roof_trunk(settings), image_head(settings, 1)
        sizes = [max(size, 8) for size in settings.summary(32, 64, 128, 128)]
        self.angles, self.kinds = (
            nn.Sequential(
                convs(settings.trunk_width, *sizes, kernel=4, stride=2), Dense(4 * sizes[-1], outputs)
            )
            for outputs in (ANGLES, len(KINDS))
        )

    def forward(self, noise: Tensor, graphs: Graphs) -> tuple[Tensor, ...]:
        x = self.trunk(noise, graphs)
        masks, kinds = precise(self.mask(x).flatten(1)).tanh(), precise(self.kinds(x)).softmax(dim=1)
        return (torch.cat([masks, precise(self.angles(x)), kinds], dim=1),)


class Critic(nn.Module):
    def __init__(self, settings: ConvolutionalSettings) -> None:
        super().__init__()
        width = settings.critic_width
        self.mask = convs(1, width, width, 2 * width)
        self.angles, self.kinds = Volume(ANGLES, 2, 16), Volume(len(KINDS), 2, 16)
        self.geometry = GeometryCritic(settings, extra=4)

    def forward(self, parts: Sequence[Tensor], graphs: Graphs) -> Tensor:
        masks, angles, kinds = (piece.contiguous() for piece in parts[0].split(_ROW, dim=1))
        masks = masks.view(-1, SIZE, SIZE, 1).permute(0, 3, 1, 2)
        return self.geometry(self.mask(masks), graphs, self.angles(angles), self.kinds(kinds))


class HouseGan(ConvolutionalGan):
    label = "House-GAN"
    settings_type = ConvolutionalSettings

    def __init__(self, settings: ConvolutionalSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.generator = Generator(settings)

    def critic(self) -> nn.Module:
        return Critic(self.settings)

    def real_parts(self, real: RealRoofs, random: Random) -> list[tuple[Tensor, Tensor]]:
        rows = torch.cat([1 - 2 * real.images[:, BACKGROUND].flatten(1), real.attributes], dim=1)
        return [(rows, random.uniform(len(rows)))]

    def decode(self, noise: Tensor, graphs: Graphs) -> list[Sequence[Primitive]]:
        masks, values = self.generator(noise, graphs)[0].cpu().tensor_split([SIZE * SIZE], dim=1)
        boxes = [decode_box(mask) for mask in ((masks + 1) / 2).view(-1, SIZE, SIZE).numpy()]
        nodes = [box and from_attributes(box, row) for box, row in zip(boxes, values.tolist(), strict=True)]
        return [snap([node for node in roof if node]) for roof in graphs.per_graph(nodes)]


METHOD = HouseGan
