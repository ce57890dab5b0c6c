"""The count of what became of the buildings: fitted, or rejected and why."""

import random
import statistics
from collections import Counter
from dataclasses import dataclass, field

from roofbench.data.importing.building import Building, Rejected
from roofbench.data.importing.fit.fitting import Fit
from roofbench.roofs.roof import Roof

EXAMPLES = 32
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
