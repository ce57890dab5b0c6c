"""One dataset at one budget: which runs its tables need, where their files go, and what each depends on."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roofbench.benchmarks.budgets import BUDGETS
from roofbench.benchmarks.tables import CONTROLS, FLOOR, TABLE1_METHODS, TABLE2_METHODS
from roofbench.data.datasets import NAMED, dataset_name
from roofbench.data.splits import HELD_OUT_COUNTS
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.files import digest
from roofbench.methods import method_module
from roofbench.provenance import source_digest
from roofbench.workflow.config import Config

_STUDY_KEYS = ("steps", "train_size", "split_seed", "test_list")
_VIEW_KEYS = ("split", "folds", "seeds", "methods", "settings", "samples", "metrics", "backbone")


@dataclass(frozen=True)
class Row:
    """One run. If it has a `file`, its samples are given and nothing is trained."""

    split: str
    name: str
    seed: int
    folder: str
    file: str | None = None

    @property
    def trains(self) -> bool:
        return self.file is None and self.name not in CONTROLS


class Study:
    sampling_module = "roofbench.methods.shared.sampling"
    scoring_module = "roofbench.metrics.scores"

    def __init__(self, config: Config) -> None:
        self.config, self.budget = config, BUDGETS[config.budget]
        self.source_files = self._source_files()
        place = place_of(config.dataset)
        self.folder = f"results/{place}/{'-'.join([config.budget, *self._overrides(_STUDY_KEYS)])}"
        # These overrides choose among the study's runs, so only their tables get a folder of their own.
        self.outputs = "/".join(filter(None, [self.folder, "-".join(self._overrides(_VIEW_KEYS))]))

        first = [f"fold{fold + 1}" for fold in range(config.folds or 0)] or [config.split]
        self.tables = {
            "table1": self._rows(first, config.methods or TABLE1_METHODS),
            "table2": self._rows(list(HELD_OUT_COUNTS), config.methods or TABLE2_METHODS),
        }
        self.rows = {row.folder: row for rows in self.tables.values() for row in rows}

    def rows_of(self, *tables: str) -> list[Row]:
        return [row for table in tables for row in self.tables[table]]

    def needs(self, *tables: str) -> list[str]:
        """Every file that a summary may read: Snakemake does not remake a lost one that is only upstream."""
        files = []
        for row in self.rows_of(*tables):
            files += [f"{row.folder}/{name}" for name in ("scores.json", "samples.json", "samples.jsonl")]
            files += [f"{self.folder}/{row.split}/split.json", *self.to_score_against(row)]
            files += [] if row.file else [self.stamp(row)]
        return list(dict.fromkeys(files))

    def training_file(self, split: str) -> str:
        return f"{self.folder}/{split}/train.jsonl"

    def test_file(self, split: str) -> str:
        return f"{self.folder}/{split}/test.jsonl"

    def to_sample(self, row: Row) -> list[str]:
        return [row.file or self.stamp(row)]

    def to_score_against(self, row: Row) -> list[str]:
        return [self.training_file(row.split), self.test_file(row.split)]

    def overrides(self, row: Row) -> dict[str, Any]:
        steps = {"steps": self.config.steps} if self.config.steps and row.trains else {}
        return steps | self.config.settings.get(row.name, {})

    def settings(self, row: Row) -> dict[str, Any]:
        """All that differs from the method's own defaults; `steps` may be more than its full schedule."""
        return {"steps": self.budget.steps, **self.budget.settings.get(row.name, {}), **self.overrides(row)}

    def method_module(self, row: Row) -> str:
        return method_module(row.name)

    def stamp(self, row: Row) -> str:
        """Training's declared output. Its name changes with the code and settings, and the run itself is
        undeclared, since Snakemake deletes the outputs of a job that it reruns or that fails."""
        code = source_digest(self.method_module(row), "roofbench.methods.shared.run")
        return f"{row.folder}/.trained-{digest(code, self.settings(row))}"

    @functools.cached_property
    def dataset_digest(self) -> str:
        return digest(source_digest("roofbench.data.splits"), *map(Path, self.source_files))

    def _source_files(self) -> list[str]:
        config = self.config
        paths = [Path(config.test_list).expanduser()] if config.test_list else []
        if config.dataset not in NAMED:
            paths.append(Path(config.dataset).expanduser())
            if not paths[-1].exists() and re.fullmatch(r"\w*", config.dataset):
                raise unknown_name("dataset", config.dataset, NAMED)
        for path in paths:
            if not path.exists():
                raise RoofbenchError(f"{path}: no such file or folder")
        files = (sorted(path.rglob("*.[tT][xX][tT]")) if path.is_dir() else [path] for path in paths)
        return [str(file) for found in files for file in found]

    def _rows(self, splits: list[str], methods: tuple[str, ...] | list[str]) -> list[Row]:
        config, rows = self.config, []
        for split in splits:
            place = f"{self.folder}/{split}"
            trained = [name for name in methods if name not in CONTROLS]
            for name in trained:
                variant = f"{name}+{digest(config.settings[name])[:6]}" if name in config.settings else name
                rows += [
                    Row(split, name, seed, f"{place}/{variant}/seed{seed}") for seed in range(config.seeds)
                ]
            for label, file in config.samples.items():
                if "{split}" in file or split == config.split:
                    folder = f"{place}/file-{_slug(label, always_digest=True)}/seed0"
                    rows.append(
                        Row(split, label, 0, folder, str(Path(file.replace("{split}", split)).expanduser()))
                    )
                elif split not in HELD_OUT_COUNTS:
                    raise RoofbenchError(
                        f"{file}: each fold needs its own samples; put {{split}} in the path"
                    )
            for name in CONTROLS:
                rows += [Row(split, name, seed, f"{place}/{name}/seed{seed}") for seed in range(config.seeds)]
            if config.dataset == "procedural" or (config.train_size and split not in HELD_OUT_COUNTS):
                rows.append(Row(split, FLOOR, 0, f"{place}/{FLOOR}/seed0", f"{place}/fresh.jsonl"))
        return rows

    def _overrides(self, keys: tuple[str, ...]) -> list[str]:
        return [_slug(f"{key}_{getattr(self.config, key)}") for key in keys if key in self.config.given]


def place_of(dataset: str) -> str:
    """The dataset's folder. Two files of one name must not replace each other's results."""
    if dataset in NAMED:
        return dataset
    path = Path(dataset).expanduser().resolve()
    where = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{dataset_name(dataset)}-{digest(str(where))[:4]}"


def _slug(text: str, always_digest: bool = False) -> str:
    """Safe as a folder's name, and different for different texts."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", text).replace("__", "_").strip("_")
    is_faithful = len(plain) <= 32 and re.fullmatch(r"[\w\-\[\]', ]*", text, re.ASCII) and not always_digest
    return plain if is_faithful else f"{plain[:24]}_{digest(text)[:6]}"
