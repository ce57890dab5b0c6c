"""The usual eager loop around a loss: the baseline of the steps that are not GANs."""

import torch

from roofbench.methods.shared.step import Descent


class TextbookDescent:
    """Takes over a tuned step's network."""

    def __init__(self, tuned: Descent) -> None:
        self.losses, optimiser = tuned.losses, tuned.optimiser
        for parameter in optimiser.parameters:
            parameter.data = parameter.data.clone()
        self.progress = torch.zeros_like(optimiser.rate)
        self.adam = torch.optim.Adam(optimiser.parameters, optimiser.rate.item(), optimiser.betas)

    def __call__(self) -> dict[str, float]:
        self.adam.zero_grad()
        losses = self.losses(self.progress)
        torch.stack(list(losses.values())).sum().backward()
        self.adam.step()
        return {name: loss.item() for name, loss in losses.items()}
