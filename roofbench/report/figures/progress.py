"""RMMD against training steps for every method, with the controls as level lines."""

import textwrap
from collections.abc import Sequence
from itertools import cycle

from matplotlib.figure import Figure

from roofbench.report.progress import COLOURS, progress_of
from roofbench.report.render import WIDTH, printable
from roofbench.runs.scored import Run

_PLOT, _LINE = 3.0, 0.11  # inches


def progress(runs: Sequence[Run], seed: int = 0, bare: bool = False) -> Figure:
    """Nothing in it is drawn at random; it takes a seed as every figure of runs does."""
    found = progress_of(runs)
    caption = [] if bare else textwrap.wrap(printable(found.caption), 150)
    below = _LINE * len(caption) / (_PLOT + _LINE * len(caption))
    figure = Figure((WIDTH, _PLOT + _LINE * len(caption)), facecolor="white", label=found.caption)
    figure.set_layout_engine("constrained", rect=(0, below, 1, 1 - below))
    axes = figure.add_subplot(xscale="log" if found.is_logarithmic else "linear")
    for points, colour, marker in zip(found.lines.values(), cycle(COLOURS), cycle("osD^vPX"), strict=False):
        axes.plot(*zip(*points, strict=True), color=colour, linewidth=1.1, marker=marker, markersize=3)
    for level, dashes in zip(found.levels.values(), cycle(("--", "-.", ":")), strict=False):
        axes.axhline(level, color="#66666e", linewidth=0.8, linestyle=dashes, zorder=1)
    names = [*found.lines, *(f"{label} (control)" for label in found.levels)]
    names = list(map(printable, names))
    legend = axes.legend(
        axes.lines, names, fontsize=7, frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    if not found.is_logarithmic:
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("Training steps", size=8)
    axes.set_ylabel("RMMD released (lower is better)", size=8)
    axes.tick_params(labelsize=7, which="both")
    axes.spines[["top", "right"]].set_visible(False)
    figure.text(0.01, 0.01, "\n".join(caption), size=6, color="#66666e", va="bottom", parse_math=False)
    return figure
