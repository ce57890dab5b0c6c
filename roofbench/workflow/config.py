"""The workflow's `--config`, checked. Snakemake itself takes any key, and gives nested values as text."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roofbench.benchmarks.budgets import BUDGETS
from roofbench.benchmarks.floorplans import DEFAULT_GROUP
from roofbench.errors import RoofbenchError, unknown_name
from roofbench.floorplans.plan import GROUPS
from roofbench.methods import method_modules

METRICS = ("rmmd", "rmmd-exact", "fid", "precision", "novelty", "validity")
MOST_RERUNS = 100
KEYS = (
    *("dataset", "test_list", "split", "split_seed", "train_size", "folds"),
    *("budget", "steps", "seeds", "methods", "settings", "samples"),
    *("metrics", "backbone", "device", "share", "cluster", "plans", "groups"),
)


@dataclass(frozen=True)
class Config:
    dataset: str
    test_list: str | None
    split: str
    split_seed: int
    train_size: int | None
    folds: int | None
    budget: str
    steps: int | None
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
    plans: str
    groups: list[str]
    """The floorplan groups to hold out, one at a time."""
    given: dict[str, Any]


def parse_config(given: Mapping[str, Any]) -> Config:
    for key in given:
        if key not in KEYS:
            raise unknown_name("config key", str(key), KEYS)
    device = _choice("device", given.get("device", "auto"), ("auto", "cpu", "cuda"))
    cluster = _choice("value of cluster", given.get("cluster", False), ("true", "false")) == "true"
    cards = [] if device == "cpu" or cluster else _cards()
    config = Config(
        dataset=str(given.get("dataset", "procedural")),
        test_list=str(given["test_list"]) if "test_list" in given else None,
        split=_choice("split", given.get("split", "random"), ("random", "validation")),
        split_seed=_whole(given, "split_seed", 0) or 0,
        train_size=_whole(given, "train_size", 1),
        folds=_whole(given, "folds", 1, MOST_RERUNS),
        budget=_choice(
            "budget", given.get("budget", "paper" if cards or device == "cuda" else "quick"), BUDGETS
        ),
        steps=_whole(given, "steps", 1),
        seeds=_whole(given, "seeds", 1, MOST_RERUNS) or 1,
        methods=_choices("method", given["methods"], method_modules()) if "methods" in given else [],
        settings=_settings(given.get("settings", {})),
        samples=_samples(given.get("samples", {})),
        metrics=_choices("metric", ["rmmd", *listed(given.get("metrics", METRICS))], METRICS),
        backbone=str(given["backbone"]) if "backbone" in given else None,
        device=device if device != "auto" else "cuda" if cards else "cpu",
        cards=cards,
        cluster=cluster,
        share=_whole(given, "share", 1, 32) or (8 if cards else 1),
        plans=str(given.get("plans", "procedural")),
        groups=_groups(given.get("groups", DEFAULT_GROUP)),
        given=dict(given),
    )
    if config.folds and ("split" in given or config.test_list):
        raise RoofbenchError(
            "folds makes its own test sets, so it cannot be combined with split or test_list"
        )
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


def _settings(value: Any) -> dict[str, dict[str, str]]:
    if not isinstance(value, Mapping) or not all(isinstance(one, Mapping) for one in value.values()):
        raise RoofbenchError('settings must be given by method, as in "settings={roof-gan: {rate: 0.0002}}"')
    return {
        _choice("method", name, method_modules()): {str(key): str(item) for key, item in values.items()}
        for name, values in value.items()
    }


def _samples(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(label): str(path) for label, path in value.items()}
    paths = listed(value)
    labelled = {Path(path.replace("{split}", "")).stem.strip("-_.") or "samples": path for path in paths}
    if len(labelled) < len(paths):
        raise RoofbenchError(
            'two samples files have the same name; label them, as in "samples={A: a.jsonl, B: b.jsonl}"'
        )
    return labelled


def _groups(value: Any) -> list[str]:
    chosen = _choices("group", value, [*map(str.lower, GROUPS), "all"])
    return [group for group in GROUPS if group.lower() in chosen or "all" in chosen]


def _cards() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    present = [str(index) for index in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]
    visible = listed(os.environ.get("CUDA_VISIBLE_DEVICES", present))
    return [card for card in visible if not card.startswith("-")] if present else []
