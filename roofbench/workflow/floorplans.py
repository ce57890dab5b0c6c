"""The floorplan study: its runs, where their files go, and their commands."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from roofbench.benchmarks.floorplans import METHODS, plan_budget
from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.provenance import source_digest
from roofbench.workflow.commands import Commands, roofbench
from roofbench.workflow.config import Config
from roofbench.workflow.study import Row, Study, place_of


class PlanStudy(Study):
    """Laid out as a roof study is, with one split for each held-out group."""

    sampling_module = "roofbench.floorplans.training"
    scoring_module = "roofbench.floorplans.scores"

    def __init__(self, config: Config) -> None:
        self.config, self.plan_budget = config, plan_budget(config.budget)
        self.source_files = [] if config.plans == "procedural" else [str(Path(config.plans).expanduser())]
        for path in self.source_files:
            if not Path(path).is_file():
                raise RoofbenchError(f"{path}: no such file; plans is `procedural` or the path of a file")
        schedule = "-".join([config.budget, *self._overrides(("steps",))])
        self.folder = f"results/floorplans/{place_of(config.plans)}/{schedule}"
        view = "-".join(self._overrides(("groups", "seeds", "metrics", "backbone")))
        self.outputs = "/".join(filter(None, [self.folder, view]))
        rows = [
            Row(f"group{group}", name, seed, f"{self.folder}/group{group}/{name}/seed{seed}")
            for group in config.groups
            for name in METHODS
            for seed in range(config.seeds)
        ]
        self.tables, self.rows = {"floorplans": rows}, {row.folder: row for row in rows}

    def to_sample(self, row: Row) -> list[str]:
        return [self.stamp(row), self.test_file(row.split)]

    def to_score_against(self, row: Row) -> list[str]:
        return [self.test_file(row.split)]

    def overrides(self, row: Row) -> dict[str, Any]:
        return {"steps": self.config.steps} if self.config.steps and row.trains else {}

    def settings(self, row: Row) -> dict[str, Any]:
        return {**self.plan_budget.settings, **self.overrides(row)} if row.trains else {}

    def method_module(self, row: Row) -> str:
        return f"roofbench.methods.floorplans.{row.name.replace('-', '_')}"

    @functools.cached_property
    def dataset_digest(self) -> str:
        return digest(source_digest("roofbench.data.floorplans.datasets"), *map(Path, self.source_files))


class PlanCommands(Commands):
    study: PlanStudy

    def split(self, split: str) -> str:
        return roofbench(
            "floorplans",
            "split",
            plans=self.config.plans,
            group=split.removeprefix("group"),
            test_plans=self.study.plan_budget.test_plans,
            out=f"{self.study.folder}/{split}",
        )

    def training_command(self, rows: Sequence[Row]) -> str:
        (row,) = rows
        return roofbench(
            *("floorplans", "train", row.name, "--replace"),
            plans=self.study.training_file(row.split),
            budget=self.config.budget,
            steps=self.study.overrides(row).get("steps"),
            seed=row.seed,
            device=self._device(row),
            out=row.folder,
        )

    def sample(self, row: Row) -> str:
        return roofbench(
            *("floorplans", "sample", row.folder, self.study.test_file(row.split)),
            seed=row.seed,
            device=self._device(row),
            record=f"{row.folder}/samples.json",
            out=f"{row.folder}/samples.jsonl",
        )

    def score(self, row: Row) -> str:
        command = roofbench(
            *("floorplans", "score", self.study.test_file(row.split), f"{row.folder}/samples.jsonl"),
            metrics="compatibility,fid" if "fid" in self.config.metrics else "compatibility",
            fid_plans=self.study.plan_budget.fid_plans,
            backbone=self.config.backbone,
            out=f"{row.folder}/scores.json",
        )
        return f"{command} > /dev/null"
