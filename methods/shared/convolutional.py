"""What Roof-GAN and House-GAN share: the generator's trunk, the critic of whole roofs, and sampling."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from torch import Tensor, nn

from roofbench.errors import RoofbenchError
from roofbench.methods.kernels import kernels_for
from roofbench.methods.kernels.tape import Tuned
from roofbench.methods.shared.base import Method
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs, MaxPassing, Trunk
from roofbench.methods.shared.layers import Conv, Dense, Restraint, convs, join, precise
from roofbench.methods.shared.recipe import ConvolutionalSettings, gan_step
from roofbench.methods.shared.roof_batches import RealRoofs, RoofBatches
from roofbench.methods.shared.step import Step
from roofbench.methods.shared.wgan import Batch
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned


def roof_trunk(settings: ConvolutionalSettings) -> Trunk:
    return Trunk(settings.noise, settings.levels(settings.trunk_width)[::-1], MaxPassing)


def image_head(settings: ConvolutionalSettings, outputs: int) -> nn.Sequential:
    layers = convs(
        settings.trunk_width, settings.head_width, max(1, settings.head_width // 2), outputs, bare_last=True
    )
    return layers.append(Restraint(settings.restraint))


class GeometryCritic(nn.Module):
    """Scores each roof from its nodes' features at 32 x 32, and any `extra` channels at 16 x 16."""

    def __init__(self, settings: ConvolutionalSettings, extra: int = 0) -> None:
        super().__init__()
        fine, coarse, coarsest = settings.levels(2 * settings.critic_width)
        self.fine, self.halve = MaxPassing(fine), Conv(fine, max(1, coarse - extra), stride=2)
        coarse = self.halve.out_channels + extra
        self.coarse = MaxPassing(coarse)
        self.summary = convs(
            coarse, max(coarse, coarsest), *settings.summary(256, 128, 128), stride=2, bare_last=True
        )
        self.score = Dense(settings.summary(128)[0], 1)

    def forward(self, x: Tensor, graphs: Graphs, *extra: Tensor) -> Tensor:
        x = self.halve(self.fine(x, graphs))
        x = self.summary(self.coarse(join(x, *extra) if extra else x, graphs))
        return precise(self.score(graphs.pooled(x))).flatten()


class ConvolutionalGan(Method):
    role = "paper"
    generator: nn.Module

    @abstractmethod
    def critic(self) -> nn.Module: ...

    @abstractmethod
    def real_parts(self, real: RealRoofs, random: Random) -> list[tuple[Tensor, Tensor]]:
        """Real roofs in the form of the generator's parts, each with its rows' factors for `Batch.mixing`."""

    @abstractmethod
    def decode(self, noise: Tensor, graphs: Graphs) -> list[Sequence[Primitive]]: ...

    def stages(self, items: Sequence[Roof], random: Random) -> Iterator[Step]:
        if max(self.counts) < 2:
            raise RoofbenchError(f"{self.label} needs training roofs with at least two primitives")
        settings = self.settings
        roofs = RoofBatches(items, settings.batch, random, settings.one_pose)

        def batches() -> Batch:
            parts, mixing = zip(*self.real_parts(roofs.draw(), random), strict=True)
            return Batch(parts, mixing, random.normal(roofs.graphs.nodes, settings.noise), roofs.graphs)

        yield gan_step(settings, self.generator, self.critic(), batches, random)

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        chunk = 16 if random.device.type == "cpu" else 128
        roofs = []
        for start in range(0, len(counts), chunk):
            graphs = Graphs(counts[start : start + chunk], random.device)
            with Tuned(kernels_for(random.device, random.dtype)).active():
                roofs += self.decode(random.normal(graphs.nodes, self.settings.noise), graphs)
        if not self.settings.one_pose:
            return roofs
        poses = random.integers(len(SYMMETRIES), len(roofs)).tolist()
        return [turned(Roof("", tuple(one)), k).primitives for one, k in zip(roofs, poses, strict=True)]
