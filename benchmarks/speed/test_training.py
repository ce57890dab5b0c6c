"""A training step of every method at the paper's size, beside a textbook loop. On a GPU if there is one."""

from collections import Counter

import pytest
import torch

from roofbench.benchmarks.baselines.textbook_autoencoder import TextbookAutoencoder
from roofbench.benchmarks.baselines.textbook_descent import TextbookDescent
from roofbench.benchmarks.baselines.textbook_wgan import TextbookStep
from roofbench.benchmarks.roofs import TASK
from roofbench.methods.shared.device import Random, choose_device, choose_dtype, hardware
from roofbench.methods.shared.wgan import WganStep
from roofbench.runs.repeater import Repeater

DEVICE = choose_device("auto")
ON_GPU = DEVICE.type == "cuda"
GANS = ["roof-gan", "roof-gan-no-diff", "roof-gan-no-relations", "house-gan"]
STAGES = [(name, 0) for name in [*GANS, "pq-net", "pq-net-relation", "roof-flow"]] + [("pq-net", 1)]


def step_of(name, stage, roofs, dtype, **settings):
    model_type = TASK.model_type(name)
    model = model_type(model_type.settings_type.of(settings), Counter(len(roof.primitives) for roof in roofs))
    random = Random(0, DEVICE, dtype)
    stages = model.to(DEVICE).stages(roofs, random)
    step = [next(stages) for _ in range(stage + 1)][-1]
    step.model, step.roofs = model, roofs  # for a baseline that builds its own batches
    return step, random


def tuned(step, random):
    if not ON_GPU:
        return step
    repeater, stream = Repeater(step, random), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        repeater.capture()
    assert repeater.graphed

    def run():
        with torch.cuda.stream(stream):
            repeater.run()

    return run


def textbook(step, random):
    if step.name == "autoencoder":
        return TextbookAutoencoder(step.model, step.roofs)
    return TextbookStep(step) if isinstance(step, WganStep) else TextbookDescent(step)


def time_steps(benchmark, steps, slow=True):
    """Each round is `steps_per_round` calls of every step."""
    repeats = 1 if slow and not ON_GPU else 10

    def run():
        for _ in range(repeats):
            for step in steps:
                step()
        if ON_GPU:
            torch.cuda.synchronize()

    benchmark.extra_info |= {"hardware": hardware(DEVICE), "steps_per_round": repeats}
    benchmark.pedantic(run, rounds=3, warmup_rounds=1)


def dtype_for(loop):
    return choose_dtype("auto" if loop is tuned else "fp32", DEVICE)


@pytest.mark.parametrize("loop", [tuned, textbook])
@pytest.mark.parametrize(("name", "stage"), STAGES)
def test_step(benchmark, peak_memory, roofs, source, name, stage, loop):
    step, random = step_of(name, stage, roofs, dtype_for(loop))
    benchmark.group = f"step: {name}, {step.name}, {source}"
    time_steps(benchmark, [loop(step, random)], slow=name in GANS)


@pytest.mark.parametrize("loop", [tuned, textbook])
def test_step_at_ten_times_the_batch(benchmark, peak_memory, roofs, source, loop):
    benchmark.group = f"step: roof-gan, batch 160, {source}"
    time_steps(benchmark, [loop(*step_of("roof-gan", 0, roofs, dtype_for(loop), batch=160))])


@pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
def test_four_gans_sharing_the_card(benchmark, roofs, source):
    """Compare with the sum of their steps alone."""
    benchmark.group = f"step: four GANs at once, {source}"
    time_steps(benchmark, [tuned(*step_of(name, 0, roofs, dtype_for(tuned))) for name in GANS])
