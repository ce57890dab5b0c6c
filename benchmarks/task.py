"""What a task declares. One pipeline serves them all: split, train, sample, score, and then the outputs."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roofbench.benchmarks.budgets import Budget
from roofbench.errors import RoofbenchError, at, unknown_name

if TYPE_CHECKING:
    from roofbench.data.datasets import Dataset
    from roofbench.data.splits import Split
    from roofbench.methods.shared.base import Model

TASKS = ("roofs", "floorplans", "footprints")
"""Each is a module beside this one, which sets `TASK` and imports no torch."""

EVERYTHING = "all"

Items = Sequence[Any]


@dataclass(frozen=True)
class SplitOptions:
    seed: int = 0
    folds: int | None = None
    train_size: int | None = None
    test_size: int | None = None
    test_list: str | None = None
    scale: float | None = None
    up: str | None = None


@dataclass(frozen=True)
class Table:
    """The runs that are compared with each other."""

    splits: Callable[[Any], Sequence[str]]
    """From the workflow's `Config`."""
    methods: tuple[str, ...]
    samples_of: str | None = None
    """A split whose runs this table scores again, on its own splits."""
    snapshots: bool = False
    """Whether its runs also draw samples while they train."""
    metrics: tuple[str, ...] = ()
    """What it is scored by when the user names no metrics, in place of the task's."""


@dataclass(frozen=True)
class Output:
    """A file that `roofbench KIND NAME` makes from the runs of some tables."""

    kind: str
    name: str
    tables: tuple[str, ...]
    beside_published: bool = False


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    noun: str
    """What its items are called."""

    read: Callable[[Path], Items]
    read_samples: Callable[[Path], Items]
    read_supplied: Callable[[Path, float | None, str | None], Items] | None = None
    """A user's samples, given the scale and the up axis of any meshes."""
    write: Callable[[Path, Items], None]
    digest: Callable[[Items], str]

    datasets: Sequence[str]
    """The named ones; the first is the default. Any other is a path."""
    load: Callable[[str, SplitOptions], "Dataset"]
    split: Callable[["Dataset", str, SplitOptions], "Split"]
    splitting_code: tuple[str, ...]
    """The modules that decide a split."""
    held_out_counts: Mapping[str, int] = field(default_factory=dict)
    has_floor: Callable[[Any, str], bool] = lambda config, split: False

    methods: Callable[[], Mapping[str, str]]
    """Each method's name, and the module that holds its class as `METHOD`."""
    controls: tuple[str, ...]
    papers: tuple[str, ...] = ()
    """The paper's methods. They train first, and `minutes` gives them one number of steps."""
    examples: Callable[[type["Model"], Items, Path | None], tuple[Items, Mapping[int, int]]]
    """(method, training items, any file of their fits) to what it trains on, and how many have each size."""
    conditioned: bool
    """Whether samples are drawn for each test item. If not, they may be told a number of primitives."""
    draw: Callable[[Any, int, Any, int, str], tuple[Items, int]]
    """(model, number, the test items or the count, seed, device) to the samples and the attempts made."""
    drawing_code: tuple[str, ...] = ()
    """The modules, besides a method's own, that decide its samples."""
    count_shares: Callable[[Items], dict[str, float]] = lambda samples: {}

    required_metrics: tuple[str, ...]
    """Scored whatever is asked for. The first is the headline."""
    default_metrics: tuple[str, ...]
    budgets: Mapping[str, Budget]
    tables: Mapping[str, Table]
    targets: Mapping[str, tuple[Output, ...]]
    config_keys: tuple[str, ...]
    """Those that it obeys besides the common ones. The first names its dataset."""

    def read_side(self, side: str, path: Path) -> Items:
        """`side` is reference, samples or train."""
        return (self.read_samples if side == "samples" else self.read)(path)

    def budget(self, name: str) -> Budget:
        if name not in self.budgets:
            raise unknown_name("budget", name, self.budgets)
        return self.budgets[name]

    def module_of(self, method: str) -> str:
        if method not in self.methods():
            raise unknown_name("method", method, sorted(self.methods()))
        return self.methods()[method]

    def model_type(self, method: str) -> type["Model"]:
        module = importlib.import_module(self.module_of(method))
        if not hasattr(module, "METHOD"):
            raise RoofbenchError(f"{module.__file__}: a method's module must set METHOD to its class")
        return module.METHOD

    def asked(self, method: str, budget: str, overrides: Mapping[str, Any]) -> dict[str, str]:
        """The settings that a budget and a user give a method. `most_steps` lowers its own `steps`."""
        chosen = self.budget(budget)
        given = {"most_steps": chosen.steps, **chosen.settings.get(method, {}), **overrides}
        if "steps" in given or method in self.controls:
            del given["most_steps"]
        return {key: str(value) for key, value in given.items()}

    def settings(self, method: str, budget: str, overrides: Mapping[str, Any]) -> Any:
        settings_type, asked = self.model_type(method).settings_type, self.asked(method, budget, overrides)
        full = settings_type().steps
        with at(method):
            return settings_type.of({"steps": min(int(asked.pop("most_steps", full)), full), **asked})


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise unknown_name("task", name, TASKS)
    return importlib.import_module(f"{__package__}.{name}").TASK


def target_names() -> list[str]:
    return [*(name for task in TASKS for name in task_named(task).targets), EVERYTHING]
