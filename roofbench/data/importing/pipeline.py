"""Fitting a stream of buildings on all cores."""

import signal
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import replace
from itertools import islice

import numba
from shapely.errors import GEOSException
from tqdm import tqdm

from roofbench.data.importing.building import BROKEN, NO_ROOF_SHAPE, Building, Rejected, nothing_usable
from roofbench.data.importing.fit.fitting import TOO_COMPLEX, TOO_SIMPLE, Fit, Thresholds, fit
from roofbench.data.importing.read.surfaces import roof_surface
from roofbench.data.importing.tally import Tally
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Surface

Source = Building | Surface | Rejected | Roof
"""A `Roof` is one of the authors' houses, which needs no fitting."""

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
    for source, result in progress:
        if isinstance(result, Rejected):
            tally.reject(result)
            if result.reason == BROKEN:
                progress.write(f"Skipped {result}", sys.stderr)
        elif result.roof and not isinstance(source, Rejected):
            tally.accept(source, result, result.roof)
            name = result.roof.id.encode(errors="replace").decode()
            while ids[name]:
                ids[name] += 1
                name = f"{name}~{ids[name]}"
            ids[name] = 1
            yield replace(result.roof, id=name)
    if not tally.by_count and tally.by_reason and set(tally.by_reason) <= {BROKEN, NO_ROOF_SHAPE}:
        raise nothing_usable([one for some in tally.first_rejected.values() for one in some])


def _outcomes(
    sources: Iterator[Source], thresholds: Thresholds, jobs: int
) -> Iterator[tuple[Source, Fit | Rejected]]:
    """Reads only a little ahead of the workers, so that memory does not grow with the file."""
    batches = iter(lambda: list(islice(sources, _BATCH)), [])
    # The first batch is fitted here: small files start no workers, and the search is compiled only once.
    for batch in islice(batches, 1 if jobs > 1 else None):
        yield from zip(batch, _fit_batch(batch, thresholds), strict=True)
    running: deque[tuple[list[Source], Future[list[Fit | Rejected]]]] = deque()
    with ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ) as pool:
        while True:
            for batch in islice(batches, 3 * jobs - len(running)):
                running.append((batch, pool.submit(_fit_batch, batch, thresholds)))
            if not running:
                return
            batch, results = running.popleft()
            yield from zip(batch, results.result(), strict=True)


def _fit_batch(batch: list[Source], thresholds: Thresholds) -> list[Fit | Rejected]:
    return [source if isinstance(source, Rejected) else _fit_one(source, thresholds) for source in batch]


def _fit_one(source: Building | Surface | Roof, thresholds: Thresholds) -> Fit | Rejected:
    if isinstance(source, Roof):
        count = len(source.primitives)
        reason = TOO_SIMPLE if count < thresholds.fewest else TOO_COMPLEX if count > thresholds.most else ""
        return Rejected(source.id, "", reason) if reason else Fit("", source, 1.0, 1.0)
    place = source.place if isinstance(source, Building) else ""
    surface = roof_surface(source) if isinstance(source, Building) else source
    if isinstance(surface, Rejected):
        return surface
    try:
        result = fit(surface, thresholds)
    except GEOSException as error:
        return Rejected(source.id, place, BROKEN, str(error))
    return Rejected(source.id, place, result.reason) if result.reason else result
