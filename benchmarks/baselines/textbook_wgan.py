"""WGAN-GP as it is usually written: the oracle for the tuned step, and the baseline of its speed."""

import copy
from collections.abc import Callable

import torch
from torch import nn

from roofbench.methods.shared.layers import precise
from roofbench.methods.shared.wgan import Batch, WganStep, critic_losses


class TextbookStep:
    """Copies of a tuned step's networks, trained eagerly in fp32 with a backward pass for each penalty."""

    def __init__(
        self, tuned: WganStep, generator_passes: int = 2, batches: Callable[[], Batch] | None = None
    ) -> None:
        self.batches, self.generator_passes = batches or tuned.batches, generator_passes
        self.generator, self.critic = _plain(tuned.generator), _plain(tuned.critic)
        self.generator_adam, self.critic_adam = (
            torch.optim.Adam(getattr(self, name).parameters(), optimiser.rate.item(), optimiser.betas)
            for name, optimiser in tuned.optimisers.items()
        )

    def __call__(self) -> dict[str, float]:
        batch = self.batches()
        batch = batch._replace(real=tuple(part.contiguous() for part in batch.real))
        self.critic.requires_grad_(True)
        self.critic_adam.zero_grad()
        fake = self.generator(batch.noise, batch.context)
        distance, penalty = critic_losses(self.critic, batch, [part.detach() for part in fake])
        (penalty - distance).backward()
        self.critic_adam.step()

        self.critic.requires_grad_(False)
        self.generator_adam.zero_grad()
        if self.generator_passes == 2:
            fake = self.generator(batch.noise, batch.context)
        loss = -self.critic(fake, batch.context).mean()
        loss.backward()
        self.generator_adam.step()
        return {"distance": distance.item(), "penalty": penalty.item(), "generator": loss.item()}


def _plain(network: nn.Module) -> nn.Module:
    network = copy.deepcopy(network)
    for parameter in network.parameters():
        parameter.data = precise(parameter.data).clone(memory_format=torch.contiguous_format)
    return network
