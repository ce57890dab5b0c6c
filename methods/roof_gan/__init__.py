"""Roof-GAN (Qian, Zhang and Furukawa, CVPR 2021): node images and relations, with the relations enforced."""

import dataclasses
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.roof_gan.vectoriser import enforce
from roofbench.methods.shared.convolutional import (
    ConvolutionalGan,
    GeometryCritic,
    image_head,
    roof_trunk,
)
from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.layers import Dense, Volume, convs, join
from roofbench.methods.shared.recipe import ConvolutionalSettings
from roofbench.methods.shared.roof_batches import RealRoofs
from roofbench.roofs import node_images
from roofbench.roofs.node_images import COSINE, SIZE
from roofbench.roofs.relations import BITS, pairs
from roofbench.roofs.roof import Primitive
from roofbench.roofs.snapping import snap


@dataclasses.dataclass(frozen=True)
class RoofGanSettings(ConvolutionalSettings):
    relations: bool = True
    differentiable: bool = True
    """Whether enforcement is part of training. Samples are enforced either way."""
    relation_weight: float = 16.0
    """Of the relation critic against the geometry critic: 16 in the released code, 1 in the paper's text."""

    @property
    def enforces(self) -> bool:
        return self.relations and self.differentiable


class Generator(nn.Module):
    """Section 4.1. Its parts: images (nodes, 4, 32, 32), enforced images, relations (pairs, 6)."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        self.settings, self.trunk = settings, roof_trunk(settings)
        self.orientation, self.cosine = image_head(settings, 3), image_head(settings, 1)
        if settings.relations:
            sizes = [max(size, 8) for size in settings.summary(48, 64, 128, 256, 512)]
            shrink = convs(2 * settings.trunk_width, *sizes, kernel=4, stride=2, bare_last=True)
            self.relation = nn.Sequential(shrink, Dense(sizes[-1], BITS))

    def forward(self, noise: Tensor, graphs: Graphs) -> tuple[Tensor, ...]:
        x = self.trunk(noise, graphs)
        images = join(self.orientation(x).float().softmax(dim=1), self.cosine(x).float().sigmoid())
        if not self.settings.relations:
            return (images,)
        relations = (
            self.relation(graphs.paired(x)).float().sigmoid() if graphs.pairs else images.new_zeros(0, BITS)
        )
        if self.settings.differentiable or not self.training:
            return images, enforce(images, relations, graphs), relations
        return images, relations


class Critic(nn.Module):
    """Section 4.4: the critic of geometry plus the critic of relations."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        self.settings, self.versions = settings, 2 if settings.enforces else 1
        stem = [settings.critic_width] * 3
        self.orientation, self.cosine = convs(3 * self.versions, *stem), convs(self.versions, *stem)
        self.geometry = GeometryCritic(settings)
        if settings.relations:
            sizes = settings.summary(64, 128, 256, 256, 128)
            self.spread = Volume(BITS, 4, SIZE)
            shrink = convs(8 * self.versions + 4 + BITS, *sizes, kernel=4, stride=2, bare_last=True)
            self.relation = nn.Sequential(shrink, Dense(sizes[-1], 1))

    def forward(self, parts: Sequence[Tensor], graphs: Graphs) -> Tensor:
        images = parts[: self.versions]
        orientations, cosines = zip(*(image.split(COSINE, dim=1) for image in images), strict=True)
        scores = self.geometry(
            join(self.orientation(join(*orientations)), self.cosine(join(*cosines))), graphs
        )
        if not self.settings.relations:
            return scores
        bits = parts[-1]
        tiled = bits[:, :, None, None].expand(-1, -1, SIZE, SIZE)
        of_pairs = self.relation(join(graphs.paired(join(*images)), self.spread(bits), tiled))
        of_batch = of_pairs.float().view(-1, graphs.pairs).mean(dim=1, keepdim=True)
        return torch.add(
            scores.view(len(of_batch), -1), of_batch, alpha=self.settings.relation_weight
        ).flatten()


class RoofGan(ConvolutionalGan):
    label = "Roof-GAN"
    settings_type = RoofGanSettings

    def __init__(self, settings: RoofGanSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.generator = Generator(settings)

    def critic(self) -> nn.Module:
        return Critic(self.settings)

    def real_parts(self, real: RealRoofs) -> tuple[list[Tensor], list[Tensor]]:
        return [real.images] * (2 if self.settings.enforces else 1), [
            real.bits
        ] if self.settings.relations else []

    def decode(self, noise: Tensor, graphs: Graphs) -> list[Sequence[Primitive]]:
        parts = self.generator(noise, graphs)
        images, relations = (
            parts[1:] if self.settings.relations else (parts[0], torch.zeros(graphs.pairs, BITS))
        )
        decoded = [node_images.decode(image) for image in images.contiguous().cpu().numpy()]
        roofs: list[Sequence[Primitive]] = []
        bits_by_roof = graphs.per_graph((relations > 0.5).tolist(), per_pair=True)
        for nodes, bits in zip(graphs.per_graph(decoded), bits_by_roof, strict=True):
            kept_bits = [
                row for row, (i, j) in zip(bits, pairs(len(nodes)), strict=True) if nodes[i] and nodes[j]
            ]
            roofs.append(snap([node for node in nodes if node], kept_bits))
        return roofs


METHOD = RoofGan
