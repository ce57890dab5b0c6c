"""Fitting a stream of buildings on all cores."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from tqdm import tqdm

from roofbench.data.importing.building import BROKEN, NO_ROOF_SHAPE, NOT_READ, Rejected, note, nothing_usable
from roofbench.data.importing.fit.fitting import Thresholds
from roofbench.data.importing.outcome import Outcome, Source, outcome_of
from roofbench.data.importing.tally import Tally
from roofbench.processes import in_processes
from roofbench.roofs.roof import Roof


def fitted_roofs(
    sources: Iterable[Source], thresholds: Thresholds, tally: Tally, jobs: int | None = None
) -> Iterator[Roof]:
    """The accepted roofs, in the order of their sources and with distinct ids, whatever `jobs` is."""
    ids: Counter[str] = Counter()
    outcomes = in_processes(partial(outcome_of, thresholds=thresholds), sources, jobs)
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
