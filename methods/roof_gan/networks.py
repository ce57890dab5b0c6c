"""Roof-GAN's generator (section 4.1) and its two discriminators (section 4.4).

The sizes in the comments are the paper's. A node is a primitive, and a pair is two nodes of one roof.
"""

import dataclasses
from typing import NamedTuple

from torch import Tensor, nn

from roofbench.methods.roof_gan.vectoriser import enforce
from roofbench.methods.shared.convolutional import GeometryCritic, image_head, roof_trunk
from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.layers import Dense, Volume, convs, join, precise
from roofbench.methods.shared.recipe import ConvolutionalSettings
from roofbench.roofs.node_images import COSINE, SIZE
from roofbench.roofs.relations import BITS


@dataclasses.dataclass(frozen=True)
class RoofGanSettings(ConvolutionalSettings):
    relations: bool = True
    differentiable: bool = True
    """Whether enforcement is part of training. Samples are enforced either way."""
    relation_weight: float = 16.0
    """Of the relation critic against the geometry critic: 16 in the released code, 1 in the paper's text."""

    @property
    def versions(self) -> int:
        """How many images of each node the discriminators see."""
        return 2 if self.relations and self.differentiable else 1


class Parts(NamedTuple):
    """A batch of roofs (section 3). The ablations lack the last part, or the last two."""

    raw: Tensor
    """(nodes, 4, 32, 32): the shares of top/bottom facet, left/right facet and background; the cosine"""
    relations: Tensor | None = None
    """(pairs, 6): the probabilities of four colinear sides, and of two kinds of parallel facets"""
    enforced: Tensor | None = None
    """(nodes, 4, 32, 32): `raw`, warped so that the colinear sides are so"""

    @property
    def images(self) -> list[Tensor]:
        return [self.raw] if self.enforced is None else [self.raw, self.enforced]


class Generator(nn.Module):
    """From noise (nodes, 128) to the `Parts` that the settings call for."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        self.settings, self.trunk = settings, roof_trunk(settings)
        self.orientation, self.cosine = image_head(settings, 3), image_head(settings, 1)
        if settings.relations:
            sizes = [max(size, 8) for size in settings.summary(48, 64, 128, 256, 512)]
            shrink = convs(2 * settings.trunk_width, *sizes, kernel=4, stride=2, bare_last=True)
            self.relation = nn.Sequential(shrink, Dense(sizes[-1], BITS))

    def forward(self, noise: Tensor, graphs: Graphs) -> tuple[Tensor, ...]:
        x = self.trunk(noise, graphs)  # (nodes, 16, 32, 32)
        raw = join(precise(self.orientation(x)).softmax(dim=1), precise(self.cosine(x)).sigmoid())
        if not self.settings.relations:
            return (raw,)
        logits = self.relation(graphs.paired(x)) if graphs.pairs else raw.new_zeros(0, BITS)
        relations = precise(logits).sigmoid()
        if self.training and not self.settings.differentiable:
            return raw, relations
        return raw, relations, enforce(raw, relations, graphs)


class GeometryDiscriminator(nn.Module):
    """A score for each roof, from its nodes' images."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        stem = [settings.critic_width] * 3
        self.orientation, self.cosine = convs(3 * settings.versions, *stem), convs(settings.versions, *stem)
        self.roofs = GeometryCritic(settings)

    def forward(self, parts: Parts, graphs: Graphs) -> Tensor:
        orientations, cosines = zip(*(image.split(COSINE, dim=1) for image in parts.images), strict=True)
        x = join(self.orientation(join(*orientations)), self.cosine(join(*cosines)))  # (nodes, 32, 32, 32)
        return self.roofs(x, graphs)


class RelationDiscriminator(nn.Module):
    """A score for each pair, from its two nodes' images and its relations."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        sizes = settings.summary(64, 128, 256, 256, 128)
        self.spread = Volume(BITS, 4, SIZE)
        self.shrink = convs(8 * settings.versions + 4 + BITS, *sizes, kernel=4, stride=2, bare_last=True)
        self.score = Dense(sizes[-1], 1)

    def forward(self, parts: Parts, graphs: Graphs) -> Tensor:
        assert parts.relations is not None
        tiled = parts.relations[:, :, None, None].expand(-1, -1, SIZE, SIZE)  # in the released code only
        x = join(graphs.paired(join(*parts.images)), self.spread(parts.relations), tiled)
        return precise(self.score(self.shrink(x)))  # from (pairs, 26, 32, 32)
