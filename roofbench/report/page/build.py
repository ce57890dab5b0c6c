"""Puts the page together from whichever splits and methods were run."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata, resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from roofbench.errors import RoofbenchError
from roofbench.report import captions
from roofbench.report.comparison import experiment, grouped, require_same
from roofbench.report.page.curves import SIZE, charts_by_method
from roofbench.report.page.houses import Matcher, houses_of
from roofbench.report.page.provenance import provenance
from roofbench.report.tables.claims import claims
from roofbench.report.tables.results import diagnostics, table1, table2
from roofbench.report.tables.table import Table
from roofbench.runs.scored import Run


@dataclass(frozen=True)
class Section:
    """A table, or the reason why its runs could not share one."""

    anchor: str
    title: str
    table: Table | None = None
    refusal: str = ""


def sections_of(runs: Sequence[Run], published: Sequence[Run] = ()) -> list[Section]:
    """A Table 1 for each experiment. The claims and diagnostics rest on the first."""
    require_same(runs, "dataset", lambda run: run.split.dataset.digest)
    held_out = [run for run in runs if run.split.held_out_count is not None]
    experiments = grouped((run for run in runs if run.split.held_out_count is None), experiment)
    main = next(iter(experiments.values()), []) + held_out
    makers: dict[tuple[str, str], Callable[[], Table]] = {}
    for number, (name, own) in enumerate(experiments.items()):
        heading = (f"table1-{number}", f"Table 1 ({name})") if number else ("table1", "Table 1")
        makers[heading] = partial(table1, own, published)
    if held_out:
        makers["table2", "Table 2"] = partial(table2, held_out, published)
    makers["claims", "Claims"] = partial(claims, main)
    makers["diagnostics", "Diagnostics"] = partial(diagnostics, main)
    return [_section(*heading, make) for heading, make in makers.items()]


def page(runs: Sequence[Run], sections: Sequence[Section], match: Matcher) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    tables = {section.anchor: section.table for section in sections if section.table}
    verdicts = tables["claims"].cells("verdict") if "claims" in tables else []
    return environment.get_template("report.html.j2").render(
        dataset=runs[0].split.dataset,
        summary=f"Dataset: {captions.dataset_phrase(runs[0])}. {captions.schedule(runs)}",
        verdicts=Counter((cell.text, cell.note) for cell in verdicts),
        sections=sections,
        houses=houses_of(runs, match),
        curves=charts_by_method(runs),
        chart_size=SIZE,
        provenance=provenance(runs),
        settings=[
            own[0] for own in grouped(runs, lambda run: run.method).values() if own[0].training.settings
        ],
        version=metadata.version("roofbench"),
        asset=lambda name: resources.files(__package__).joinpath(name).read_text(encoding="utf-8"),
    )


def _section(anchor: str, title: str, make: Callable[[], Table]) -> Section:
    try:
        return Section(anchor, title, make())
    except RoofbenchError as error:
        return Section(anchor, title, refusal=str(error))
