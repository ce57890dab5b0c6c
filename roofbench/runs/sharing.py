"""Several runs in one process. On a GPU each has its own stream, so that their small kernels overlap."""

import time
import traceback
from collections import deque
from collections.abc import Iterator, Sequence

import torch

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.device import choose_device
from roofbench.runs.train import Trainer


def train_together(runs: Sequence[Trainer], at_once: int = 8) -> None:
    """The runs start in the order given. One that fails, in whatever way, stops no other."""
    on_gpu = choose_device(runs[0].device).type == "cuda"
    at_once = min(at_once, len(runs)) if on_gpu else 1
    free = [torch.cuda.Stream() if on_gpu else None for _ in range(at_once)]
    waiting, failures = deque(runs), []
    active: dict[Iterator[None], tuple[Trainer, torch.cuda.Stream | None]] = {}
    while waiting or active:
        while waiting and free:
            run = waiting.popleft()
            active[run.train(shared_with=at_once - 1)] = run, free.pop()
        for training, (run, stream) in list(active.items()):
            try:
                with torch.cuda.stream(stream):
                    next(training)
                continue
            except StopIteration:
                pass
            except Exception as error:
                if len(runs) == 1:
                    raise
                is_ours = isinstance(error, RoofbenchError)
                failures.append(str(error) if is_ours else f"{run.out}: {traceback.format_exc()}")
            free.append(active.pop(training)[1])
        time.sleep(1e-4)
    if failures:
        raise RoofbenchError("\n".join(failures))
