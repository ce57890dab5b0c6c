"""The table that tells learning from copying, and good samples from good samples padded with garbage."""

from collections.abc import Sequence

from roofbench.report import captions
from roofbench.report.comparison import comparisons_by_count
from roofbench.report.tables.cells import column_key, name_column, score_cells, share_cell
from roofbench.report.tables.table import Cell, Column, Table
from roofbench.runs.scored import Run

MEASURES = {
    "rmmd": (
        "RMMD released",
        ".2f",
        "RMMD: from each test roof to its nearest sample. It rewards coverage alone.",
    ),
    "precision": (
        "Precision",
        ".2f",
        "Precision: from each sample to its nearest test roof. Garbage raises it.",
    ),
    "novelty": (
        "Novelty",
        ".2f",
        "Novelty: from each sample to its nearest training roof. A method that has learnt comes close to the "
        "figure for the test roofs; a copier falls far below it.",
    ),
    "near-copies": (
        "Near-copies",
        ".1%",
        "Near-copies: equal to a training roof within 0.1 m under a symmetry.",
    ),
    "validity": ("Valid", ".1%", "Valid: connected, with every primitive visible."),
}
"""Metric -> its title, number format and explanation."""


def diagnostics(runs: Sequence[Run]) -> Table:
    """On Table 1's split or, where no run is on it, on the lowest held-out count."""
    comparison = next(iter(comparisons_by_count(runs).values()))
    methods, entries = list(comparison.entries), list(comparison.entries.values())
    columns = name_column(entries)
    notes = captions.repeats_note([comparison])
    for metric, (title, spec, explanation) in MEASURES.items():
        if not comparison.scored(metric):
            notes.append(f"{title}: not scored.")
            continue
        columns[Column(column_key(metric), title, numeric=True)] = score_cells(
            comparison, methods, metric, spec
        )
        notes.append(explanation)
        if metric == "novelty":
            held_out = (entry.score("novelty-held-out") for entry in entries)
            columns[Column("novelty_held_out", "Novelty of test roofs", numeric=True)] = [
                Cell() if value is None else Cell.number(value) for value in held_out
            ]
    columns[Column("redrawn_share", "Drawn again", numeric=True)] = [
        share_cell(entry.mean(lambda run: run.sampling.redrawn_share)) for entry in entries
    ]
    notes.append("Drawn again: the share of draws that gave no usable roof.")
    if floor := comparison.entries.get("fresh"):
        notes.append(
            f"{floor.label}: other roofs from the same source, so the floor that a method can hope for."
        )
    else:
        notes.append("There is no floor row: no fresh roofs from the same source were scored.")
    caption = (
        "Does a method learn, or only copy? Distances are those of the released RMMD. "
        + captions.caption([comparison], MEASURES)
    )
    notes += captions.credit_note(runs[0])
    return Table.from_columns("Diagnostics", columns, caption, notes, captions.facts([comparison], MEASURES))
