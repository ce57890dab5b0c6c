"""Shaded houses, and sheets of them, as vector drawings."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.path
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font

from roofbench.files import atomic
from roofbench.report.figures.view import Patch, view_of
from roofbench.roofs.mesh import Solid, solid_of
from roofbench.roofs.surface import Shape

TILE, SLATE, STONE = "#d9714e", "#6a8fb8", "#a3a29c"
"""Roof colours: samples, real roofs, controls."""
_WALL, _SHADOW, _EDGE, _INK, _FAINT, _RULE = "#f6f0e4", "#e7e7ea", "#33292a", "#1f1f24", "#66666e", "#cfcfd4"

_FONT = "DejaVu Sans"  # comes with matplotlib

SUFFIXES = (".png", ".pdf", ".svg", ".jpg")
WIDTH = 6.875
"""Inches, as are the next: the text width of a two-column paper."""
_MARGIN, _LABELS, _NOTE, _LEADING = 0.06, 0.92, 0.12, 0.017  # the last per point of type


@dataclass(frozen=True)
class Row:
    shapes: Sequence[Shape | Solid]
    label: str = ""
    detail: str = ""
    """Smaller, under the label."""
    subheading: str = ""
    """Last in the margin: which part of a method's samples the row holds."""
    notes: Sequence[str] = ()
    """One under each house."""
    bold: Sequence[int] = ()
    """The columns whose notes stand out."""
    colour: str = TILE
    absent: str = "no samples"
    """Shown if there are no shapes."""
    ruled: bool = False
    """With a line above."""


def draw_house(
    axes: Axes, shape: Shape | Solid, box: tuple[float, float, float, float] | None = None, colour: str = TILE
) -> None:
    """Fit a house into the box (left, bottom, width, height) in data units, or else into the whole axes."""
    if box is None:
        box = (0.03, 0.03, 0.94, 0.94)
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        axes.set_axis_off()
    patches, shadow = view_of(shape if isinstance(shape, Solid) else solid_of(shape))
    if not patches:
        return
    areas = [shadow, *(patch.area for patch in patches)]
    low, high = shapely.total_bounds(areas).reshape(2, 2)
    scale = (box[2:] / (high - low)).min()
    shift = box[:2] + np.divide(box[2:], 2) - scale * (low + high) / 2
    house = PathCollection(
        [_path(area, scale, shift) for area in shapely.orient_polygons(areas)],
        facecolors=[to_rgb(_SHADOW), *(_shaded(patch, colour) for patch in patches)],
        edgecolors=["none", *[_EDGE] * len(patches)],
        linewidths=0.3,
        joinstyle="round",
        snap=False,
    )
    axes.add_collection(house, autolim=False)


def sheet(rows: Sequence[Row], caption: str = "", columns: int = 8, bare: bool = False) -> Figure:
    """Rows of houses, each fitted to its own cell, on a page as wide as a paper's text.

    The caption is also the figure's label; a `bare` figure does not show it.
    """
    left = _LABELS if any(row.label for row in rows) else _MARGIN
    width = (WIDTH - _MARGIN - left) / max([columns, *(len(row.shapes) for row in rows)])
    figure = Figure(facecolor="white", label=caption)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    top = -_MARGIN
    for row in rows:
        if row.ruled:
            axes.plot([_MARGIN, WIDTH - _MARGIN], [top - 0.02] * 2, color=_RULE, linewidth=0.4)
            top -= 0.04
        top = _draw_row(axes, row, left, top, width)
    if caption and not bare:
        lines = textwrap.wrap(printable(caption), 150)
        _write(axes, _MARGIN, top - 0.09, "\n".join(lines), 6, _FAINT, va="top", linespacing=1.35)
        top -= 0.09 + 6.5 * _LEADING * len(lines)
    axes.set(xlim=(0, WIDTH), ylim=(top - _MARGIN, 0))
    figure.set_size_inches(WIDTH, _MARGIN - top)
    return figure


