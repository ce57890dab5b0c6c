"""Training and sampling by name: joins the datasets, the budgets and the methods."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from roofbench.benchmarks.budgets import budget_named
from roofbench.errors import RoofbenchError
from roofbench.files import read_record
from roofbench.methods import method_class
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import choose_device
from roofbench.methods.shared.run import RUN_FILE, Run, load_model, train_together
from roofbench.methods.shared.sampling import Samples
from roofbench.methods.shared.sampling import sample as sample_method
from roofbench.roofs.file import roofs_digest
from roofbench.roofs.roof import CANVAS_SIDE, Roof


def budget_settings(name: str, model_type: type[Model], budget: str, overrides: Mapping[str, Any]) -> Any:
    chosen = budget_named(budget)
    steps = min(chosen.steps, model_type.settings_type().steps)
    try:
        return model_type.settings_type.of({"steps": steps, **chosen.settings.get(name, {}), **overrides})
    except RoofbenchError as error:
        raise RoofbenchError(f"{name}: {error}") from error


def roof_run(
    method: str,
    roofs: Sequence[Roof],
    out: Path | str,
    budget: str = "quick",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """A run that is ready to train. `options` are `Run`'s: device, precision, replace, checkpoint_seconds."""
    model_type = method_class(method)
    chosen = budget_settings(method, model_type, budget, settings or {})
    counts = Counter(len(roof.primitives) for roof in roofs)
    if too_large := sum(roof.long_side > CANVAS_SIDE for roof in roofs):
        print(
            f"{too_large} of {len(roofs)} roofs are over {CANVAS_SIDE} m, and are scaled to fit",
            file=sys.stderr,
        )
    return Run(
        method, model_type, chosen, roofs, counts, roofs_digest(roofs), budget, seed, Path(out), **options
    )


def train(method: str, roofs: Sequence[Roof], out: Path | str, **arguments: Any) -> None:
    """Train one method on every roof given. Takes the arguments of `roof_run`."""
    train_together([roof_run(method, roofs, out, **arguments)])


def sample(
    folder: Path | str, number: int = 1000, primitives: int | None = None, seed: int = 0, device: str = "auto"
) -> Samples:
    """Roofs from a trained run. There are fewer than `number` if the method keeps failing."""
    folder, chosen = Path(folder), choose_device(device)
    method = load_model(folder, method_class(trained_method(folder)), chosen)
    if primitives and not method.takes_count:
        print(f"{method.label} chooses its own number of primitives, and cannot be told one", file=sys.stderr)
    return sample_method(method, number, primitives, seed, chosen.type)


def trained_method(folder: Path) -> str:
    if not (folder / RUN_FILE).is_file():
        raise RoofbenchError(
            f"{folder}: holds no finished run ({RUN_FILE} is missing); `roofbench train` makes one"
        )
    return str(read_record(folder / RUN_FILE).get("method"))
