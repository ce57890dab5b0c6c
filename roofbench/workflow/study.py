"""One task on one dataset at one budget: which runs its tables need, and where their files go."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from roofbench.benchmarks.published import PUBLISHED
from roofbench.benchmarks.task import TASKS, SplitOptions, Table, Task
from roofbench.data.datasets import dataset_name
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.runs import layout
from roofbench.runs.records import Pace, Split, Training
from roofbench.runs.sample import FLOOR
from roofbench.workflow.config import Config

_STUDY_KEYS = ("steps", "minutes", "train_size", "split_seed", "test_list")
_VIEW_KEYS = ("groups", "split", "folds", "seeds", "methods", "settings", "samples", "metrics", "backbone")


@dataclass(frozen=True)
class Row:
    """One run. If it has a `source`, its samples are taken from that file or run, and nothing is trained."""

    study: "Study"
    split: str
    name: str
    seed: int
    folder: Path
    source: Path | None = None
    label: str | None = None
    copy_of: "Row | None" = None
    """The row of this study that is its source."""

    @property
    def trains(self) -> bool:
        return self.source is None and self.name not in self.study.task.controls

    @property
    def is_paced(self) -> bool:
        return bool(self.study.config.minutes) and self.trains and self.name in self.study.task.papers

    @property
    def metrics(self) -> Sequence[str]:
        config = self.study.config
        tables = () if "metrics" in config.given else self.study.task.tables.values()
        own = (table.metrics for table in tables if self.split in table.splits(config))
        return next(own, ()) or config.metrics

    def overrides(self) -> dict[str, Any]:
        config, pace = self.study.config, Pace.find(self.study.folder) if self.is_paced else None
        steps = pace.steps if pace else config.steps if self.trains else None
        return ({"steps": steps} if steps else {}) | config.settings.get(self.name, {})

    def asked(self) -> dict[str, str]:
        return self.study.task.asked(self.name, self.study.config.budget, self.overrides())

    def other_schedules(self) -> list[Path]:
        """The same row in the dataset's other studies, which may hold the start of it."""
        own = self.study.folder
        found = (
            study / self.folder.relative_to(own) for study in sorted(own.parent.glob("*")) if study != own
        )
        return [folder for folder in found if (folder / layout.RUN).is_file()]


