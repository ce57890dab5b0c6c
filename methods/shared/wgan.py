"""The WGAN-GP step that every GAN here uses."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from roofbench.methods.kernels import kernels_for
from roofbench.methods.kernels.tape import COPIES, Recording, Tangent, Tuned
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.step import Step

PENALTY_WEIGHT = 10.0
BETAS = (0.5, 0.9)


class Batch(NamedTuple):
    """All that is random in a step.

    The networks are `generator(noise, context) -> parts` and `critic(parts, context) -> a score for each
    example`. The critic must be piecewise linear (see `tape`), and accept several copies of the batch stacked
    in each part.
    """

    real: tuple[Tensor, ...]
    mixing: tuple[Tensor, ...]
    """For each part, one factor a row. Each part has its own penalty, on the gradient's norm in each row."""
    noise: Tensor
    context: Any = None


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
        with Tuned(self.kernels).active():
            # The critic's update leaves the generator as it is, so one pass serves both updates.
            fake = self.generator(batch.noise, batch.context)
            distance, penalty = self._update_critic(batch, [part.detach() for part in fake])
            loss = -self.critic([part.to(self.dtype) for part in fake], batch.context).mean()
        self.optimisers["generator"].minimise(loss)
        return {"distance": distance, "penalty": penalty, "generator": loss}

    def _update_critic(self, batch: Batch, fake: list[Tensor]) -> tuple[Tensor, Tensor]:
        parts = [
            torch.cat([real, made, made.lerp(real, factor.view(-1, *[1] * (real.dim() - 1)))]).to(self.dtype)
            for real, made, factor in zip(batch.real, fake, batch.mixing, strict=True)
        ]
        recording = Recording(self.kernels)
        with recording.active():
            scores = self.critic([part.requires_grad_() for part in parts], batch.context)
        on_real, on_fake, on_mixed = scores.view(COPIES, -1)
        distance = (on_real - on_fake).mean()
        found = torch.autograd.grad(on_mixed.sum() - distance, [*parts, *recording.constants])

        with torch.no_grad():
            penalties, directions = zip(
                *(_penalty(slope.chunk(COPIES)[-1]) for slope in found[: len(parts)]), strict=True
            )
            tangent = Tangent(recording)
            with tangent.active():
                self.critic(directions, batch.context)
            optimiser = self.optimisers["critic"]
            optimiser.update([tangent.gradients[parameter] for parameter in optimiser.parameters])
            return distance.detach(), torch.stack(penalties).sum()


def _penalty(slope: Tensor) -> tuple[Tensor, Tensor]:
    """10 mean((|slope| - 1)^2) over the rows, and its derivative in `slope`."""
    norm = torch.linalg.vector_norm(
        slope, dim=tuple(range(1, slope.dim())), keepdim=True, dtype=torch.float32
    )
    excess = norm - 1
    factor = excess / norm.clamp(min=1e-12) * (2 * PENALTY_WEIGHT / len(slope))
    return PENALTY_WEIGHT * excess.square().mean(), (slope * factor).to(slope.dtype)
