"""Repeats a step, as one CUDA graph where there is a GPU, and adds up its losses on the device."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from roofbench.errors import note
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step

_WARM_UP_STEPS = 2


class Repeater:
    def __init__(self, step: Step, random: Random) -> None:
        self.step, self.random = step, random
        self.names: list[str] = []
        self.totals: Tensor | None = None
        self.graphed = False
        self.run: Callable[[], None] = self._eager

    def capture(self) -> None:
        """Record the step on the current stream, which must not be the default one. No state changes."""
        before = {name: tensor.clone() for name, tensor in self.state().items()}
        for _ in range(_WARM_UP_STEPS):
            self._eager()
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        try:
            graph.register_generator_state(self.random.generator)
            with torch.cuda.graph(graph, stream=stream):
                self._eager()
            self.run, self.graphed = graph.replay, True
        except RuntimeError as error:
            cause = str(error.__context__ or error).splitlines()[0]
            note(f"{self.step.name}: CUDA graph capture failed ({cause}); training without it")
            _leave_failed_capture(self.random, stream)
        self.restore(before)
        self.take_totals()

    def take_totals(self) -> dict[str, float]:
        """Each loss, summed over the steps since the last call. This waits for the device."""
        assert self.totals is not None
        totals = dict(zip(self.names, self.totals.tolist(), strict=True))
        self.totals.zero_()
        return totals

    def state(self) -> dict[str, Tensor]:
        return {**self.step.state(), "random": self.random.generator.get_state()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, tensor in self.step.state().items():
            tensor.copy_(state[name])
        self.random.generator.set_state(state["random"])

    def _eager(self) -> None:
        losses = self.step()
        values = torch.stack([loss.detach().float() for loss in losses.values()])
        if self.totals is None:
            self.names, self.totals = list(losses), torch.zeros_like(values)
        self.totals += values


def _leave_failed_capture(random: Random, stream: torch.cuda.Stream) -> None:
    """A capture that fails leaves its generators in capture mode, in which they refuse to draw."""
    torch.cuda.set_stream(stream)
    for generator in (random.generator, torch.cuda.default_generators[stream.device.index]):
        generator.graphsafe_set_state(torch.Generator(stream.device))