class Study:
    def __init__(self, task: Task, config: Config) -> None:
        self.task, self.config, self.budget = task, config, task.budget(config.budget)
        self.dataset = (
            config.dataset if config.dataset in task.datasets else _checked_path(config.dataset, task)
        )
        within = () if task.name == TASKS[0] else (task.name,)
        self.published = (
            PUBLISHED.joinpath(*within, config.dataset) if config.dataset in task.datasets else None
        )
        schedule = "-".join([config.budget, *self._overrides(_STUDY_KEYS)])
        self.folder = Path("results", *within, self._place(), schedule)
        # These overrides choose among the study's runs, so only their tables get a folder of their own.
        self.outputs = self.folder / "-".join(self._overrides(_VIEW_KEYS))

    @functools.cache  # noqa: B019
    def rows(self, table: str) -> list[Row]:
        declared = self.task.tables[table]
        rows = self._copied_rows if declared.samples_of else self._rows
        return [row for split in declared.splits(self.config) for row in rows(declared, split)]

    def split_options(self, split: str) -> SplitOptions:
        config = self.config
        return SplitOptions(
            seed=config.split_seed,
            folds=config.folds if split in config.fold_names else None,
            train_size=None if split in self.task.held_out_counts else config.train_size,
            test_size=self.budget.test_size,
            test_list=config.test_list,
            scale=config.scale,
            up=config.up,
        )

    def _rows(self, table: Table, split: str) -> list[Row]:
        methods = self._trained(self.config.methods or table.methods)
        return [
            *self._own(split, methods),
            *self._supplied(split),
            *self._own(split, self.task.controls),
            *self._floor(split),
        ]

    def _copied_rows(self, table: Table, split: str) -> list[Row]:
        """With methods or samples of the user's, the other rows are the published ones."""
        config, first = self.config, str(table.samples_of)
        is_added_to = bool(config.methods or config.samples)
        methods = self._trained(config.methods if is_added_to else table.methods)
        own = [*self._own(first, methods), *self._supplied(first), *self._own(first, self.task.controls)]
        rows = self._published(first, split) if is_added_to else []
        for row in own:
            moved = replace(row, split=split, folder=self.folder.joinpath(split, *row.folder.parts[-2:]))
            rows.append(moved if row.source else replace(moved, source=row.folder, copy_of=row))
        return rows + self._floor(split)

    def _trained(self, methods: Sequence[str]) -> list[str]:
        return [name for name in methods if name not in self.task.controls]

    def _own(self, split: str, methods: Sequence[str]) -> list[Row]:
        settings = self.config.settings
        folders = {
            name: f"{name}+{digest(settings[name])[:6]}" if name in settings else name for name in methods
        }
        return [
            Row(self, split, name, seed, self.folder / split / folder / f"seed{seed}")
            for name, folder in folders.items()
            for seed in range(self.config.seeds)
        ]

    def _supplied(self, split: str) -> list[Row]:
        rows = []
        for label, file in self.config.samples.items():
            if split.startswith("fold") and "{split}" not in file:
                raise RoofbenchError(f"{file}: each fold needs its own samples; put {{split}} in the path")
            if "{split}" in file or split not in self.task.held_out_counts:
                for seed in range(self.config.seeds if "{seed}" in file else 1):
                    path = Path(file.replace("{split}", split).replace("{seed}", str(seed))).expanduser()
                    folder = self.folder / split / f"file-{_slug(label, always_digest=True)}" / f"seed{seed}"
                    rows.append(Row(self, split, label, seed, folder, path, label))
        return rows

    def _floor(self, split: str) -> list[Row]:
        folder = self.folder / split
        floor = Row(self, split, FLOOR, 0, folder / FLOOR / "seed0", folder / layout.FRESH)
        return [floor] * self.task.has_floor(self.config, split)

    def _published(self, first: str, split: str) -> list[Row]:
        """The published runs that were trained on this study's very roofs."""
        config, record = self.config, self.published and Split.find(self.published / first)
        is_same_split = record and record.seed == config.split_seed and not config.test_list
        if not (self.published and record and is_same_split):
            return []
        if config.train_size not in (record.train, record.options.get("train_size")):
            return []
        rows = []
        for source in layout.run_folders(self.published):
            run, is_first = Training.read(source), layout.split_folder(source).name == first
            if is_first and run.role != "control" and run.seed < config.seeds:
                folder = self.folder / split / f"published-{run.method}" / source.name
                rows.append(
                    Row(self, split, run.method, run.seed, folder, source, f"{run.label} (published)")
                )
        return rows

    def _overrides(self, keys: tuple[str, ...]) -> list[str]:
        given = self.config.given
        return [_slug(f"{key}_{getattr(self.config, key)}") for key in keys if key in given]

    def _place(self) -> str:
        """The dataset's folder. Two files of one name must not replace each other's results."""
        if self.dataset in self.task.datasets:
            return self.dataset
        path = Path(self.dataset).expanduser().resolve()
        where = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return f"{dataset_name(self.dataset)}-{digest(str(where))[:4]}"


def _checked_path(dataset: str, task: Task) -> str:
    if not Path(dataset).expanduser().exists():
        if re.fullmatch(r"[\w-]*", dataset):
            raise unknown_name("dataset", dataset, task.datasets)
        raise RoofbenchError(f"{dataset}: no such file or folder")
    return f"./{dataset}" if dataset.startswith("-") else dataset


def _slug(text: str, always_digest: bool = False) -> str:
    """Safe as a folder's name, and different for different texts."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", text).replace("__", "_").strip("_")
    is_faithful = len(plain) <= 32 and re.fullmatch(r"[\w\-\[\]', ]*", text, re.ASCII) and not always_digest
    return plain if is_faithful else f"{plain[:24]}_{digest(text)[:6]}"
