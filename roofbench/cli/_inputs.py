"""A command never writes over what it reads."""

from collections.abc import Iterable
from pathlib import Path

from roofbench.errors import RoofbenchError


def spare(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    existing = [path for path in inputs if path and path.exists()]
    for out in outputs:
        if out and out.exists() and any(map(out.samefile, existing)):
            raise RoofbenchError(f"{out}: is an input, which this would overwrite; choose another name")
