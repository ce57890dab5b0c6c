"""WGAN-GP as it is usually written: the oracle for the tuned step, and the baseline of its speed."""

import copy
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.shared.wgan import PENALTY_WEIGHT, Batch, WganStep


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
        detached = [part.detach() for part in fake]
        distance = self.critic(batch.real, batch.context).mean() - self.critic(detached, batch.context).mean()
        penalty = self._penalty(batch, detached)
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

    def _penalty(self, batch: Batch, fake: Sequence[Tensor]) -> Tensor:
        mixed = []
        for real, made, factor in zip(batch.real, fake, batch.mixing, strict=True):
            factor = factor.view(-1, *[1] * (real.dim() - 1))
            mixed.append((factor * real + (1 - factor) * made).requires_grad_())
        total = self.critic(mixed, batch.context).sum()
        slopes = [torch.autograd.grad(total, part, create_graph=True)[0] for part in mixed]
        return (
            PENALTY_WEIGHT
            * torch.stack([(one.flatten(1).norm(dim=1) - 1).square().mean() for one in slopes]).sum()
        )


def _plain(network: nn.Module) -> nn.Module:
    network = copy.deepcopy(network)
    for parameter in network.parameters():
        parameter.data = parameter.data.float().clone(memory_format=torch.contiguous_format)
    return network
