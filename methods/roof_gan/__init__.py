"""Roof-GAN (Qian, Zhang and Furukawa, CVPR 2021): node images and relations, with the relations enforced."""

from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from roofbench.methods.roof_gan.networks import Generator, Parts, RoofGanSettings
from roofbench.methods.roof_gan.objective import Critic
from roofbench.methods.shared.convolutional import ConvolutionalGan
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.roof_batches import RealRoofs
from roofbench.roofs import node_images
from roofbench.roofs.relations import BITS, pairs
from roofbench.roofs.roof import Primitive
from roofbench.roofs.snapping import snap


class RoofGan(ConvolutionalGan):
    label = "Roof-GAN"
    settings_type = RoofGanSettings

    def __init__(self, settings: RoofGanSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.generator = Generator(settings)

    def critic(self) -> nn.Module:
        return Critic(self.settings)

    def real_parts(self, real: RealRoofs, random: Random) -> list[tuple[Tensor, Tensor]]:
        """A true roof's enforced images are its raw ones (section 4.4), and are mixed alike."""
        images = real.images, random.uniform(len(real.images))
        if not self.settings.relations:
            return [images]
        relations = real.bits, random.uniform(len(real.bits))
        return [images, relations, images] if self.settings.differentiable else [images, relations]

    def decode(self, noise: Tensor, graphs: Graphs) -> list[Sequence[Primitive]]:
        raw, relations, enforced = Parts(*self.generator(noise, graphs))
        images = raw if enforced is None else enforced
        bits = [[False] * BITS] * graphs.pairs if relations is None else (relations > 0.5).tolist()
        decoded = [node_images.decode(image) for image in images.contiguous().cpu().numpy()]
        roofs: list[Sequence[Primitive]] = []
        for nodes, rows in zip(graphs.per_graph(decoded), graphs.per_graph(bits, per_pair=True), strict=True):
            kept = [row for row, (i, j) in zip(rows, pairs(len(nodes)), strict=True) if nodes[i] and nodes[j]]
            roofs.append(snap([node for node in nodes if node], kept))
        return roofs


METHOD = RoofGan
