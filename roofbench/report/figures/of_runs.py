"""The paper's Figures 4 and 5, from scored runs."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from roofbench.choice import chosen_indices
from roofbench.errors import RoofbenchError
from roofbench.report import glossary
from roofbench.report.captions import caption, credit_note, facts
from roofbench.report.comparison import Comparison
from roofbench.report.figures.sheets import COLUMNS, RETRIEVAL, Retrieved, retrieval_sheet
from roofbench.report.render import STONE, TILE, Row, sheet
from roofbench.report.selection import needed, require_same
from roofbench.report.shown import first_runs, nearest, stored_samples
from roofbench.roofs.roof import Roof
from roofbench.runs import layout
from roofbench.runs.scored import Run

BY_COUNT = "roof-gan"
"""The method whose samples Figure 4 groups by their number of primitives."""


def figure4(runs: Sequence[Run], seed: int = 0, bare: bool = False) -> Figure:
    runs, comparison = _one_run_each(runs)
    rows: list[Row] = []
    for run in runs:
        samples, row = stored_samples(run), _row(run, comparison)
        counts = sorted({len(roof.primitives) for roof in samples}) if run.method == BY_COUNT else []
        if not counts:
            rows.append(replace(row, shapes=_some(samples, seed), ruled=bool(rows)))
        for count in counts:
            shapes = _some([roof for roof in samples if len(roof.primitives) == count], seed)
            heading = f"{count} primitive{'s' * (count > 1)}"
            rows.append(
                replace(row, shapes=shapes, subheading=heading, ruled=bool(rows))
                if count == counts[0]
                else Row(shapes, subheading=heading)
            )
    what = f"Samples drawn at random (seed {seed}), not picked. Each house is scaled to its cell."
    return sheet(rows, _caption(what, comparison), bare=bare)


def figure5(runs: Sequence[Run], seed: int = 0, bare: bool = False) -> Figure:
    runs, comparison = _one_run_each(runs)
    references = runs[0].references()
    queries = chosen_indices(len(references), COLUMNS, seed)
    methods = [_retrieved(run, _row(run, comparison), queries) for run in runs]
    what = f"Test roofs drawn at random (seed {seed}), not picked. {RETRIEVAL}"
    return retrieval_sheet(
        [references[query] for query in queries], methods, _caption(what, comparison), bare=bare
    )


def _one_run_each(runs: Sequence[Run]) -> tuple[list[Run], Comparison]:
    runs = needed(runs, lambda run: run.task == "roofs", "this figure needs runs that generate roofs")
    require_same(runs, "dataset", lambda run: run.split.dataset.digest)
    comparison = Comparison(first_runs(runs))
    if missing := [run for run in runs if run.method not in comparison.entries]:
        raise RoofbenchError(
            f"{missing[0].folder}: a figure shows one split, {runs[0].split.name}, "
            f"and no run of {missing[0].method} on it was given"
        )
    return first_runs(runs), comparison


def _row(run: Run, comparison: Comparison) -> Row:
    entry = comparison.entries[run.method]
    score = entry.score("rmmd")
    details = {
        f"RMMD {score or 0:.2f}{' (unfit)' * ('rmmd' in entry.unfit)}": score is not None,
        "control": run.role == "control",
        "not from the paper": glossary.is_our_addition(run),
        "undertrained": comparison.undertrained(entry),
        **dict.fromkeys(map(glossary.over_limit, entry.excesses), True),
        f"{run.sampling.delivered:,} of {run.sampling.requested:,} roofs": (
            0 < run.sampling.delivered < run.sampling.requested
        ),
    }
    return Row(
        (),
        run.label,
        "\n".join(detail for detail, applies in details.items() if applies),
        colour=STONE if run.role == "control" else TILE,
        absent="its samples are not stored" if run.sampling.delivered else "gave no roofs",
    )


def _retrieved(run: Run, row: Row, queries: list[int]) -> Retrieved:
    samples = stored_samples(run)
    if not (found := nearest(run, samples, queries)) and samples:
        cause = "does not name a nearest sample for each test roof; score the run again, with rmmd"
        raise RoofbenchError(f"{run.folder / layout.SCORES}: {cause}")
    return row, found


def _some(roofs: list[Roof], seed: int) -> list[Roof]:
    return [roofs[index] for index in chosen_indices(len(roofs), COLUMNS, seed)]


def _caption(what: str, comparison: Comparison) -> str:
    seeds = ", ".join(dict.fromkeys(str(run.seed) for run in comparison.runs))
    basis = caption([comparison], facts([comparison], ["rmmd"]))
    return " ".join([what, basis, f"Run seed {seeds}.", *credit_note(comparison.runs[0])])
