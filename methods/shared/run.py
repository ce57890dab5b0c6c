"""A run: one model trained into one folder. Running it again resumes it, or finds it done."""

import contextlib
import dataclasses
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import torch

from roofbench.errors import RoofbenchError
from roofbench.files import digest, read_record, write_record
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random, choose_device, choose_dtype, hardware
from roofbench.methods.shared.loop import Loop
from roofbench.provenance import commit, source_digest

RUN_FILE = "run.json"


@dataclasses.dataclass
class Run:
    name: str
    model_type: type[Model]
    settings: Any
    items: Sequence[Any]
    counts: Mapping[int, int]
    dataset_digest: str
    budget: str
    seed: int
    folder: Path
    device: str = "auto"
    precision: str = "auto"
    replace: bool = False
    checkpoint_seconds: float = 60.0

    def train(self, shared_with: int = 0) -> Iterator[None]:
        device = choose_device(self.device)
        random = Random(self.seed, device, choose_dtype(self.precision, device))
        record = self._record(random)
        with _alone_in(self.folder):
            if self._is_done(record["digest"]):
                print(f"{self.folder}: already trained", file=sys.stderr)
                return
            torch.default_generator.manual_seed(self.seed)
            model = self.model_type(self.settings, self.counts).to(device)
            checkpoint = self.folder / f"checkpoint-{record['digest']}-{device.type}.safetensors"
            loop = Loop(model, self.items, random, checkpoint, self.checkpoint_seconds)
            yield from loop.run()
            # The record comes last and goes first, so that it never describes other weights.
            (self.folder / RUN_FILE).unlink(missing_ok=True)
            model.save(self.folder)
            seconds = None if model.role == "control" else round(loop.progress.seconds, 1)
            write_record(
                self.folder / RUN_FILE, record | {"train_seconds": seconds, "shared_with": shared_with}
            )
            checkpoint.unlink(missing_ok=True)

    def _record(self, random: Random) -> dict[str, Any]:
        settings, full = dataclasses.asdict(self.settings), dataclasses.asdict(type(self.settings)())
        is_control = self.model_type.role == "control"
        reduced = [key for key in settings if key.endswith(("steps", "width")) and settings[key] < full[key]]
        source = source_digest(self.model_type.__module__, __name__)
        return {
            "method": self.name,
            "label": self.model_type.label,
            "role": self.model_type.role,
            "budget": self.budget,
            "steps": None if is_control else self.settings.steps,
            "shortened": bool(reduced) and not is_control,
            "seed": self.seed,
            "settings": settings,
            "counts": {str(count): number for count, number in sorted(self.counts.items())},
            "hardware": hardware(random.device),
            "precision": str(random.dtype).removeprefix("torch."),
            "torch": torch.__version__,
            "commit": commit(),
            "dataset_digest": self.dataset_digest,
            "digest": digest(
                self.name, source, settings, self.dataset_digest, self.budget, self.seed, self.precision
            ),
        }

    def _is_done(self, wanted: str) -> bool:
        if not (self.folder / RUN_FILE).exists():
            return False
        if read_record(self.folder / RUN_FILE).get("digest") == wanted:
            with contextlib.suppress(
                RoofbenchError, OSError
            ):  # weights that no longer load are trained again
                self.model_type(self.settings, self.counts).load(self.folder)
                return True
        elif not self.replace:
            raise RoofbenchError(
                f"{self.folder}: holds a run with other data, settings or code; "
                "choose another folder, or pass --replace to overwrite it"
            )
        return False


def train_together(runs: Sequence[Run], at_once: int = 8) -> None:
    """On a GPU each run has its own stream, so that small kernels overlap. One failure stops no other."""
    on_gpu = choose_device(runs[0].device).type == "cuda"
    at_once = min(at_once, len(runs)) if on_gpu else 1
    free = [torch.cuda.Stream() if on_gpu else None for _ in range(at_once)]
    waiting, failures = deque(runs), []
    active: dict[Iterator[None], torch.cuda.Stream | None] = {}
    while waiting or active:
        while waiting and free:
            active[waiting.popleft().train(shared_with=at_once - 1)] = free.pop()
        for training, stream in list(active.items()):
            try:
                with torch.cuda.stream(stream):
                    next(training)
            except (StopIteration, RoofbenchError) as end:
                free.append(active.pop(training))
                failures += [str(end)] if isinstance(end, RoofbenchError) else []
        time.sleep(1e-4)
    if failures:
        raise RoofbenchError("\n".join(failures))


def load_model(folder: Path, model_type: type[Model], device: torch.device) -> Any:
    record = read_record(folder / RUN_FILE)
    try:
        counts = {int(count): int(number) for count, number in record["counts"].items()}
        model = model_type(model_type.settings_type.of(record["settings"]), counts)
    except (KeyError, ValueError, TypeError, AttributeError, RoofbenchError) as error:
        raise RoofbenchError(f"{folder / RUN_FILE}: damaged ({error})") from error
    model.load(folder)
    return model.to(device).to(memory_format=torch.channels_last).eval()


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise RoofbenchError(
            f"{folder}: another run is training here; wait for it, or use another folder"
        ) from error
    with held:
        for left_by_a_kill in folder.glob(".partial-*.safetensors"):
            left_by_a_kill.unlink()
        yield
