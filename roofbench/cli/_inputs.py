"""A command never writes over what it reads, nor over a file of the store."""

from collections.abc import Iterable
from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.runs.layout import is_stored


def spare(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    existing = [path for path in inputs if path and path.exists()]
    for out in filter(None, outputs):
        is_within = any(path.is_dir() and out.resolve().is_relative_to(path.resolve()) for path in existing)
        if out.exists() and (is_within or any(map(out.samefile, existing))):
            raise RoofbenchError(f"{out}: is an input, which this would overwrite; choose another name")
        if is_stored(out):
            raise RoofbenchError(f"{out}: belongs to a stored run or split; choose another name")
