"""`roofbench score`: compare samples with reference roofs."""

import json
from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.files import FORMAT, write_record
from roofbench.metrics import metrics_named, metrics_of

_INPUT = click.Path(exists=True, path_type=Path)


class _ListingMetrics(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Metrics"):
            formatter.write_dl([(name, metric.meaning) for name, metric in metrics_of().items()])


@click.command("score", cls=_ListingMetrics)
@click.argument("reference", type=_INPUT)
@click.argument("samples", type=_INPUT)
@click.option("--metrics", default="rmmd,fid", help="Any of those below, separated by commas.")
@click.option("--train", type=_INPUT, help="The training roofs, which novelty is measured against.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON: one key per metric, and details in `about`."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write that JSON to a file.")
@click.option(
    "--fid-samples", type=click.IntRange(min=2), help="For FID, a seeded choice of this many samples."
)
@click.option(
    "--fid-references", type=click.IntRange(min=1), help="Likewise for reference roofs; each gives 8 images."
)
@_options.backbone
@_options.scale
@_options.up
@click.option("--device", default="auto", help="Where FID's network runs: auto, cpu, cuda or cuda:N.")
def command(
    reference: Path,
    samples: Path,
    metrics: str,
    train: Path | None,
    as_json: bool,
    out: Path | None,
    scale: float | None,
    up: str | None,
    **fid_options: Any,
) -> None:
    """Score SAMPLES against the REFERENCE roofs. Each is a roofs file, a mesh or a city model."""
    from roofbench.data.shapes import read_shapes
    from roofbench.metrics.scores import score

    names = [metric.name for metric in metrics_named(metrics.split(","))]
    spare([reference, samples, train], out)
    scores = score(
        read_shapes(reference, scale, up),
        read_shapes(
            samples, scale, up, allow_empty=out is not None
        ),  # a method that failed still gets its row
        names,
        train=read_shapes(train, scale, up) if train else (),
        **fid_options,
    )
    click.echo(json.dumps({"format": FORMAT, **scores}, allow_nan=False) if as_json else as_text(scores))
    if out:
        write_record(out, scores)


def as_text(scores: dict[str, Any]) -> str:
    lines = []
    for name, value in scores.items():
        if name != "about":
            about = scores["about"].get(name, {})
            details = ", ".join(
                f"{key} {item}"
                for key, item in about.items()
                if isinstance(item, str | int) and (key, item) != ("revision", 1)
            )
            lines.append(f"{name:<17}{'n/a' if value is None else f'{value:.4f}':>9}  {details}".rstrip())
    return "\n".join(lines)
