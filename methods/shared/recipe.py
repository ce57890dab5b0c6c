"""The settings of every GAN, for roofs or floorplans, and the step that follows from them."""

import dataclasses
from collections.abc import Callable

from torch import nn

from roofbench.methods.shared.base import Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.layers import he_initialise, start_smooth
from roofbench.methods.shared.wgan import BETAS, Batch, WganStep


@dataclasses.dataclass(frozen=True)
class GanSettings(Settings):
    """The defaults are the paper's. docs/methods.md says why a short run needs the others."""

    rate: float = 1e-4
    beta1: float = BETAS[0]
    beta2: float = BETAS[1]
    critic_lead: float = 1.0
    """The critic's rate, as a multiple of the generator's."""
    average: float = 0.0
    """The decay of a moving average of the generator's weights, used for sampling; 0 is none."""
    cooling: float = 0.0
    """The share of the steps, at the end, over which the rates fall to 0."""
    relative_rates: bool = False
    """Whether a rate is a share of the size of each layer's first weights."""
    he_init: bool = False
    """Start from weights that keep a signal's size. Through PyTorch's own, it fades."""

    def initialise(self, generator: nn.Module, critic: nn.Module) -> None:
        if self.he_init:
            he_initialise(generator)
            he_initialise(critic)


@dataclasses.dataclass(frozen=True)
class ConvolutionalSettings(GanSettings):
    batch: int = 16
    one_pose: bool = False
    """Train on each example in one of its 8 poses, and turn the samples at random."""

    noise: int = 128
    trunk_width: int = 16
    critic_width: int = 16
    head_width: int = 256
    taper: int = 1
    """The factor by which the trunk and the critic widen wherever the resolution halves."""
    summary_factor: int = 1
    """Widens the layers that shrink an image to a vector. They cost little."""

    smooth_init: bool = False
    """Start with bilinear upsampling, and a critic that passes images on; see `start_smooth`."""
    restraint: float = 0.0
    """The weight of a penalty on the generator's logits beyond +-4; see `Restraint`."""

    def initialise(self, generator: nn.Module, critic: nn.Module) -> None:
        super().initialise(generator, critic)
        if self.smooth_init:
            start_smooth(generator, critic)

    def levels(self, width: int) -> list[int]:
        """The widths at 32, 16 and 8 pixels a side."""
        return [width * self.taper**level for level in range(3)]

    def summary(self, *channels: int) -> list[int]:
        """The paper's sizes of the layers that shrink an image, scaled as the heads are."""
        return [max(1, size * self.head_width * self.summary_factor // 256) for size in channels]


def gan_step(
    settings: GanSettings,
    generator: nn.Module,
    critic: nn.Module,
    batches: Callable[[], Batch],
    random: Random,
    step_type: type[WganStep] = WganStep,
) -> WganStep:
    settings.initialise(generator, critic)
    return step_type(
        *(settings.steps, generator, critic, batches, random, settings.rate),
        betas=(settings.beta1, settings.beta2),
        average=settings.average,
        critic_lead=settings.critic_lead,
        cooling=settings.cooling,
        relative_rates=settings.relative_rates,
    )
