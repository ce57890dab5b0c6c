"""roofbench report"""

from pathlib import Path

import click

from roofbench.cli._inputs import spare
from roofbench.cli._options import FILE
from roofbench.cli._runs import (
    metrics_option,
    published_option,
    read_published,
    run_folders_argument,
    with_metrics,
)


@click.command("report")
@run_folders_argument
@click.option("--out", default="report.html", type=FILE, help="The page.")
@published_option
@metrics_option
def command(folders: tuple[Path, ...], out: Path, published: Path | None, metrics: str | None) -> None:
    """Write one offline HTML page: tables, claims, a 3D viewer, galleries, curves and provenance."""
    from roofbench.files import write_text
    from roofbench.metrics.exact import matched_facets
    from roofbench.report.page.build import page, sections_of
    from roofbench.runs.scored import load_runs

    if out.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{out} must end in .html", param_hint="--out")
    spare([], out)
    runs = with_metrics(load_runs(folders), metrics)
    sections = sections_of(runs, with_metrics(read_published(published, runs), metrics))
    for section in sections:
        if section.refusal:
            click.echo(f"{section.title} is left out: {section.refusal}", err=True)
    write_text(out, page(runs, sections, matched_facets))
    click.echo(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB)", err=True)
