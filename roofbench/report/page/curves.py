"""Training curves as the coordinates of small SVG charts: one for each loss, with a line for each run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roofbench.report.comparison import grouped
from roofbench.runs.scored import Run

MAX_POINTS = 120
MAX_LINES = 12
SIZE = 1000
"""Points run from 0 to SIZE on both axes, y down."""


@dataclass(frozen=True)
class Chart:
    title: str
    last_step: int
    low: float
    high: float
    lines: dict[str, str]
    """The run's name -> the `points` of its polyline."""


def charts_by_method(runs: Sequence[Run]) -> list[tuple[str, list[Chart]]]:
    methods = (
        (own[0].label, _charts(own[:MAX_LINES])) for own in grouped(runs, lambda run: run.method).values()
    )
    return [(label, charts) for label, charts in methods if charts]


def _charts(runs: Sequence[Run]) -> list[Chart]:
    by_loss: dict[tuple[str, str], dict[str, NDArray[np.float64]]] = defaultdict(dict)
    for run in runs:
        for key, logged in run.curves().items():
            points = np.array(logged, float)
            if len(finite := points[np.isfinite(points[:, 1])]):
                by_loss[key][f"{run.split.name}, seed {run.seed}"] = finite
    staged = len({stage for stage, _ in by_loss}) > 1
    return [_chart(f"{stage}: {loss}" if staged else loss, lines) for (stage, loss), lines in by_loss.items()]


def _chart(title: str, lines: dict[str, NDArray[np.float64]]) -> Chart:
    last = max(points[:, 0].max() for points in lines.values())
    lines = {name: _thinned(points) for name, points in lines.items()}
    values = np.concatenate([points[:, 1] for points in lines.values()])
    low, high = float(values.min()), float(values.max())

    def polyline(points: NDArray[np.float64]) -> str:
        x = points[:, 0] / (last or 1)
        y = (high - points[:, 1]) / (high - low) if high > low else np.full(len(points), 0.5)
        pairs = [f"{one * SIZE:.0f},{other * SIZE:.0f}" for one, other in zip(x, y, strict=True)]
        return " ".join(pairs * 2 if len(pairs) == 1 else pairs)  # a lone point shows only if doubled

    return Chart(title, int(last), low, high, {name: polyline(points) for name, points in lines.items()})


def _thinned(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Means of neighbouring points, so that a spike still shows."""
    return np.array([part.mean(axis=0) for part in np.array_split(points, min(len(points), MAX_POINTS))])
