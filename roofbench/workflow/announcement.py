"""What a run of the workflow says before it starts: the work, and roughly how long it takes."""

from collections.abc import Iterable
from typing import Any

from roofbench.benchmarks.budgets import CONVOLUTIONAL_GANS
from roofbench.workflow.study import Row, Study

# Rough costs, from docs/performance.md. They serve this estimate only.
_CORE_SECONDS_A_STEP = {"smoke": 0.15, "quick": 0.16, "cpu": 0.13, "paper": 2.0}
_GPU_SECONDS_A_STEP = 0.0025
_CORE_SECONDS_AN_IMAGE = 0.1
_CORE_SECONDS_A_ROW = 15


def announcement(study: Study, jobs: Iterable[Any], cores: int) -> str:
    """`jobs` are Snakemake's, those that need to run."""
    outputs = {str(path) for job in jobs for path in job.output}
    trained = [row for row in study.rows.values() if row.trains and study.stamp(row) in outputs]
    scored = [row for row in study.rows.values() if f"{row.folder}/scores.json" in outputs]
    config, budget = study.config, study.budget
    if not scored:
        return ""
    on_gpu = config.device == "cuda"
    images = len(scored) * budget.fid_samples + len({row.split for row in scored}) * 8 * (
        budget.fid_references or 64
    )
    core_seconds: float = len(scored) * _CORE_SECONDS_A_ROW
    core_seconds += images * _CORE_SECONDS_AN_IMAGE * ("fid" in config.metrics and not on_gpu)
    steps = sum(_roof_gan_steps(study, row) for row in trained)
    if on_gpu:
        seconds = steps * _GPU_SECONDS_A_STEP / max(1, len(config.cards)) + core_seconds / cores
    else:
        seconds = (steps * _CORE_SECONDS_A_STEP[config.budget] + core_seconds) / cores
    names = ", ".join(dict.fromkeys(row.name for row in trained))
    where = f"{max(1, len(config.cards))} GPU(s)" if on_gpu else f"{cores} core(s), no GPU"
    return (
        f"roofbench: dataset {config.dataset}, budget {config.budget}, on {where}.\n"
        f"  Train {len(trained)} run(s){': ' if names else ''}{names}.\n"
        f"  Score {len(scored)} row(s) of {budget.samples:,} samples by {', '.join(config.metrics)}.\n"
        f"  This takes roughly {_duration(seconds)}. Results go to {study.outputs}/.\n"
    )


def _roof_gan_steps(study: Study, row: Row) -> float:
    """A run's cost, in steps of Roof-GAN."""
    steps = str(study.settings(row)["steps"])
    return (int(steps) if steps.isdecimal() else 0) * (1 if row.name in CONVOLUTIONAL_GANS else 0.1)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(2, round(seconds / 60))} minutes"
