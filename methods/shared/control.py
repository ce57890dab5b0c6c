"""A method that does not train: it keeps the training roofs and draws from them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from roofbench.methods.shared.base import Method
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step
from roofbench.roofs.file import read_shapes_file, write_shapes
from roofbench.roofs.roof import Roof

_ROOFS_FILE = "kept-roofs.jsonl"


class Control(Method):
    role = "control"

    def stages(self, items: Sequence[Roof], random: Random) -> Iterator[Step]:
        self.roofs: list[Any] = list(items)
        return iter(())

    def save(self, folder: Path) -> None:
        write_shapes(folder / _ROOFS_FILE, self.roofs)

    def load(self, folder: Path) -> None:
        self.roofs = read_shapes_file(folder / _ROOFS_FILE)
