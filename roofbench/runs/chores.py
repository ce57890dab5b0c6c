"""Work beside training, such as writing checkpoints and drawing samples, which must not leave a GPU idle."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ClassVar

import torch


class Chores:
    """One run's chores. In the background, one thread does those of all runs, in the order given."""

    _worker: ClassVar = ThreadPoolExecutor(1)
    _latest: ClassVar[Future | None] = None

    def __init__(self, in_background: bool) -> None:
        self.in_background = in_background
        self._own: Future | None = None

    def start(self, chore: Callable[[], None]) -> None:
        """Call `done` first, so that chores cannot pile up. The chore runs on the caller's CUDA stream."""
        if not self.in_background:
            return chore()
        stream = torch.cuda.current_stream() if torch.cuda.is_initialized() else None

        def on_stream() -> None:
            with torch.cuda.stream(stream):
                chore()

        self._own = Chores._latest = self._worker.submit(on_stream)

    def done(self) -> Iterator[None]:
        """Yields until this run's chore is over, and raises its error."""
        while self._own and not self._own.done():
            yield
        if self._own:
            self._own.result()

    @classmethod
    def all_done(cls) -> Iterator[None]:
        """A CUDA graph can be recorded only while no other thread uses the card."""
        while cls._latest and not cls._latest.done():
            yield
