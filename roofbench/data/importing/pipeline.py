"""Fitting a stream of buildings on all cores."""

import signal
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice

import numba
import numpy as np
from tqdm import tqdm

from roofbench.data.importing.building import BROKEN, NO_ROOF_SHAPE, NOT_READ, Rejected, note, nothing_usable
from roofbench.data.importing.fit.fitting import Thresholds
from roofbench.data.importing.outcome import Outcome, Source, outcome_of
from roofbench.data.importing.tally import Tally
from roofbench.roofs.roof import Roof

_BATCH = 32


def fitted_roofs(
    sources: Iterable[Source], thresholds: Thresholds, tally: Tally, jobs: int | None = None
) -> Iterator[Roof]:
    """The accepted roofs, in the order of their sources and with distinct ids, whatever `jobs` is."""
    ids: Counter[str] = Counter()
    outcomes = _outcomes(iter(sources), thresholds, jobs or numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    # In a log file, a line now and then serves better than a bar.
    seconds = 0.2 if sys.stderr.isatty() else 15
    progress = tqdm(
        outcomes, "Fitting", unit=" buildings", mininterval=seconds, maxinterval=60, delay=seconds
    )
    tell = partial(progress.write, file=sys.stderr) if sys.stderr.isatty() else note
    for outcome in progress:
        reason, roof = outcome.fit.reason, outcome.fit.roof
        name = outcome.id.encode(errors="replace").decode()
        if roof and not reason:
            while ids[name]:
                ids[name] += 1
                name = f"{name}~{ids[name]}"
            ids[name] = 1
            if outcome.detail:
                tell(f"Check the size of {_rejected(outcome)}")
            yield replace(roof, id=name)
        elif reason in (BROKEN, NOT_READ):
            tell(f"Skipped {_rejected(outcome)}")
        tally.add(outcome._replace(id=name))
    if not tally.by_count and tally.by_reason and set(tally.by_reason) <= {BROKEN, NO_ROOF_SHAPE}:
        raise nothing_usable([_rejected(one) for some in tally.examples.values() for one in some])


def _rejected(outcome: Outcome) -> Rejected:
    return Rejected(outcome.id, outcome.place, outcome.fit.reason, outcome.detail)


def _outcomes(sources: Iterator[Source], thresholds: Thresholds, jobs: int) -> Iterator[Outcome]:
    """Reads only a little ahead of the workers, so that memory does not grow with the file."""
    batches = iter(lambda: list(islice(sources, _BATCH)), [])
    # The first batch is fitted here: small files start no workers, and the search is compiled only once.
    for batch in islice(batches, 1 if jobs > 1 else None):
        yield from _fit_batch(batch, thresholds)
    running: deque[Future[list[Outcome]]] = deque()
    with ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        while True:
            for batch in islice(batches, 3 * jobs - len(running)):
                running.append(pool.submit(_fit_batch, batch, thresholds))
            if not running:
                return
            yield from running.popleft().result()


@np.errstate(all="ignore")  # a degenerate roof fails its tests, which says more than NumPy would
def _fit_batch(batch: list[Source], thresholds: Thresholds) -> list[Outcome]:
    return [outcome_of(source, thresholds) for source in batch]
