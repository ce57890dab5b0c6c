"""Sheets of roofs, and of queries above their nearest samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from roofbench.report.render import SLATE, STONE, Row, sheet
from roofbench.report.shown import Nearest
from roofbench.roofs.mesh import Solid
from roofbench.roofs.surface import Shape

COLUMNS = 8
RETRIEVAL = (
    "Under each query is each row's nearest sample, turned to match it, with its released RMMD; "
    "bold marks the nearest of several methods. Each house is scaled to its cell."
)


Retrieved = tuple[Row, Sequence[Nearest]]
"""A method's label and look, and its nearest sample to each query."""


def roof_sheet(shapes: Sequence[Shape | Solid], caption: str, bare: bool = False) -> Figure:
    bands = (shapes[start : start + COLUMNS] for start in range(0, len(shapes), COLUMNS))
    rows = [Row(band, notes=[] if bare else [shape.id for shape in band]) for band in bands]
    return sheet(rows, caption, columns=min(max(len(shapes), 3), COLUMNS), bare=bare)


def retrieval_sheet(
    queries: Sequence[Shape], methods: Sequence[Retrieved], caption: str, bare: bool = False
) -> Figure:
    rivals = [[one.distance for one in found] for row, found in methods if found and row.colour != STONE]
    least = np.min(rivals, axis=0) if len(rivals) > 1 else np.full(len(queries), -1.0)
    rows = []
    for start in range(0, len(queries), COLUMNS):
        band = slice(start, start + COLUMNS)
        ids = [] if bare else [query.id for query in queries[band]]
        rows.append(Row(queries[band], "Query", notes=ids, colour=SLATE, ruled=start > 0))
        for row, found in methods:
            shapes, costs = [one.sample for one in found[band]], [one.distance for one in found[band]]
            bold = [at for at, cost in enumerate(costs) if cost == least[start + at] and row.colour != STONE]
            notes, ruled = [f"{cost:.2f}" for cost in costs], row.colour != rows[-1].colour
            rows.append(replace(row, shapes=shapes, notes=notes, bold=bold, ruled=ruled))
    return sheet(rows, caption, columns=min(max(len(queries), 4), COLUMNS), bare=bare)
