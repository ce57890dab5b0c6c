"""Each job's shell command: one call of roofbench, with every word quoted."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from roofbench.benchmarks.published import PUBLISHED
from roofbench.benchmarks.tables import FLOOR
from roofbench.data.splits import HELD_OUT_COUNTS
from roofbench.workflow.study import Row, Study


def words(*arguments: Any, **options: Any) -> list[str]:
    """`fid_samples=200` becomes `--fid-samples=200`; options that are None are left out."""
    named = [f"--{key.replace('_', '-')}={value}" for key, value in options.items() if value is not None]
    return [*map(str, arguments), *named]


def roofbench(*arguments: Any, **options: Any) -> str:
    return shlex.join([sys.executable, "-m", "roofbench", *words(*arguments, **options)])


class Commands:
    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config

    def split(self, split: str) -> str:
        config = self.config
        dataset = f"./{config.dataset}" if config.dataset.startswith("-") else config.dataset
        return roofbench(
            "split",
            dataset,
            split=split,
            seed=config.split_seed,
            folds=config.folds if split.startswith("fold") else None,
            train_size=None if split in HELD_OUT_COUNTS else config.train_size,
            test_list=config.test_list,
            out=f"{self.study.folder}/{split}",
        )

    def train(self, rows: Sequence[Row]) -> str:
        """A stamp of other settings must go before the run that it vouches for is replaced."""
        unstamp = " ".join(f"{shlex.quote(row.folder)}/.trained-*" for row in rows)
        return f"rm -f {unstamp}; {self.on_card(rows[0])}{self.training_command(rows)}"

    def training_command(self, rows: Sequence[Row]) -> str:
        trainings = [self._training(row) for row in rows]
        if len(rows) == 1:
            return roofbench("train", *trainings[0])
        return roofbench("share", *map(shlex.join, trainings), at_once=self.config.share)

    def sample(self, row: Row) -> str:
        number, folder = self.study.budget.samples, row.folder
        if row.file:
            label = None if row.file.startswith(self.study.folder) and row.name == FLOOR else row.name
            flags = [] if label else ["--floor"]
            return roofbench(
                "adopt",
                *flags,
                label=label,
                samples=row.file,
                number=number,
                budget=self.config.budget,
                out=folder,
            )
        return roofbench(
            "sample",
            folder,
            "-n",
            number,
            seed=row.seed,
            primitives=HELD_OUT_COUNTS.get(row.split),
            device=self._device(row),
            record=f"{folder}/samples.json",
            out=f"{folder}/samples.jsonl",
        )

    def score(self, row: Row) -> str:
        study = self.study
        command = roofbench(
            "score",
            study.test_file(row.split),
            f"{row.folder}/samples.jsonl",
            metrics=",".join(self.config.metrics),
            train=study.training_file(row.split),
            fid_samples=study.budget.fid_samples,
            fid_references=study.budget.fid_references,
            backbone=self.config.backbone,
            out=f"{row.folder}/scores.json",
        )
        return f"{command} > /dev/null"

    def summary(
        self, command: Sequence[str], tables: Sequence[str], out: str, published: bool = False
    ) -> str:
        """A table, figure or report over the runs of `tables`."""
        beside = (
            PUBLISHED / self.config.dataset if published and self.config.dataset == "procedural" else None
        )
        folders = [row.folder for row in self.study.rows_of(*tables)]
        return roofbench(*command, *folders, out=f"{self.study.outputs}/{out}", published=beside)

    def on_card(self, row: Row) -> str:
        """What to put before a command so that it runs on the row's GPU."""
        if self.config.device == "cpu":
            return "CUDA_VISIBLE_DEVICES= "
        return f"CUDA_VISIBLE_DEVICES={shlex.quote(card)} " if (card := self.card(row)) else ""

    def card(self, row: Row) -> str:
        cards, trained = self.config.cards, [one for one in self.study.rows.values() if one.trains]
        return cards[(trained.index(row) if row.trains else 0) % len(cards)] if cards else ""

    def shared_trainings(self) -> Mapping[str, list[Row]]:
        """The runs still to train, grouped by table and card. Empty if runs do not share a card."""
        groups: dict[str, list[Row]] = {}
        for table, rows in self.study.tables.items():
            for row in rows:
                if self.config.share > 1 and row.trains and not Path(self.study.stamp(row)).exists():
                    place = self.config.cards.index(self.card(row)) if self.config.cards else 0
                    groups.setdefault(f"train_{table}_on_card{place}", []).append(row)
        return groups

    def _device(self, row: Row) -> str:
        return self.config.device if row.trains else "cpu"

    def _training(self, row: Row) -> list[str]:
        settings = [f"--set={key}={value}" for key, value in self.study.overrides(row).items()]
        return words(
            row.name,
            "--replace",
            *settings,
            dataset=self.study.training_file(row.split),
            budget=self.config.budget,
            seed=row.seed,
            device=self._device(row),
            out=row.folder,
        )
