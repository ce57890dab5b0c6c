"""The one training loop: progress, the loss log, checkpoints and resuming."""

import csv
import dataclasses
import io
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from roofbench.errors import RoofbenchError
from roofbench.files import write_text
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.repeater import Repeater
from roofbench.methods.shared.tensor_file import read_tensors, write_tensors

LOG_POINTS = 200
LARGEST_LOSS = 1e12
_BURST, _BURSTS_QUEUED = 2, 2


@dataclasses.dataclass
class Progress:
    stage: int = 0
    step: int = 0
    seconds: float = 0.0
    log: list[tuple[str, int, str, float]] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Loop:
    """Trains `model`, going on from `checkpoint` if that exists."""

    model: Model
    items: Sequence[Any]
    random: Random
    checkpoint: Path
    checkpoint_seconds: float = 60.0
    progress: Progress = dataclasses.field(default_factory=Progress)

    def run(self) -> Iterator[None]:
        """Yields while it waits for the GPU, so that other runs can feed it meanwhile."""
        saved = self._read_checkpoint()
        self._started = time.monotonic() - self.progress.seconds
        stages = self.model.stages(self.items, self.random)
        for stage, step in enumerate(_seeded(stages, self.random.generator.initial_seed())):
            if stage >= self.progress.stage:
                repeater = Repeater(step, self.random)
                if saved:
                    repeater.restore(saved)
                    saved = {}
                if self.random.device.type == "cuda":
                    repeater.capture()
                yield from self._run_stage(repeater)
                self.progress.stage, self.progress.step = stage + 1, 0
            step.finish()
        self.progress.seconds = time.monotonic() - self._started
        self._write_log()

    def _run_stage(self, repeater: Repeater) -> Iterator[None]:
        step, progress = repeater.step, self.progress
        stride = -(-step.count // LOG_POINTS)
        saved_at = time.monotonic()
        title = f"{self.model.label}: {step.name}"
        with tqdm(desc=title, total=step.count, initial=progress.step, unit="step", disable=None) as bar:
            while progress.step < step.count:
                length = min(stride, step.count - progress.step)
                yield from _repeat(repeater, length)
                losses = {name: total / length for name, total in repeater.take_totals().items()}
                progress.step += length
                progress.log += [(step.name, progress.step, name, value) for name, value in losses.items()]
                due = time.monotonic() - saved_at >= self.checkpoint_seconds
                self._check(repeater, losses, weights_too=due or progress.step == step.count)
                bar.set_postfix(losses, refresh=False)
                bar.update(length)
                if due:
                    self._write_checkpoint(repeater)
                    saved_at = time.monotonic()
                if bar.disable and (due or progress.step == step.count):  # a log file gets lines, not a bar
                    print(f"{title}: step {progress.step:,} of {step.count:,}", file=sys.stderr)

    def _check(self, repeater: Repeater, losses: dict[str, float], weights_too: bool) -> None:
        faults = [
            f"its {name} loss is {value:g}" for name, value in losses.items() if not abs(value) < LARGEST_LOSS
        ]
        if weights_too and not all(tensor.isfinite().all() for tensor in repeater.step.state().values()):
            faults.append("its weights are not finite")
        if faults:
            self._write_log()
            kept = f"The last good checkpoint is {self.checkpoint}. " if self.checkpoint.exists() else ""
            raise RoofbenchError(
                f"{self.checkpoint.parent}: {self.model.label} diverged by step {self.progress.step}: "
                f"{faults[0]}. {kept}Try a lower rate or another seed."
            )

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

    def _write_checkpoint(self, repeater: Repeater) -> None:
        self.progress.seconds = time.monotonic() - self._started
        earlier_stages = self.model.state_dict(prefix="model.") if self.progress.stage else {}
        write_tensors(self.checkpoint, earlier_stages | repeater.state(), vars(self.progress))
        self._write_log()

    def _write_log(self) -> None:
        if self.progress.log:
            text = io.StringIO()
            rows = [(stage, step, name, f"{value:.5g}") for stage, step, name, value in self.progress.log]
            csv.writer(text, lineterminator="\n").writerows([("stage", "step", "loss", "value"), *rows])
            write_text(self.checkpoint.with_name("log.csv"), text.getvalue())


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
