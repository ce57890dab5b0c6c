"""Pictures of bubble diagrams beside their layouts."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from roofbench.floorplans.drawing import COLOURS, plan_image
from roofbench.floorplans.plan import ROOM_TYPES, Diagram, Plan
from roofbench.floorplans.scores import compatibility
from roofbench.report.render import WIDTH
from roofbench.report.tables.table import one_line

COLUMNS = 8
_CELL = WIDTH / COLUMNS
_HEADING, _NOTE, _LEGEND, _LINE, _CURVES = 0.2, 0.13, 0.2, 0.11, 1.6  # inches
_FAINT = "#66666e"


class Row(NamedTuple):
    diagram: Diagram
    layouts: Sequence[Plan]
    """At most `COLUMNS - 1`. Each is noted with its compatibility."""
    label: str = ""
    shows_diagram: bool = True


def layout_sheet(
    rows: Sequence[Row],
    headings: Sequence[str],
    caption: str,
    curves: dict[str, list[tuple[int, float]]] | None = None,
    bare: bool = False,
) -> Figure:
    """`curves` are (step, compatibility) points by name, drawn under the rows."""
    lines = [] if bare else textwrap.wrap(one_line(caption), 150)
    below = 0.08 + _LINE * len(lines) + (_CURVES if curves else 0)
    height = _HEADING + len(rows) * (_CELL + _NOTE) + _LEGEND + below
    figure = Figure((WIDTH, height), facecolor="white", label=caption)

    def place(left: float, bottom: float, width: float, tall: float) -> Axes:
        return figure.add_axes((left / WIDTH, bottom / height, width / WIDTH, tall / height))

    def write(
        x: float, y: float, text: str, size: float = 6, colour: str = _FAINT, ha: str = "center"
    ) -> None:
        figure.text(
            x / WIDTH, y / height, text, size=size, color=colour, ha=ha, parse_math=False, usetex=False
        )

    for column, heading in enumerate(headings):
        write((column + 0.5) * _CELL, height - 0.14, heading, 7, "black")
    for number, row in enumerate(rows, start=1):
        bottom = height - _HEADING - number * (_CELL + _NOTE)
        if row.shows_diagram:
            draw_diagram(place(0, bottom + _NOTE, _CELL, _CELL), row.diagram)
            write(_CELL / 2, bottom + 0.04, row.label)
        for column, layout in enumerate(row.layouts, start=1):
            axes = place(column * _CELL + 0.01, bottom + _NOTE, _CELL - 0.02, _CELL - 0.02)
            axes.imshow(plan_image(layout), interpolation="none")
            axes.set_axis_off()
            undrawn = f" ({layout.boxes.count(None)} undrawn)" if None in layout.boxes else ""
            write((column + 0.5) * _CELL, bottom + 0.04, f"{compatibility(row.diagram, layout)}{undrawn}")
    kinds = sorted({kind for row in rows for kind in row.diagram.types})
    figure.legend(
        handles=[Patch(fc=COLOURS[kind], ec="black", lw=0.4, label=ROOM_TYPES[kind]) for kind in kinds],
        loc="lower center", bbox_to_anchor=(0.5, below / height), ncols=len(kinds), fontsize=6, frameon=False,
        borderaxespad=0, handlelength=0.9, handletextpad=0.4, columnspacing=1,
    )  # fmt: skip
    if curves:
        _draw_curves(place(0.55, below - _CURVES + 0.4, WIDTH - 0.75, _CURVES - 0.5), curves)
    for number, line in enumerate(reversed(lines)):
        write(0.06, 0.06 + number * _LINE, line, ha="left")
    return figure


def diagram_sheet(diagram: Diagram, layouts: Sequence[Plan], caption: str) -> Figure:
    starts = range(0, len(layouts), COLUMNS - 1)
    rows = [Row(diagram, layouts[start : start + COLUMNS - 1], shows_diagram=not start) for start in starts]
    return layout_sheet(rows, ["Diagram", "Layouts"], caption)


def draw_diagram(axes: Axes, diagram: Diagram) -> None:
    points = _bubble_places(diagram.adjacent)
    edges = points[np.argwhere(np.triu(diagram.adjacent))]
    axes.add_collection(LineCollection(list(edges), colors="black", linewidths=0.4, zorder=1))
    colours = [COLOURS[kind] for kind in diagram.types]
    x, y, size = *points.T, min(70, 400 / len(points))
    axes.scatter(x, y, s=size, c=colours, edgecolors="black", linewidths=0.4, zorder=2)
    axes.set(xlim=(-1.25, 1.25), ylim=(-1.25, 1.25))
    axes.set_axis_off()


def _bubble_places(adjacent: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Points in [-1, 1] whose distances follow the graph's, by stress majorisation (SMACOF)."""
    steps = shortest_path(adjacent, unweighted=True)
    wanted = np.minimum(steps, steps[np.isfinite(steps)].max() + 1)[..., None] ** 0.8
    starts = np.random.default_rng(0).normal(size=(8, len(adjacent), 2))
    for _ in range(100):
        offsets = starts[:, :, None] - starts[:, None]
        lengths = np.linalg.norm(offsets, axis=3, keepdims=True)
        starts = (offsets * wanted / lengths.clip(1e-9)).mean(axis=2)
    points = starts[np.square(lengths - wanted).sum(axis=(1, 2, 3)).argmin()]
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return points / max(np.abs(points).max(), 0.8)


def _draw_curves(axes: Axes, curves: dict[str, list[tuple[int, float]]]) -> None:
    for name, points in curves.items():
        axes.plot(*zip(*points, strict=True), linewidth=0.9, label=name)
    axes.set_xlabel("Training step", size=7)
    axes.set_ylabel("Compatibility on\ntraining diagrams", size=7)
    axes.set(xlim=0, ylim=0)
    axes.tick_params(labelsize=6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize=6, frameon=False)
