"""`roofbench score`: compare samples with reference roofs."""

import json
from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.cli._options import COUNT, FILE, INPUT
from roofbench.errors import RoofbenchError
from roofbench.files import FORMAT
from roofbench.metrics import metrics_named, metrics_of


class _ListingMetrics(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Metrics"):
            formatter.write_dl([(name, metric.meaning) for name, metric in metrics_of().items()])


@click.command("score", cls=_ListingMetrics)
@click.argument("reference", type=INPUT)
@click.argument("samples", type=INPUT)
@click.option("--metrics", default="rmmd,fid", help="Any of those below, separated by commas.")
@click.option("--train", type=INPUT, help="The training roofs, which novelty and copying need.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON: one key per metric, and details in `about`."
)
@click.option(
    "--out",
    type=FILE,
    help="Write that JSON to a file, which keeps other metrics' scores of the same items.",
)
@click.option(
    "--fid-samples", type=click.IntRange(min=2), help="For FID, a seeded choice of this many samples."
)
@click.option("--fid-references", type=COUNT, help="Likewise for reference roofs; each gives 8 images.")
@_options.task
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
    task: str,
    **fid_options: Any,
) -> None:
    """Score SAMPLES against the REFERENCE roofs. Each is a roofs file, a mesh or a city model.

    SAMPLES may also be a sampled run's folder.
    """
    from roofbench.benchmarks.task import task_named
    from roofbench.runs import layout
    from roofbench.runs.score import scored

    own, chosen = task_named(task), metrics_named(metrics.split(","), task)
    samples = layout.samples_file(samples) if (samples / layout.SAMPLING).is_file() else samples
    spare([reference, samples, train], out)

    def read(side: str, path: Path) -> Any:
        """What the store wrote always opens, even a failed method's empty samples."""
        is_stored = layout.is_stored(path) or (
            path.name in (layout.SAMPLES, layout.PACKED_SAMPLES) and (path.parent / layout.SAMPLING).exists()
        )
        is_empty = out and side == "samples" and path.is_file() and not path.stat().st_size
        if own.read_supplied and not (is_stored or is_empty) and (side == "samples" or not own.conditioned):
            return own.read_supplied(path, scale, up)
        return own.read_side(side, path)

    files = {"reference": reference, "samples": samples} | ({"train": train} if train else {})
    items = {side: read(side, path) for side, path in files.items()}
    try:
        found = scored(own, files, items, [metric.name for metric in chosen], fid_options, out)
    except RoofbenchError as error:
        raise RoofbenchError(f"{samples}: {error}") if own.conditioned else error from None
    values = {value.name: found.values[value.name] for metric in chosen for value in metric.values}
    scores = values | {"about": {key: one for key, one in found.about.items() if key in (*files, *values)}}
    click.echo(json.dumps({"format": FORMAT, **scores}, allow_nan=False) if as_json else as_text(scores))


def as_text(scores: dict[str, Any]) -> str:
    lines = []
    for name, value in scores.items():
        if name != "about":
            about = scores["about"].get(name, {})
            details = ", ".join(
                f"{key} {item}"
                for key, item in about.items()
                if isinstance(item, str | int) and (key, item) != ("revision", 1) and key != "made_by"
            )
            lines.append(f"{name:<17}{'n/a' if value is None else f'{value:.4f}':>9}  {details}".rstrip())
    return "\n".join(lines)