def figure_paths(out: Path) -> list[Path]:
    return [out] if out.suffix.lower() in SUFFIXES else [Path(f"{out}.png"), Path(f"{out}.pdf")]


def save(figure: Figure, out: Path) -> list[Path]:
    """Write the one file named or, for a stem, a PNG and a PDF. The same figure gives the same bytes."""
    paths = figure_paths(out)
    # Publishers refuse matplotlib's default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "roofbench"}):
        for path in paths:
            undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix.lower())
            with atomic(path) as scratch:
                figure.savefig(scratch, dpi=300, metadata=undated)
    return paths


def _draw_row(axes: Axes, row: Row, left: float, top: float, width: float) -> float:
    """Returns the row's bottom."""
    lines = _margin_lines(row)
    text_height = sum(size * _LEADING for _, size, _ in lines)
    height = max(0.84 * width if row.shapes else 0.3, text_height + 0.06)
    y = top - (height - text_height) / 2 + 0.025
    for line, size, colour in lines:
        y -= size * _LEADING
        _write(axes, _MARGIN, y, line, size, colour)
    if not row.shapes:
        _write(axes, (left + WIDTH) / 2, top - height / 2, row.absent, 7, _FAINT, ha="center", va="center")
    for column, shape in enumerate(row.shapes):
        box = (left + (column + 0.04) * width, top - height / 2 - 0.38 * width, 0.92 * width, 0.76 * width)
        draw_house(axes, shape, box, row.colour)
    size = 6 if max(map(len, row.notes), default=0) <= 12 else 5
    letters = int(width * 112 / size)
    for column, note in enumerate(map(printable, row.notes)):
        note = note if len(note) <= letters else f"{note[: letters // 2 - 1]}…{note[-(letters // 2) :]}"
        colour, weight = (_INK, "bold") if column in row.bold else (_FAINT, "normal")
        middle = left + (column + 0.5) * width
        _write(axes, middle, top - height - 0.07, note, size, colour, ha="center", weight=weight)
    return top - height - (_NOTE if row.notes else 0)


def _margin_lines(row: Row) -> list[tuple[str, float, str]]:
    """Each with its size and colour."""
    unbroken = re.sub(r"\(.*?\)", lambda match: match[0].replace(" ", "\N{NO-BREAK SPACE}"), row.label[:200])
    label = textwrap.wrap(printable(unbroken), 15, max_lines=4, placeholder="…")
    lines = [(line, 7.0, _INK) for line in label] + [(line, 5.8, _FAINT) for line in row.detail.splitlines()]
    return [*lines, (row.subheading, 6.4, _INK)] if row.subheading else lines


def _write(axes: Axes, x: float, y: float, text: str, size: float, colour: str, **style: Any) -> None:
    axes.text(x, y, text, size=size, color=colour, family=_FONT, parse_math=False, usetex=False, **style)


def printable(text: str) -> str:
    """With escapes for the letters that the font lacks, so that different ids still look different."""
    font = get_font(findfont(_FONT))
    return "".join(one if font.get_char_index(ord(one)) else ascii(one)[1:-1] for one in text)


def _shaded(patch: Patch, roof_colour: str) -> tuple[float, float, float]:
    """Towards a cool dark in the shade and a warm white in the sun: facets differ in grey print too."""
    is_wall = patch.kind == "wall"
    base = np.array(to_rgb(_WALL if is_wall else roof_colour))
    glow = (patch.light - 0.5) * 0.38 if is_wall else (patch.light - 0.62) * 0.8
    towards = (1.0, 0.95, 0.85) if glow > 0 else (0.16, 0.12, 0.22)
    red, green, blue = base + min(abs(glow), 0.6) * (towards - base)
    return red, green, blue


def _path(area: shapely.Geometry, scale: float, shift: np.ndarray) -> matplotlib.path.Path:
    rings = (
        shapely.get_coordinates(ring) * scale + shift for ring in shapely.get_rings(shapely.get_parts(area))
    )
    return matplotlib.path.Path.make_compound_path(
        *(matplotlib.path.Path(ring, closed=True) for ring in rings)
    )
