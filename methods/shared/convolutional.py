"""What Roof-GAN and House-GAN share: the recipe, the generator's trunk, and the critic of whole roofs."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence

from torch import Tensor, nn

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.base import Method, Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs, MaxPassing, Trunk
from roofbench.methods.shared.kernels import kernels_for
from roofbench.methods.shared.layers import Conv, Dense, Restraint, Volume, convs, he_initialise, join
from roofbench.methods.shared.roof_batches import RealRoofs, RoofBatches
from roofbench.methods.shared.step import Step
from roofbench.methods.shared.tape import Tuned
from roofbench.methods.shared.wgan import BETAS, Batch, WganStep
from roofbench.roofs.roof import Primitive, Roof

NOISE = 128


@dataclasses.dataclass(frozen=True)
class ConvolutionalSettings(Settings):
    batch: int = 16
    rate: float = 1e-4
    critic_lead: float = 1.0
    """The critic's rate, as a multiple of the generator's."""
    average: float = 0.0
    """The decay of a moving average of the generator's weights, used for sampling; 0 is none."""
    he_init: bool = False
    """Start from weights that keep a signal's size. Through PyTorch's own, it fades."""
    restraint: float = 0.0
    """The weight of a penalty on the generator's logits beyond +-4; see `Restraint`."""
    trunk_width: int = 16
    critic_width: int = 16
    head_width: int = 256

    def wide(self, *channels: int) -> list[int]:
        """The paper's sizes of the wide layers, scaled as `head_width` is."""
        return [max(1, size * self.head_width // 256) for size in channels]


def gan_step(
    settings: ConvolutionalSettings,
    generator: nn.Module,
    critic: nn.Module,
    batches: Callable[[], Batch],
    random: Random,
    betas: tuple[float, float] = BETAS,
    step_type: type[WganStep] = WganStep,
) -> WganStep:
    """The step that trains these networks by the recipe in `settings`."""
    if settings.he_init:
        he_initialise(generator)
        he_initialise(critic)
    return step_type(
        settings.steps,
        generator,
        critic,
        batches,
        random,
        settings.rate,
        betas,
        settings.average,
        settings.critic_lead,
    )


def roof_trunk(settings: ConvolutionalSettings) -> Trunk:
    width = settings.trunk_width
    return Trunk(Volume(NOISE, width, 8), [MaxPassing(width), MaxPassing(width)], width)


def image_head(settings: ConvolutionalSettings, outputs: int) -> nn.Sequential:
    layers = convs(settings.trunk_width, *settings.wide(256, 128), outputs, bare_last=True)
    return layers.append(Restraint(settings.restraint))


class GeometryCritic(nn.Module):
    """Scores each roof from its nodes' features at 32 x 32, and any `extra` channels at 16 x 16."""

    def __init__(self, settings: ConvolutionalSettings, extra: int = 0) -> None:
        super().__init__()
        width = 2 * settings.critic_width
        self.fine, self.halve = MaxPassing(width), Conv(width, max(1, width - extra), stride=2)
        width = self.halve.out_channels + extra
        self.coarse = MaxPassing(width)
        self.summary = convs(width, width, *settings.wide(256, 128, 128), stride=2, bare_last=True)
        self.score = Dense(settings.wide(128)[0], 1)

    def forward(self, x: Tensor, graphs: Graphs, *extra: Tensor) -> Tensor:
        x = self.halve(self.fine(x, graphs))
        x = self.summary(self.coarse(join(x, *extra) if extra else x, graphs))
        return self.score(graphs.pooled(x)).float().flatten()


class ConvolutionalGan(Method):
    role = "paper"
    generator: nn.Module

    @abstractmethod
    def critic(self) -> nn.Module: ...

    @abstractmethod
    def real_parts(self, real: RealRoofs) -> tuple[list[Tensor], list[Tensor]]:
        """Real roofs in the form of the generator's parts: those with a row a node, then a row a pair."""

    @abstractmethod
    def decode(self, noise: Tensor, graphs: Graphs) -> list[Sequence[Primitive]]: ...

    def stages(self, items: Sequence[Roof], random: Random) -> Iterator[Step]:
        if max(self.counts) < 2:
            raise RoofbenchError(f"{self.label} needs training roofs with at least two primitives")
        settings, roofs = self.settings, RoofBatches(items, self.settings.batch, random)

        def batches() -> Batch:
            groups = [group for group in self.real_parts(roofs.draw()) if group]
            mixing = [factor for group in groups for factor in [random.uniform(len(group[0]))] * len(group)]
            parts = tuple(part for group in groups for part in group)
            return Batch(parts, tuple(mixing), random.normal(roofs.graphs.nodes, NOISE), roofs.graphs)

        yield gan_step(settings, self.generator, self.critic(), batches, random)

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        chunk = 16 if random.device.type == "cpu" else 128
        roofs = []
        for start in range(0, len(counts), chunk):
            graphs = Graphs(counts[start : start + chunk], random.device)
            with Tuned(kernels_for(random.device, random.dtype)).active():
                roofs += self.decode(random.normal(graphs.nodes, NOISE), graphs)
        return roofs
