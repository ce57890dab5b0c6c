"""The workflow's `--config`, checked. Snakemake itself takes any key, and gives nested values as text."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import TASKS, Task, task_named
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.metrics import metrics_of

MOST_RERUNS = 100
COMMON_KEYS = ("budget", "steps", "seeds", "metrics", "backbone", "device", "share", "cluster")
AXES = ("x", "y", "z", "-x", "-y", "-z")


@dataclass(frozen=True)
class Config:
    """For one task. docs/workflow.md explains each key."""

    dataset: str
    test_list: str | None
    scale: float | None
    up: str | None
    split: str
    split_seed: int
    train_size: int | None
    folds: int | None
    groups: list[str]
    budget: str
    steps: int | None
    minutes: float | None
    seeds: int
    methods: list[str]
    settings: dict[str, dict[str, str]]
    samples: dict[str, str]
    """A row's label, and its file."""
    metrics: list[str]
    backbone: str | None
    device: str
    cards: list[str]
    """The GPUs of this machine that jobs are dealt to."""
    cluster: bool
    share: int
    given: dict[str, Any]

    @property
    def fold_names(self) -> list[str]:
        return [f"fold{fold + 1}" for fold in range(self.folds or 0)]


def parse_config(given: Mapping[str, Any], task: Task, others: Iterable[Task] = ()) -> Config:
    """The task obeys its own keys, but for those that the `others` have taken."""
    tasks = list(map(task_named, TASKS))
    keys = dict.fromkeys([*(key for one in tasks for key in one.config_keys), *COMMON_KEYS])
    for key in given:
        if key not in keys:
            raise unknown_name("config key", str(key), keys)
    own = set(task.config_keys).difference(*(other.config_keys for other in others))
    given = {key: value for key, value in given.items() if key in own or key in COMMON_KEYS}
    device = _choice("device", given.get("device", "auto"), ("auto", "cpu", "cuda"))
    cluster = _choice("value of cluster", given.get("cluster", False), ("true", "false")) == "true"
    cards = [] if device == "cpu" or cluster else _cards()
    every_metric = dict.fromkeys(name for one in tasks for name in metrics_of(one.name))
    metrics = (
        _choices("metric", given["metrics"], every_metric) if "metrics" in given else task.default_metrics
    )
    config = Config(
        dataset=str(given.get(task.config_keys[0], task.datasets[0])),
        test_list=str(given["test_list"]) if "test_list" in given else None,
        scale=_positive(given, "scale"),
        up=_choice("up axis", given["up"], AXES) if "up" in given else None,
        split=_choice("split", given.get("split", "random"), ("random", "validation")),
        split_seed=_whole(given, "split_seed", 0) or 0,
        train_size=_whole(given, "train_size", 1),
        folds=_whole(given, "folds", 1, MOST_RERUNS),
        groups=[group.upper() for group in listed(given.get("groups", []))],
        budget=_choice(
            "budget", given.get("budget", "paper" if cards or device == "cuda" else "quick"), task.budgets
        ),
        steps=_whole(given, "steps", 1),
        minutes=_positive(given, "minutes"),
        seeds=_whole(given, "seeds", 1, MOST_RERUNS) or 1,
        methods=_choices("method", given["methods"], task.methods()) if "methods" in given else [],
        settings=_settings(given.get("settings", {}), task),
        samples=_samples(given.get("samples", {})),
        metrics=[name for name in metrics_of(task.name) if name in (*task.required_metrics, *metrics)],
        backbone=str(given["backbone"]) if "backbone" in given else None,
        device=device if device != "auto" else "cuda" if cards else "cpu",
        cards=cards,
        cluster=cluster,
        share=_whole(given, "share", 1, 32) or (8 if cards else 1),
        given=given,
    )
    if config.folds and ("split" in given or config.test_list):
        raise RoofbenchError(
            "folds makes its own test sets, so it cannot be combined with split or test_list"
        )
    if config.minutes and config.steps:
        raise RoofbenchError("minutes chooses the number of steps, so it cannot be combined with steps")
    return config


def listed(value: Any) -> list[str]:
    """From `a,b` or `[a, b]`."""
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    return [str(item).strip() for item in items if str(item).strip()]


def _choice(kind: str, value: Any, known: Iterable[str]) -> str:
    if (name := str(value).strip().lower()) not in known:
        raise unknown_name(kind, name, known)
    return name


def _choices(kind: str, value: Any, known: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_choice(kind, item, known) for item in listed(value) or [""]))


def _whole(given: Mapping[str, Any], key: str, least: int, most: int = 10**9) -> int | None:
    if key not in given:
        return None
    text = str(given[key]).removesuffix(".0")
    if not (text.isdecimal() and least <= int(text) <= most):
        raise RoofbenchError(f"{key} must be a whole number from {least} to {most:,}, not {given[key]!r}")
    return int(text)


def _positive(given: Mapping[str, Any], key: str) -> float | None:
    if key not in given:
        return None
    if type(given[key]) not in (int, float) or not 0 < given[key] < math.inf:
        raise RoofbenchError(f"{key} must be a number above 0, not {given[key]!r}")
    return given[key]


def _settings(value: Any, task: Task) -> dict[str, dict[str, str]]:
    if not isinstance(value, Mapping) or not all(isinstance(one, Mapping) for one in value.values()):
        raise RoofbenchError('settings must be given by method, as in "settings={roof-gan: {rate: 0.0002}}"')
    return {
        _choice("method", name, task.methods()): {str(key): str(item) for key, item in values.items()}
        for name, values in value.items()
    }


def _samples(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(label): str(path) for label, path in value.items()}
    paths = listed(value)
    labelled = {
        Path(path.replace("{split}", "").replace("{seed}", "")).stem.strip("-_.") or "samples": path
        for path in paths
    }
    if len(labelled) < len(paths):
        raise RoofbenchError(
            'two samples files have the same name; label them, as in "samples={A: a.jsonl, B: b.jsonl}"'
        )
    return labelled


def _cards() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    present = [str(index) for index in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]
    visible = listed(os.environ.get("CUDA_VISIBLE_DEVICES", present))
    return [card for card in visible if not card.startswith("-")] if present else []
