"""Work beside training, such as writing checkpoints and drawing samples, which must not leave a GPU idle."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ClassVar

import torch

_WORKERS = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
"""For checkpoints and for samples, so that a checkpoint never waits behind other runs' sampling."""


@functools.cache
def _stream_of(worker: ThreadPoolExecutor) -> torch.cuda.Stream:
    return torch.cuda.Stream(priority=-1)


class Chores:
    """One run's chores of one kind. A worker does those of all runs; with none, they are done at once."""

    _latest: ClassVar[dict[ThreadPoolExecutor, Future]] = {}

    def __init__(self, worker: ThreadPoolExecutor | None) -> None:
        self._worker = worker
        self._own: Future | None = None

    @classmethod
    def for_a_run(cls, in_background: bool) -> tuple["Chores", "Chores"]:
        checkpoints, samples = (cls(worker if in_background else None) for worker in _WORKERS)
        return checkpoints, samples

    def start(self, chore: Callable[[], None]) -> None:
        """Call `done` first, so that chores cannot pile up."""
        if not self._worker:
            return chore()
        # On the caller's own CUDA stream, each of the chore's copies would wait for the steps queued there.
        stream = _stream_of(self._worker) if torch.cuda.is_initialized() else None
        if stream is not None:
            torch.cuda.current_stream().synchronize()

        def on_stream() -> None:
            with torch.cuda.stream(stream):
                chore()

        self._own = self._latest[self._worker] = self._worker.submit(on_stream)

    def done(self) -> Iterator[None]:
        """Yields until this run's chore is over, and raises its error."""
        while self._own and not self._own.done():
            yield
        if self._own:
            self._own.result()

    @classmethod
    def all_done(cls) -> Iterator[None]:
        """A CUDA graph can be recorded only while no other thread uses the card."""
        while not all(chore.done() for chore in cls._latest.values()):
            yield
