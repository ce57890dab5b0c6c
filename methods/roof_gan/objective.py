"""Roof-GAN's objective (section 4.4): `wgan.critic_losses` of one score, with a penalty on each part.

D(roof) = geometry(roof) + relation_weight x the mean of relation(pair) over the batch
the discriminators' loss = mean D(fake) - mean D(real) + 10 x the sum of the parts' penalties
the generator's loss = -mean D(fake)
"""

from collections.abc import Sequence

from torch import Tensor, nn

from roofbench.methods.roof_gan.networks import (
    GeometryDiscriminator,
    Parts,
    RelationDiscriminator,
    RoofGanSettings,
)
from roofbench.methods.shared.graphs import Graphs


class Critic(nn.Module):
    """D, for each roof of each copy of the batch."""

    def __init__(self, settings: RoofGanSettings) -> None:
        super().__init__()
        self.relation_weight, self.geometry = settings.relation_weight, GeometryDiscriminator(settings)
        self.relation = RelationDiscriminator(settings) if settings.relations else None

    def forward(self, parts: Sequence[Tensor], graphs: Graphs) -> Tensor:
        of_roofs = self.geometry(Parts(*parts), graphs).view(-1, len(graphs.sizes))
        if self.relation is None:
            return of_roofs.flatten()
        of_pairs = self.relation(Parts(*parts), graphs).view(-1, graphs.pairs)
        return of_roofs.add(of_pairs.mean(dim=1, keepdim=True), alpha=self.relation_weight).flatten()
