"""Fitting a stream of buildings on all cores, and keeping count of what becomes of them."""

import random
import signal
import statistics
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice

import numba
from shapely.errors import GEOSException
from tqdm import tqdm

from roofbench.data.importing.building import BROKEN, NO_ROOF_SHAPE, Building, Rejected, nothing_usable
from roofbench.data.importing.fitting import TOO_COMPLEX, TOO_SIMPLE, Fit, Thresholds, fit
from roofbench.data.importing.surfaces import roof_surface
from roofbench.roofs.roof import Roof

Source = Building | Rejected | Roof
"""A `Roof` is one of the authors' houses, which needs no fitting."""

EXAMPLES = 32
_BATCH = 32
_NAMED_PER_REASON = 2


@dataclass
class Tally:
    """`examples` is a seeded, even draw of the accepted roofs with their sources."""

    by_count: Counter[int] = field(default_factory=Counter)
    by_reason: Counter[str] = field(default_factory=Counter)
    first_rejected: dict[str, list[Rejected]] = field(default_factory=dict)
    measures: list[tuple[float, float, float]] = field(default_factory=list)
    examples: list[tuple[Building | Roof, Fit]] = field(default_factory=list)
    _random: random.Random = field(default_factory=lambda: random.Random(0))

    def reject(self, rejected: Rejected) -> None:
        self.by_reason[rejected.reason] += 1
        if self.by_reason[rejected.reason] <= _NAMED_PER_REASON:
            self.first_rejected.setdefault(rejected.reason, []).append(rejected)

    def accept(self, source: Building | Roof, result: Fit, roof: Roof) -> None:
        self.by_count[len(roof.primitives)] += 1
        self.measures.append((result.iou, result.facing, roof.long_side))
        if len(self.examples) < EXAMPLES:
            self.examples.append((source, result))
        elif (slot := self._random.randrange(len(self.measures))) < EXAMPLES:
            self.examples[slot] = source, result

    def __str__(self) -> str:
        fitted = self.by_count.total()
        lines = [f"Fitted {fitted:,} of {fitted + self.by_reason.total():,} buildings"]
        for count, roofs in sorted(self.by_count.items()):
            lines.append(f"{roofs:>9,}  with {count} primitive{'s' * (count > 1)}")
        if fitted:
            iou, facing, size = map(statistics.median, zip(*self.measures, strict=True))
            lines.append(
                f"Medians: footprint IoU {iou:.3f}, facing the same way {facing:.1%}, long side {size:.1f} m"
            )
        if self.by_reason:
            lines.append(f"Rejected {self.by_reason.total():,}")
        for reason, count in self.by_reason.most_common():
            names = [repr(one.id[:60]) for one in self.first_rejected[reason]]
            lines.append(f"{count:>9,}  {reason}: {', '.join(names)}{', ...' * (count > len(names))}")
        return "\n".join(lines)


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


def _fit_one(source: Building | Roof, thresholds: Thresholds) -> Fit | Rejected:
    if isinstance(source, Roof):
        count = len(source.primitives)
        reason = TOO_SIMPLE if count < thresholds.fewest else TOO_COMPLEX if count > thresholds.most else ""
        return Rejected(source.id, "", reason) if reason else Fit("", source, 1.0, 1.0)
    surface = roof_surface(source)
    if isinstance(surface, Rejected):
        return surface
    try:
        result = fit(surface, thresholds)
    except GEOSException as error:
        return Rejected(source.id, source.place, BROKEN, str(error))
    return Rejected(source.id, source.place, result.reason) if result.reason else result
