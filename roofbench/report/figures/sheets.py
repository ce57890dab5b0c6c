"""Sheets of roofs, and of queries above their nearest samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from roofbench.report.render import SLATE, STONE, Row, sheet
from roofbench.roofs.surface import Shape
from roofbench.roofs.symmetry import turned_back

COLUMNS = 8
RETRIEVAL = (
    "Under each query is each row's nearest sample, turned to match it, with its released RMMD; "
    "bold marks the nearest of several methods. Each house is scaled to its cell."
)


@dataclass(frozen=True)
class Retrieved:
    """One method's nearest sample to each query. `row` gives its label and look."""

    row: Row
    samples: Sequence[Shape] = ()
    distances: Sequence[float] = ()
    symmetries: Sequence[int] = ()
    """Of the queries, as the metric gives them."""


def roof_sheet(shapes: Sequence[Shape], caption: str) -> Figure:
    bands = (shapes[start : start + COLUMNS] for start in range(0, len(shapes), COLUMNS))
    rows = [Row(band, notes=[shape.id for shape in band]) for band in bands]
    return sheet(rows, caption, columns=min(max(len(shapes), 3), COLUMNS))


def retrieval_sheet(queries: Sequence[Shape], methods: Sequence[Retrieved], caption: str) -> Figure:
    rivals = [method.distances for method in methods if method.samples and method.row.colour != STONE]
    least = np.min(rivals, axis=0) if len(rivals) > 1 else np.full(len(queries), -1.0)
    rows = []
    for start in range(0, len(queries), COLUMNS):
        band = slice(start, start + COLUMNS)
        ids = [query.id for query in queries[band]]
        rows.append(Row(queries[band], "Query", notes=ids, colour=SLATE, ruled=start > 0))
        for method in methods:
            row = replace(
                method.row,
                shapes=list(map(turned_back, method.samples[band], method.symmetries[band])),
                notes=[f"{distance:.2f}" for distance in method.distances[band]],
                bold=[
                    column
                    for column, distance in enumerate(method.distances[band])
                    if distance == least[start + column] and method.row.colour != STONE
                ],
                ruled=method is methods[0] or method.row.colour != rows[-1].colour,
            )
            rows.append(row)
    return sheet(rows, caption, columns=min(max(len(queries), 4), COLUMNS))
