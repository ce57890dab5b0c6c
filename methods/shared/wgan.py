"""The WGAN-GP step that every GAN here uses."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from roofbench.methods.kernels import kernels_for
from roofbench.methods.kernels.critic import critic_gradients
from roofbench.methods.kernels.linearity import check_piecewise_linear
from roofbench.methods.kernels.tape import Tuned
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.step import Step

PENALTY_WEIGHT = 10.0
BETAS = (0.5, 0.9)


class Batch(NamedTuple):
    """All that is random in a step.

    The networks are `generator(noise, context) -> parts` and `critic(parts, context) -> a score for each
    example`. The critic must be piecewise linear (see `kernels.critic`), and accept several copies of the
    batch stacked in each part.
    """

    real: tuple[Tensor, ...]
    mixing: tuple[Tensor, ...]
    """For each part, one factor a row. Each part has its own penalty, on the gradient's norm in each row."""
    noise: Tensor
    context: Any = None

    def mixed(self, fake: Sequence[Tensor]) -> list[Tensor]:
        """Points between the fake rows and the real ones."""
        return [
            made.lerp(real, factor.view(-1, *[1] * (real.dim() - 1)))
            for real, made, factor in zip(self.real, fake, self.mixing, strict=True)
        ]


def critic_losses(critic: nn.Module, batch: Batch, fake: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The distance and the penalty (Gulrajani et al., 2017). The critic minimises penalty - distance.

    This is the definition. `WganStep` gets the same values and gradients sooner from `critic_gradients`.
    """
    distance = critic(batch.real, batch.context).mean() - critic(fake, batch.context).mean()
    mixed = [part.requires_grad_() for part in batch.mixed(fake)]
    total = critic(mixed, batch.context).sum()
    slopes = [torch.autograd.grad(total, part, create_graph=True)[0] for part in mixed]
    penalties = [(slope.flatten(1).norm(dim=1) - 1).square().mean() for slope in slopes]
    return distance, PENALTY_WEIGHT * torch.stack(penalties).sum()


class WganStep(Step):
    def __init__(
        self,
        count: int,
        generator: nn.Module,
        critic: nn.Module,
        batches: Callable[[], Batch],
        random: Random,
        rate: float,
        betas: tuple[float, float] = BETAS,
        average: float = 0.0,
        critic_lead: float = 1.0,
        cooling: float = 0.0,
        relative_rates: bool = False,
    ) -> None:
        self.generator, self.batches, self.dtype = generator, batches, random.dtype
        self.kernels = kernels_for(random.device, random.dtype)
        self.critic = critic.to(random.device).requires_grad_(False)
        self._checked = False
        self.is_steady = not cooling
        self.cooling, self.full_rates = cooling, (rate, rate * critic_lead)
        adam = partial(Optimiser, betas=betas, dtype=random.dtype, relative=relative_rates)
        super().__init__(
            "gan",
            count,
            generator=adam(generator, self.full_rates[0], average=average),
            critic=adam(critic, self.full_rates[1]),
        )

    def __call__(self) -> dict[str, Tensor]:
        if self.cooling:
            for optimiser, rate in zip(self.optimisers.values(), self.full_rates, strict=True):
                optimiser.rate.copy_(
                    rate * ((1 - optimiser.updates / self.count) / self.cooling).clamp(max=1)
                )
        batch = self.batches()
        if not self._checked:  # here, since a batch drawn sooner would change the run's random numbers
            check_piecewise_linear(self.critic, batch.real, batch.context)
            self._checked = True
        with Tuned(self.kernels).active():
            # The critic's update leaves the generator as it is, so one pass serves both updates.
            fake = self.generator(batch.noise, batch.context)
            distance, penalty = self._update_critic(batch, [part.detach() for part in fake])
            loss = -self.critic([part.to(self.dtype) for part in fake], batch.context).mean()
        self.optimisers["generator"].minimise(loss)
        return {"distance": distance, "penalty": penalty, "generator": loss}

    def _update_critic(self, batch: Batch, fake: list[Tensor]) -> tuple[Tensor, Tensor]:
        copies = zip(batch.real, fake, batch.mixed(fake), strict=True)
        parts = [torch.cat(three).to(self.dtype) for three in copies]
        distance, penalty, gradients = critic_gradients(
            self.kernels, self.critic, parts, batch.context, PENALTY_WEIGHT
        )
        optimiser = self.optimisers["critic"]
        optimiser.update([gradients[parameter] for parameter in optimiser.parameters])
        return distance, penalty
