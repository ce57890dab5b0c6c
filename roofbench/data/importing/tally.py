"""The count of what became of the buildings, and the table of every one."""

import csv
import random
import statistics
from collections import Counter
from typing import Any, TextIO

from roofbench.data.importing.building import NOT_READ
from roofbench.data.importing.outcome import Outcome
from roofbench.files import spreadsheet_text

COLUMNS = (
    "id,file,outcome,reason,detail,area,long_side,primitives,iou,facing,height_error,"
    "x,y,z,rotation,eaves_height,reference_system"
)
_FITS_SHOWN, _REJECTED_SHOWN = 32, 8
_NAMED_PER_REASON = 2


class Tally:
    """`examples` is a seeded, even draw for each reason; the accepted roofs are under the empty one."""

    def __init__(self, table: TextIO | None = None) -> None:
        self.by_count: Counter[int] = Counter()
        self.by_reason: Counter[str] = Counter()
        self.examples: dict[str, list[Outcome]] = {}
        self._unread = 0
        self._measures: list[tuple[float, ...]] = []
        self._random = random.Random(0)
        self._table = csv.writer(table, lineterminator="\n") if table else None
        if self._table:
            self._table.writerow(COLUMNS.split(","))

    def add(self, outcome: Outcome) -> None:
        fit = outcome.fit
        if self._table:
            self._table.writerow(_row(outcome))
        if fit.reason == NOT_READ:
            self._unread += 1
            return
        if fit.roof and not fit.reason:
            self.by_count[len(fit.roof.primitives)] += 1
            self._measures.append((fit.iou, fit.facing, fit.height_error, fit.roof.long_side))
            seen, room = len(self._measures), _FITS_SHOWN
        else:
            self.by_reason[fit.reason] += 1
            seen, room = self.by_reason[fit.reason], _REJECTED_SHOWN
        examples = self.examples.setdefault(fit.reason, [])
        if seen <= room:
            examples.append(outcome)
        elif (slot := self._random.randrange(seen)) < room:
            examples[slot] = outcome

    def __str__(self) -> str:
        fitted = self.by_count.total()
        lines = [f"Fitted {fitted:,} of {fitted + self.by_reason.total():,} buildings"]
        for count, roofs in sorted(self.by_count.items()):
            lines.append(f"{roofs:>9,}  with {count} primitive{'s' * (count > 1)}")
        if fitted:
            iou, facing, error, size = map(statistics.median, zip(*self._measures, strict=True))
            lines.append(
                f"Medians: footprint IoU {iou:.3f}, facing the same way {facing:.1%}, "
                f"height error {error:.2f} m, long side {size:.1f} m"
            )
        if self.by_reason:
            lines.append(f"Rejected {self.by_reason.total():,}")
        for reason, count in self.by_reason.most_common():
            named = self.examples[reason][:_NAMED_PER_REASON]
            names = [repr(one.id[:60]) + (f" ({one.detail})" if one.detail else "") for one in named]
            lines.append(f"{count:>9,}  {reason}: {', '.join(names)}{', ...' * (count > len(names))}")
        if self._unread:
            lines.append(f"Passed over {self._unread:,} other file{'s' * (self._unread > 1)}")
        return "\n".join(lines)


def _row(outcome: Outcome) -> list[Any]:
    fit, placement = outcome.fit, outcome.placement
    verdict = NOT_READ if fit.reason == NOT_READ else "rejected" if fit.reason else "fitted"
    reason, detail = (outcome.detail, "") if fit.reason == NOT_READ else (fit.reason, outcome.detail)
    measures = (len(fit.roof.primitives), fit.iou, fit.facing, fit.height_error) if fit.roof else (None,) * 4
    figures = [one and round(one, 4) for one in (outcome.area, outcome.long_side, *measures)]
    where: list[Any] = [None] * 6
    if placement:
        where = [*placement.position, placement.rotation, placement.eaves_height, placement.reference_system]
    return [*map(spreadsheet_text, (outcome.id, outcome.place, verdict, reason, detail)), *figures, *where]
