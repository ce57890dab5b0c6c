"""The one training loop: progress, the loss log, checkpoints, resuming, and samples along the way."""

import dataclasses
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.tensor_file import read_tensors, write_tensors
from roofbench.runs.chores import Chores
from roofbench.runs.log import Log, write_log
from roofbench.runs.repeater import Repeater

LOG_POINTS = 200
LARGEST_LOSS = 1e12
_BURST, _BURSTS_QUEUED = 4, 3
_SECONDS_BETWEEN_LINES = 10


@dataclasses.dataclass
class Progress:
    stage: int = 0
    step: int = 0
    earlier_steps: int = 0
    """Those of the stages before."""
    seconds: float = 0.0
    log: Log = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Loop:
    """Trains `model`, going on from `checkpoint` if that exists."""

    model: Model
    items: Sequence[Any]
    random: Random
    checkpoint: Path
    checkpoint_seconds: float
    saving: Chores
    sampling: Chores
    marks: Sequence[int]
    """The steps, counted over all stages, at which `snapshot` is given the weights to sample from."""
    snapshot: Callable[[int, dict[str, torch.Tensor]], None]
    progress: Progress = dataclasses.field(default_factory=Progress)
    can_go_on: bool = False
    """Whether a longer run begins as this one did. The last checkpoint is then the finished run's."""

    def run(self) -> Iterator[None]:
        """Yields while it waits for the GPU, so that other runs can feed it meanwhile."""
        saved, progress = self._read_checkpoint(), self.progress
        self._started = time.monotonic() - progress.seconds
        stages = self.model.stages(self.items, self.random)
        for stage, step in enumerate(_seeded(stages, self.random.generator.initial_seed())):
            self.can_go_on = stage == 0 and step.is_steady
            if stage >= progress.stage:
                repeater = Repeater(step, self.random)
                if saved:
                    repeater.restore(saved)
                    saved = {}
                if self.random.device.type == "cuda":
                    yield from Chores.all_done()
                    repeater.capture()
                yield from self._run_stage(repeater)
                progress.stage, progress.step = stage + 1, 0
                progress.earlier_steps += step.count
            step.finish()
        yield from self.saving.done()
        yield from self.sampling.done()
        progress.seconds = time.monotonic() - self._started
        write_log(self.checkpoint.parent, progress.log)

    def _run_stage(self, repeater: Repeater) -> Iterator[None]:
        step, progress = repeater.step, self.progress
        stride, marks = -(-step.count // LOG_POINTS), [mark - progress.earlier_steps for mark in self.marks]
        saved_at = said_at = time.monotonic()
        title = f"{self.model.label}: {step.name}"
        with tqdm(desc=title, total=step.count, initial=progress.step, unit="step", disable=None) as bar:
            while progress.step < step.count:
                stops = (progress.step + stride, step.count, *marks)
                length = min(stop for stop in stops if stop > progress.step) - progress.step
                yield from _repeat(repeater, length)
                losses = {name: total / length for name, total in repeater.take_totals().items()}
                progress.step += length
                progress.log += [(step.name, progress.step, name, value) for name, value in losses.items()]
                is_last = progress.step == step.count
                due = time.monotonic() - saved_at >= self.checkpoint_seconds or (is_last and self.can_go_on)
                self._check(repeater, losses, weights_too=due or is_last)
                bar.set_postfix(losses, refresh=False)
                bar.update(length)
                if progress.step in marks:
                    yield from self._take_snapshot(repeater)
                if due:
                    yield from self._write_checkpoint(repeater)
                    saved_at = time.monotonic()
                if bar.disable and (is_last or time.monotonic() - said_at >= _SECONDS_BETWEEN_LINES):
                    done, said_at = progress.earlier_steps + progress.step, time.monotonic()
                    whole = max(self.model.settings.steps, progress.earlier_steps + step.count)
                    print(f"{self.checkpoint.parent}: step {done:,} of {whole:,}", file=sys.stderr)

    def _check(self, repeater: Repeater, losses: dict[str, float], weights_too: bool) -> None:
        faults = [
            f"its {name} loss is {value:g}" for name, value in losses.items() if not abs(value) < LARGEST_LOSS
        ]
        if weights_too and not all(tensor.isfinite().all() for tensor in repeater.step.state().values()):
            faults.append("its weights are not finite")
        if faults:
            write_log(self.checkpoint.parent, self.progress.log)
            kept = f"The last good checkpoint is {self.checkpoint}. " if self.checkpoint.exists() else ""
            raise RoofbenchError(
                f"{self.checkpoint.parent}: {self.model.label} diverged by step {self.progress.step}: "
                f"{faults[0]}. {kept}Try a lower rate or another seed."
            )

    def _take_snapshot(self, repeater: Repeater) -> Iterator[None]:
        yield from self.sampling.done()
        with repeater.step.as_if_finished():
            weights = _copied(self.model.state_dict())
        mark, before = self.progress.earlier_steps + self.progress.step, time.monotonic()
        self.sampling.start(lambda: self.snapshot(mark, weights))
        self._started += time.monotonic() - before  # sampling is no part of the training time

    def _read_checkpoint(self) -> dict[str, torch.Tensor]:
        if not self.checkpoint.exists():
            return {}
        try:
            tensors, notes = read_tensors(self.checkpoint)
        except RoofbenchError as error:
            raise RoofbenchError(f"{error}. Restore it, or remove it to train from the start.") from error
        self.progress = Progress(**notes)
        if self.progress.stage:
            self.model.load_state_dict({name: tensors[f"model.{name}"] for name in self.model.state_dict()})
        return tensors

    def _write_checkpoint(self, repeater: Repeater) -> Iterator[None]:
        yield from self.saving.done()
        self.progress.seconds = time.monotonic() - self._started
        earlier_stages = self.model.state_dict(prefix="model.") if self.progress.stage else {}
        tensors = _copied(earlier_stages | repeater.state())
        progress = dataclasses.replace(self.progress, log=list(self.progress.log))

        def write() -> None:
            write_tensors(self.checkpoint, tensors, vars(progress))
            write_log(self.checkpoint.parent, progress.log)

        self.saving.start(write)


def _copied(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


def _seeded(stages: Iterator[Any], seed: int) -> Iterator[Any]:
    """Layers draw their first weights from torch's global generator, which runs in one process share."""
    while True:
        seed += 1_000_003
        torch.default_generator.manual_seed(seed)
        if (step := next(stages, None)) is None:
            return
        yield step


def _repeat(repeater: Repeater, times: int) -> Iterator[None]:
    queued: deque[torch.cuda.Event] = deque()
    for done in range(1, times + 1):
        repeater.run()
        if repeater.random.device.type == "cuda" and (done % _BURST == 0 or done == times):
            queued.append(torch.cuda.current_stream().record_event())
            while len(queued) >= (1 if done == times else _BURSTS_QUEUED):
                yield
                if queued[0].query():
                    queued.popleft()
