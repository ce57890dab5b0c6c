import shutil
from pathlib import Path

import click

from roofbench.benchmarks.published import PUBLISHED
from roofbench.errors import RoofbenchError
from roofbench.files import read_record, write_record

_AGREEMENT = 1e-4


@click.command("rescore")
@click.argument(
    "study", default=PUBLISHED / "procedural", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option(
    "--metrics", default="rmmd,rmmd-exact", help="As for `score`. FID takes some minutes a run without a GPU."
)
@click.option(
    "--out", type=click.Path(path_type=Path), help="Copy the study to this new folder, with the new scores."
)
def command(study: Path, metrics: str, out: Path | None) -> None:
    """Score a STUDY's stored samples again, and compare with its scores. By default, the published one."""
    from roofbench.metrics import metrics_named
    from roofbench.metrics.scores import score
    from roofbench.roofs.file import read_roofs

    names = [metric.name for metric in metrics_named(metrics.split(","))]
    runs = [path.parent for path in sorted(study.glob("*/*/seed*/samples.jsonl"))]
    if not runs:
        raise RoofbenchError(f"{study}: holds no samples, as SPLIT/METHOD/seedS/samples.jsonl")
    if out:
        shutil.copytree(study, out, ignore=shutil.ignore_patterns(".*", "*.safetensors"))
    differing = 0
    for run in runs:
        stored = read_record(run / "scores.json") if (run / "scores.json").exists() else {}
        about = stored.get("about", {})
        fid = about.get("fid", {})
        as_stored = {"fid_samples": fid.get("samples"), "fid_references": fid.get("references")}
        as_stored |= {"backbone": fid["backbone"]} if "backbone" in fid else {}
        test, train = (read_roofs(run.parents[1] / f"{side}.jsonl") for side in ("test", "train"))
        scores = score(
            test, read_roofs(run / "samples.jsonl", allow_empty=True), names, train=train, **as_stored
        )
        about |= scores.pop("about")
        for name, value in scores.items():
            before = stored.get(name)
            differs = name in stored and not _agree(value, before)
            differing += differs
            cells = (f"{run.relative_to(study)!s:<40}{name:<17}", _shown(value), "stored", _shown(before))
            click.echo(" ".join(cells) + ("  DIFFERS" if differs else ""))
        if out:
            write_record(out / run.relative_to(study) / "scores.json", stored | scores | {"about": about})
    if differing:
        raise RoofbenchError(f"{study}: {differing} score(s) differ from the stored ones")


def _agree(value: float | None, stored: float | None) -> bool:
    if value is None or stored is None:
        return value is stored
    return abs(value - stored) <= _AGREEMENT * max(abs(stored), 1)


def _shown(value: float | None) -> str:
    return f"{'n/a' if value is None else f'{value:.4f}':>9}"
