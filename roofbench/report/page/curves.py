"""Charts as coordinates for SVG, with their words in HTML so that they stay legible at any width."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from roofbench.report.captions import split_name
from roofbench.report.progress import COLOURS, Progress
from roofbench.report.selection import by_task, grouped
from roofbench.runs.scored import Run

MAX_POINTS = 120
MAX_LINES = len(COLOURS)

Points = NDArray[np.float64]


@dataclass(frozen=True)
class Chart:
    """Places are percentages of the chart, from its top left."""

    title: str
    lines: list[tuple[str, str, list[tuple[float, float]]]]
    """Each with its name and colour."""
    levels: list[tuple[str, float]]
    x_ticks: list[tuple[str, float]]
    y_ticks: list[tuple[str, float]]


def progress_chart(progress: Progress) -> Chart:
    lines = {name: np.array(points, float) for name, points in progress.lines.items()}
    values = [*np.concatenate(list(lines.values()))[:, 1], *progress.levels.values()]
    colours = dict(zip(lines, cycle(COLOURS), strict=False))
    span = min(values), max(values)
    return _chart("RMMD released", lines, colours, span, progress.levels, progress.is_logarithmic)


def loss_charts(runs: Sequence[Run]) -> list[tuple[str, dict[str, str], list[Chart]]]:
    """For each method: its label, its runs' colours, and a chart for each loss."""
    found = []
    for (task, _), own in grouped(sorted(runs, key=by_task), lambda run: (run.task, run.method)).items():
        by_loss: dict[tuple[str, str], dict[str, Points]] = defaultdict(dict)
        for run in own[:MAX_LINES]:
            for key, logged in run.curves().items():
                points = np.array(logged, float)
                if len(finite := points[np.isfinite(points[:, 1])]):
                    by_loss[key][f"{split_name(run.split)}, seed {run.seed}"] = _thinned(finite)
        names = dict.fromkeys(name for lines in by_loss.values() for name in lines)
        colours, staged = dict(zip(names, COLOURS, strict=False)), len({stage for stage, _ in by_loss}) > 1
        charts = [
            _chart(f"{stage}: {loss}" if staged else loss, lines, colours, _bulk(list(lines.values())), {})
            for (stage, loss), lines in by_loss.items()
        ]
        found += [(own[0].label + f" ({task})" * (task != "roofs"), colours, charts)] * bool(charts)
    return found


def _chart(
    title: str,
    lines: Mapping[str, Points],
    colours: Mapping[str, str],
    span: tuple[float, float],
    levels: Mapping[str, float],
    is_logarithmic: bool = False,
) -> Chart:
    margin = 0.06 * (span[1] - span[0]) or 0.5
    low, high = span[0] - margin, span[1] + margin
    steps = np.concatenate(list(lines.values()))[:, 0]
    first, last = max(steps.min(), 1), max(steps.max(), 1)

    def across(step: float) -> float:
        return round(100 * (math.log(step / first, last / first) if is_logarithmic else step / last), 1)

    def down(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    x_ticks = _ticks(0, last, 3)
    if is_logarithmic:
        x_ticks = [
            step for power in range(10) for step in (10**power, 3 * 10**power) if first <= step <= last
        ]
    return Chart(
        title,
        [
            (name, colours[name], [(across(x), down(y)) for x, y in own.tolist()])
            for name, own in lines.items()
        ],
        [(name, down(level)) for name, level in levels.items()],
        [(f"{step:,g}", across(step)) for step in x_ticks],
        [(f"{value:.4g}", down(value)) for value in _ticks(low, high, 6 if levels else 4)],
    )


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between the two, with at most so many gaps."""
    unit = 10 ** math.floor(math.log10((high - low) / most))
    gap = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * most >= high - low)
    return [gap * count for count in range(math.ceil(low / gap), math.floor(high / gap) + 1)]


def _bulk(lines: list[Points]) -> tuple[float, float]:
    """The range of the values less their outliers, so that one spike does not flatten the rest."""
    values = np.concatenate(lines)[:, 1]
    low, high = np.percentile(values, (10, 90), method="nearest")
    near = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    return float(near.min()), float(near.max())


def _thinned(points: Points) -> Points:
    return np.array([part.mean(axis=0) for part in np.array_split(points, min(len(points), MAX_POINTS))])
