"""Puts the page together from whichever tasks, splits and methods were run."""

import base64
import importlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata, resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from roofbench.data.splits import LEADERBOARD
from roofbench.errors import RoofbenchError
from roofbench.report import captions, glossary
from roofbench.report.comparison import Comparison
from roofbench.report.page.curves import loss_charts, progress_chart
from roofbench.report.page.houses import Matcher, houses_of
from roofbench.report.page.lead import lead
from roofbench.report.page.provenance import provenance
from roofbench.report.progress import progress_of
from roofbench.report.selection import by_task, experiment, grouped, in_table1, require_same
from roofbench.report.tables.claims import claims
from roofbench.report.tables.floorplans import floorplans
from roofbench.report.tables.leaderboard import footprints, leaderboard
from roofbench.report.tables.results import diagnostics, table1, table2
from roofbench.report.tables.table import Table
from roofbench.runs.scored import Run


@dataclass(frozen=True)
class Section:
    """A table, or the reason why its runs could not share one."""

    anchor: str
    title: str
    runs: Sequence[Run]
    table: Table | None = None
    refusal: str = ""


def sections_of(runs: Sequence[Run], published: Sequence[Run] = ()) -> list[Section]:
    """A Table 1 for each experiment. The claims and diagnostics rest on the first."""
    tasks = grouped(runs, lambda run: run.task)
    for own in tasks.values():
        require_same(own, "dataset", lambda run: run.split.dataset.digest)
    held_out = [run for run in runs if run.split.held_out_count]
    board = [run for run in runs if run.split.name == LEADERBOARD]
    experiments = list(grouped(filter(in_table1, runs), experiment).items())
    main = [*(experiments[0][1] if experiments else []), *held_out]
    first_table, further = partial(table1, published=published), enumerate(experiments[1:], start=1)
    wanted: list[tuple[str, str, Sequence[Run], Callable[[Sequence[Run]], Table]]] = [
        ("leaderboard", "Leaderboard", board, leaderboard),
        *(("table1", "Table 1", own, first_table) for _, own in experiments[:1]),
        *((f"table1-{at}", f"Table 1 ({name})", own, first_table) for at, (name, own) in further),
        ("table2", "Table 2", held_out, partial(table2, published=published)),
        ("claims", "Claims", main, claims),
        ("diagnostics", "Diagnostics", main or board, diagnostics),
        ("footprints", "Footprints", tasks.get("footprints", []), footprints),
        ("floorplans", "Floorplans", tasks.get("floorplans", []), floorplans),
    ]
    return [_made(Section(anchor, title, own), make) for anchor, title, own, make in wanted if own]


def page(runs: Sequence[Run], sections: Sequence[Section], match: Matcher) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    tables = {section.anchor: section.table for section in sections}
    first, progress = sections[0].runs, None
    first = [run for run in first if experiment(run) == min(map(experiment, first))]
    with suppress(RoofbenchError):  # Table 1 gives the reason, if there is one to give
        progress = progress_of(runs)
    own_runs = [run for run in runs if run.split.name != LEADERBOARD]
    table_of_runs, settings = provenance(runs)
    return environment.get_template("report.html.j2").render(
        dataset=first[0].split.dataset,
        lead=lead(Comparison(first), tables.get("claims")) if sections[0].table else None,
        sections=sections,
        pictures={section.anchor: _picture(section) for section in sections},
        houses=houses_of([run for run in runs if run.task == "roofs"], match),
        progress=progress,
        progress_chart=progress and progress_chart(progress),
        curves=loss_charts(own_runs),
        methods={_named(run): glossary.description(run) for run in sorted(runs, key=by_task)},
        provenance=table_of_runs,
        settings=settings,
        credits=dict.fromkeys(note for run in runs for note in captions.credit_note(run)),
        version=metadata.version("roofbench"),
        asset=lambda name: resources.files(__package__).joinpath(name).read_text(encoding="utf-8"),
    )


def _made(section: Section, make: Callable[[Sequence[Run]], Table]) -> Section:
    try:
        return replace(section, table=make(section.runs).tall)
    except RoofbenchError as error:
        return replace(section, refusal=str(error))


def _named(run: Run) -> str:
    return run.label + f" ({run.task})" * (run.task != "roofs") + ", a control" * (run.role == "control")


def _picture(section: Section) -> tuple[str, str] | None:
    """A task's own figure as a data URL, and its caption. Roofs have the viewer instead."""
    task, runs = section.anchor, section.runs
    if task not in ("footprints", "floorplans") or not section.table:
        return None
    if not all(run.has_samples and run.has_references for run in runs):
        return None
    figure = getattr(importlib.import_module(f"roofbench.report.figures.{task}"), task)(runs, bare=True)
    figure.savefig(image := io.BytesIO(), format="png", dpi=180)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}", figure.get_label()
