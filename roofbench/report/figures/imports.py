"""The sheet of `roofbench import`: accepted fits under their sources, then rejected roofs by reason."""

import textwrap
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from roofbench.data.importing.outcome import Outcome
from roofbench.data.importing.tally import Tally
from roofbench.report.render import SLATE, STONE, TILE, Row, sheet

_ACROSS = 8


def import_sheet(tally: Tally) -> Figure:
    fitted = tally.examples.get("", [])
    rows: list[Row] = []
    for start in range(0, len(fitted), _ACROSS):
        rows += _rows(fitted[start : start + _ACROSS], "Source", "", "Fit", TILE, start > 0)
    for reason, count in tally.by_reason.most_common():
        rows += _rows(tally.examples[reason], f"{count:,} rejected", reason, "Best fit", STONE, bool(rows))
    caption = (
        f"{len(fitted)} of the {tally.by_count.total():,} accepted roofs, and up to {_ACROSS} rejected ones "
        "for each reason, drawn at random. Under each fit: its footprint IoU, the share of the area that "
        "faces the same way, and its height error."
    )
    return sheet(rows, caption, _ACROSS)


def _rows(
    outcomes: Sequence[Outcome], label: str, reason: str, fit_label: str, colour: str, ruled: bool
) -> Iterator[Row]:
    # Those with a fit come first, so that each fit stands under its source.
    shown = sorted((one for one in outcomes if one.source), key=lambda one: one.fit.roof is None)
    names = [one.id if len(one.id) <= 12 else f"…{one.id[-10:]}" for one in shown]
    sources = [one.source for one in shown if one.source]
    detail = textwrap.fill(reason, 19)
    yield Row(sources, label, detail, notes=names, colour=SLATE, absent="no roof to draw", ruled=ruled)
    if fits := [one.fit for one in shown if one.fit.roof]:
        notes = [f"{fit.iou:.2f} {fit.facing:.0%} {fit.height_error:.1f}m" for fit in fits]
        yield Row([fit.roof for fit in fits if fit.roof], fit_label, notes=notes, colour=colour)
