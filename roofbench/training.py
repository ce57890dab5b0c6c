"""Training and sampling roofs from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from roofbench.benchmarks.roofs import TASK
from roofbench.methods.shared.sampling import Samples
from roofbench.roofs.surface import Shape
from roofbench.runs.sample import draw
from roofbench.runs.sharing import train_together
from roofbench.runs.train import Trainer


def train(method: str, roofs: Sequence[Shape], out: Path | str, **options: Any) -> None:
    """Train one method on every roof given. `options` are `Trainer`'s, such as budget, seed and settings."""
    train_together([Trainer(TASK, method, roofs, Path(out), **options)])


def sample(
    folder: Path | str, number: int = 1000, primitives: int | None = None, seed: int = 0, device: str = "auto"
) -> Samples:
    """Roofs from a trained run. There are fewer than `number` if the method keeps failing."""
    roofs, record = draw(Path(folder), number, seed, device, primitives)
    return Samples(list(roofs), record.drawn or 0)
