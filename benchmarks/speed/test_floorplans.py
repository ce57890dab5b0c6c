"""House-GAN's step on floorplans, beside a textbook loop with and without the reproduction's changes.

`preallocated` is its change to the collation, and `one-pass` drops the second generator pass.
"""

import random as python_random

import pytest

from roofbench.benchmarks.baselines.textbook_floorplans import textbook_batch
from roofbench.benchmarks.baselines.textbook_wgan import TextbookStep
from roofbench.benchmarks.floorplans import TASK
from roofbench.benchmarks.speed.test_training import DEVICE, time_steps, tuned
from roofbench.data.floorplans.procedural import procedural_plans
from roofbench.methods.shared.device import Random, choose_dtype
from roofbench.runs.train import Trainer


@pytest.fixture(scope="module")
def plans():
    return [plan for plan in procedural_plans() if plan.group != "D"]


def step_of(plans, budget, precision):
    run, random = (
        Trainer(TASK, "house-gan", plans, "unused", budget),
        Random(0, DEVICE, choose_dtype(precision, DEVICE)),
    )
    return next(run.model_type(run.chosen, run.counts).to(DEVICE).stages(plans, random)), random


def collation(plans, step, random, preallocate):
    """Plans with as many rooms in all as the tuned step's, so that every loop has the same work."""
    chooser, rooms = python_random.Random(0), step.batches().context
    by_size = {len(plan.types): plan for plan in plans}
    chosen = [by_size[size] for size in rooms.members.sum(dim=1).tolist()]
    return lambda: textbook_batch(chosen, chooser, random, preallocate)


@pytest.mark.parametrize("loop", ["tuned", "textbook", "preallocated", "one-pass", "preallocated+one-pass"])
@pytest.mark.parametrize("budget", ["paper", "quick"])
def test_step(benchmark, peak_memory, plans, budget, loop):
    benchmark.group = f"step: floorplans, budget {budget}"
    step, random = step_of(plans, budget, "auto" if loop == "tuned" else "fp32")
    if loop == "tuned":
        run = tuned(step, random)
    else:
        batches = collation(plans, step, random, "preallocated" in loop)
        run = TextbookStep(step, 1 if "one-pass" in loop else 2, batches)
    time_steps(benchmark, [run], slow=budget == "paper")


@pytest.mark.parametrize("way", ["tuned", "tuned, 10x the plans", "appended", "preallocated"])
def test_batch_alone(benchmark, plans, way):
    benchmark.group = "batch: floorplans"
    step, random = step_of(plans * (10 if "10x" in way else 1), "paper", "fp32")
    draw = step.batches if "tuned" in way else collation(plans, step, random, way == "preallocated")
    time_steps(benchmark, [draw], slow=False)
