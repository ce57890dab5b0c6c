"""What the loop asks of a training step, and the step that simply descends a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from roofbench.methods.shared.optimiser import Optimiser


class Step(ABC):
    """One update, repeated `count` times.

    It becomes one CUDA graph: shapes are static, nothing is read back to Python, no tensor is made from
    Python data, randomness comes from the run's `Random`, and all that changes is in its optimisers.
    """

    is_steady = False
    """Whether an update is the same whatever `count` is, so that a longer run can go on from it."""

    def __init__(self, name: str, count: int, **optimisers: Optimiser) -> None:
        self.name, self.count, self.optimisers = name, count, optimisers

    @abstractmethod
    def __call__(self) -> dict[str, Tensor]:
        """Update the weights, and return the losses to log."""

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and restores in place."""
        return {key: value for name, one in self.optimisers.items() for key, value in one.state(name).items()}

    def finish(self) -> None:
        for optimiser in self.optimisers.values():
            optimiser.finish()

    @contextmanager
    def as_if_finished(self) -> Iterator[None]:
        self.finish()
        yield
        for optimiser in self.optimisers.values():
            optimiser.resume()


class Descent(Step):
    """Minimises the sum of `losses(progress)` at the learning rate `rate(progress)`.

    Progress is a scalar tensor that runs from 0 to 1.
    """

    def __init__(
        self,
        name: str,
        count: int,
        optimiser: Optimiser,
        losses: Callable[[Tensor], dict[str, Tensor]],
        rate: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        super().__init__(name, count, network=optimiser)
        self.optimiser, self.losses, self.rate = optimiser, losses, rate

    def __call__(self) -> dict[str, Tensor]:
        progress = self.optimiser.updates / self.count
        if self.rate is not None:
            self.optimiser.rate.copy_(self.rate(progress))
        losses = self.losses(progress)
        self.optimiser.minimise(torch.stack(list(losses.values())).sum())
        return losses
