import shutil
import tempfile
from pathlib import Path

import click

from roofbench.benchmarks.published import PUBLISHED
from roofbench.cli._options import PATH
from roofbench.errors import RoofbenchError

_AGREEMENT = 1e-4


@click.command("rescore")
@click.argument("study", default="procedural", type=PATH)
@click.option(
    "--metrics", default="rmmd,rmmd-exact", help="As for `score`. FID takes some minutes a run without a GPU."
)
@click.option("--out", type=PATH, help="Copy the study to this new folder, with the new scores.")
def command(study: Path, metrics: str, out: Path | None) -> None:
    """Score a STUDY's stored samples again, and compare with its scores.

    STUDY is a folder, packed or not, or a published one: procedural or sga21.
    """
    from roofbench.runs import layout
    from roofbench.runs.pack import unpack

    study = study if layout.run_folders(study) or not (PUBLISHED / study).is_dir() else PUBLISHED / study
    if not layout.run_folders(study, layout.SAMPLING):
        raise RoofbenchError(f"{study}: holds no samples, as SPLIT/METHOD/seedS/samples.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        copy = out or Path(scratch, "study")
        ignored = shutil.ignore_patterns(".*", "*.safetensors", layout.KEPT)
        shutil.copytree(study, copy, ignore=ignored, copy_function=shutil.copyfile)
        for folder in (copy, *copy.rglob("*/")):  # an installed study may be read-only
            folder.chmod(folder.stat().st_mode | 0o200)
        unpack(copy)
        differing = sum(
            _compared(run, copy, metrics.split(",")) for run in layout.run_folders(copy, layout.SAMPLING)
        )
    if differing:
        raise RoofbenchError(f"{study}: {differing} score(s) differ from the stored ones")


def _compared(run: Path, study: Path, metrics: list[str]) -> int:
    """Prints each score beside the stored one, and returns how many differ."""
    from roofbench.runs.score import rescored

    differing = 0
    for name, (value, before, is_comparable) in rescored(run, metrics).items():
        differs = is_comparable and not _agree(value, before)
        differing += differs
        cells = (f"{run.relative_to(study)!s:<40}{name:<17}", _shown(value), "stored", _shown(before))
        remark = (
            "  DIFFERS" if differs else "  (an earlier revision)" * (not is_comparable and before is not None)
        )
        click.echo(" ".join(cells) + remark)
    return differing


def _agree(value: float | None, stored: float | None) -> bool:
    if value is None or stored is None:
        return value is stored
    return abs(value - stored) <= _AGREEMENT * max(abs(stored), 1)


def _shown(value: float | None) -> str:
    return f"{'n/a' if value is None else f'{value:.4f}':>9}"
