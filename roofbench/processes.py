"""A function over a stream of items, on every core."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import batched, islice

import numba

_BATCH = 32


def in_processes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """As `map`. It reads only a little ahead of the workers, so that memory does not grow with the items.

    The first batch is done here: a small job starts no workers, and kernels are compiled once.
    """
    jobs = jobs or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    batches = batched(items, _BATCH)
    for batch in islice(batches, 1 if jobs > 1 else None):
        yield from map(work, batch)
    if second := next(batches, None):
        with ProcessPoolExecutor(jobs, None, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
            running = deque([pool.submit(_each, work, second)])
            while running:
                running += [pool.submit(_each, work, one) for one in islice(batches, 3 * jobs - len(running))]
                yield from running.popleft().result()


def _each[Item, Result](work: Callable[[Item], Result], batch: Iterable[Item]) -> list[Result]:
    return list(map(work, batch))
