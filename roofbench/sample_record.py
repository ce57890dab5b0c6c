"""samples.json: how a run's samples came about."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from roofbench.roofs.file import roofs_digest
from roofbench.roofs.roof import Roof


def sample_record(
    roofs: Sequence[Roof],
    requested: int,
    drawn: int | None = None,
    seed: int | None = None,
    primitives: int | None = None,
    run_digest: str | None = None,
) -> dict[str, Any]:
    counts = Counter(len(roof.primitives) for roof in roofs)
    return {
        "requested": requested,
        "delivered": len(roofs),
        "drawn": drawn,
        "redrawn_share": 1 - len(roofs) / drawn if drawn else None,
        "seed": seed,
        "primitives": primitives,
        "run_digest": run_digest,
        "digest": roofs_digest(roofs),
        "count_shares": {str(count): counts[count] / len(roofs) for count in sorted(counts)},
    }
