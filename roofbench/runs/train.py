"""One method trained into one folder. Asking again resumes the run, goes on from it, or finds it done."""

import dataclasses
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from roofbench.benchmarks.task import Task, task_named
from roofbench.errors import RoofbenchError, note
from roofbench.files import digest
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random, choose_device, choose_dtype, hardware
from roofbench.provenance import commit, source_digest
from roofbench.runs import layout
from roofbench.runs.chores import Chores
from roofbench.runs.keeping import alone_in, copy_file, keep
from roofbench.runs.loop import Loop
from roofbench.runs.records import Training, finished_run


@dataclasses.dataclass
class Trainer:
    task: Task
    method: str
    items: Sequence[Any]
    out: Path
    budget: str = "quick"
    seed: int = 0
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """In place of the budget's."""
    fits: Path | None = None
    """A split's file of the items as primitives."""
    device: str = "auto"
    precision: str = "auto"
    checkpoint_seconds: float = 60.0
    snapshots: int = 0
    """How many times to draw samples along the way."""
    replace: bool = False
    keep: bool = False
    """Whether a different run in the folder is moved aside. If it is not to be replaced either, it stays."""
    go_on_from: Sequence[Path] = ()
    """Other folders that may hold this run, or the same with fewer steps."""

    def __post_init__(self) -> None:
        self.model_type = self.task.model_type(self.method)
        self.chosen = self.task.settings(self.method, self.budget, self.settings)
        self.examples, self.counts = self.task.examples(self.model_type, self.items, self.fits)

    def new_random(self) -> Random:
        device = choose_device(self.device)
        return Random(self.seed, device, choose_dtype(self.precision, device))

    def new_model(self) -> Model:
        torch.default_generator.manual_seed(self.seed)
        return self.model_type(self.chosen, self.counts).to(choose_device(self.device))

    def train(self, shared_with: int = 0) -> Iterator[None]:
        """Yields while it waits for a GPU."""
        random = self.new_random()
        record = self._record(random, shared_with)
        if self._is_done(record):
            print(f"{self.out}: already trained", file=sys.stderr)
            return
        with alone_in(self.out):
            if self._took_an_equal_run(record):
                return
            checkpoint = layout.checkpoint_file(self.out, record.digest, random.device.type)
            if not checkpoint.exists():
                self._start_from_a_shorter_run(record, checkpoint, random.device.type)
            loop = self._loop(record, random, checkpoint)
            yield from loop.run()
            self._clear_replaced_run()
            loop.model.save(self.out)
            seconds = None if record.role == "control" else round(loop.progress.seconds, 1)
            # The record is written last, to vouch for the rest.
            dataclasses.replace(record, train_seconds=seconds).write(self.out)
            if not loop.can_go_on:
                checkpoint.unlink(missing_ok=True)

    def _loop(self, record: Training, random: Random, checkpoint: Path) -> Loop:
        steps, parts = self.chosen.steps, self.snapshots + 1
        marks = sorted({steps * part // parts for part in range(1, parts)} - {0})
        twin = _for_sampling(self.new_model()) if marks else None

        def snapshot(step: int, weights: dict[str, torch.Tensor]) -> None:
            assert twin
            twin.load_state_dict(weights)
            number = self.task.budget(self.budget).samples
            try:
                samples, _ = self.task.draw(twin, number, None, self.seed, random.device.type)
            except Exception as error:  # the weights are worth more than a point on a curve
                return note(f"{self.out}: no samples at step {step:,}: {error!r}")
            if len(samples) == number:  # fewer would not compare with the rest
                self.task.write(layout.snapshot_file(self.out, record.digest, step), samples)

        chores = Chores.for_a_run(in_background=random.device.type == "cuda")
        model = self.new_model()
        return Loop(
            model, self.examples, random, checkpoint, self.checkpoint_seconds, *chores, marks, snapshot
        )

    def _record(self, random: Random, shared_with: int) -> Training:
        settings, full = dataclasses.asdict(self.chosen), dataclasses.asdict(type(self.chosen)())
        trains = self.model_type.role != "control"
        reduced = [key for key in settings if key.endswith(("steps", "width")) and settings[key] < full[key]]
        code, data = source_digest(self.task.module_of(self.method)), self.task.digest(self.items)
        fitted = [] if self.examples is self.items else [self.task.digest(self.examples)]
        identity = self.task.name, self.method, code, settings, data, *fitted
        return Training(
            method=self.method,
            label=self.model_type.label,
            role=self.model_type.role,
            budget=self.budget,
            shortened=trains and bool(reduced),
            seed=self.seed,
            task=self.task.name,
            steps=settings["steps"] if trains else None,
            full_steps=full["steps"] if trains else None,
            full_recipe=settings | {"steps": 0} == full | {"steps": 0},
            settings=settings,
            asked=self.task.asked(self.method, self.budget, self.settings),
            counts={str(count): number for count, number in sorted(self.counts.items())},
            shared_with=shared_with,
            hardware=hardware(random.device),
            precision=str(random.dtype).removeprefix("torch."),
            torch=torch.__version__,
            commit=commit(),
            code=code,
            dataset_digest=data,
            digest=digest(*identity, self.budget, self.seed, self.precision),
        )

    def _is_done(self, wanted: Training) -> bool:
        """If it is not, the folder is made ready."""
        if not (found := Training.find(self.out)):
            return False
        if found.digest == wanted.digest:
            if layout.is_packed(self.out) or _loads(self.out):
                if found.asked != wanted.asked:  # other words for the same settings
                    dataclasses.replace(found, asked=wanted.asked).write(self.out)
                return True
            keep(self.out, "the file of weights")
        elif _is_start_of(wanted, found) and any(self.out.glob(f"checkpoint-{found.digest}-*")):
            keep(self.out, "the number of steps")
        elif self.keep:
            keys = ("method", "budget", "seed", "dataset_digest", "asked", "code")
            keep(self.out, found.changes(**{key: getattr(wanted, key) for key in keys}) or "the precision")
        elif not self.replace:
            raise RoofbenchError(
                f"{self.out}: holds a run with other data, settings or code; "
                "choose another folder, pass --keep to move it aside, or --replace to overwrite it"
            )
        return False

    def _took_an_equal_run(self, wanted: Training) -> bool:
        for folder in (*self.go_on_from, *layout.kept_places(self.out)):
            if (found := Training.find(folder)) and found.digest == wanted.digest and _loads(folder):
                self._clear_replaced_run()
                shutil.copytree(
                    folder, self.out, ignore=shutil.ignore_patterns(".*", layout.RUN), dirs_exist_ok=True
                )
                dataclasses.replace(found, asked=wanted.asked).write(self.out)
                print(f"{self.out}: already trained in {folder}", file=sys.stderr)
                return True
        return False

    def _start_from_a_shorter_run(self, wanted: Training, checkpoint: Path, device: str) -> None:
        starts = {
            found.steps: (folder, found.digest)
            for folder in (*self.go_on_from, *layout.kept_places(self.out))
            if (found := Training.find(folder)) and found.steps and _is_start_of(wanted, found)
            if layout.checkpoint_file(folder, found.digest, device).exists()
        }
        if starts:
            folder, earlier = starts[max(starts)]
            note(f"{self.out} goes on from step {max(starts):,} of {folder}")
            for step, path in layout.snapshot_files(folder, earlier).items():
                copy_file(path, layout.snapshot_file(self.out, wanted.digest, step))
            copy_file(layout.checkpoint_file(folder, earlier, device), checkpoint)

    def _clear_replaced_run(self) -> None:
        if replaced := Training.find(self.out):
            samples, along_the_way = f"{layout.SAMPLES}*", f"**/*{replaced.digest}-*"
            names = layout.RUN, layout.SCORES, layout.SAMPLING, samples, along_the_way
            for path in [path for name in names for path in self.out.glob(name)]:
                path.unlink()


def _loads(folder: Path) -> bool:
    try:
        return load_model(folder, torch.device("cpu")) is not None
    except (RoofbenchError, OSError):
        return False


def _is_start_of(wanted: Training, found: Training) -> bool:
    """Whether they differ in nothing but that `found` has no more steps."""

    def all_else(run: Training) -> tuple[Any, ...]:
        return run.method, run.code, run.dataset_digest, run.seed, run.precision, run.settings | {"steps": 0}

    return all_else(found) == all_else(wanted) and (found.steps or 0) <= (wanted.steps or 0)


def load_model(folder: Path, device: torch.device) -> Any:
    """A finished run's model, ready to draw."""
    record = finished_run(folder)
    model_type = task_named(record.task).model_type(record.method)
    try:
        counts = {int(count): int(number) for count, number in record.counts.items()}
        model = model_type(model_type.settings_type.of(record.settings), counts)
    except (KeyError, ValueError, TypeError, AttributeError, RoofbenchError) as error:
        raise RoofbenchError(f"{folder / layout.RUN}: damaged ({error})") from error
    if layout.is_packed(folder):
        raise RoofbenchError(f"{folder}: was packed without its weights, so it can draw no further samples")
    model.load(folder)
    return _for_sampling(model.to(device))


def _for_sampling(model: Any) -> Any:
    return model.to(memory_format=torch.channels_last).eval()
