"""How many steps fit a time, from a short trial of the very runs that are to be trained."""

import time
from collections.abc import Callable, Sequence

import torch

from roofbench.errors import RoofbenchError
from roofbench.methods.shared.device import choose_device
from roofbench.runs.repeater import Repeater
from roofbench.runs.train import Trainer

_TRIAL_SECONDS, _TRIAL_SAMPLES = 1.0, 32
_SECONDS_TO_START = 12
"""For a run: the processes that train and sample it, and preparing its data."""
_MARGIN = 0.92

Job = tuple[float, float]
"""Seconds whatever the steps, and seconds for each step."""


def steps_that_fit(runs: Sequence[Trainer], minutes: float, lanes: int, at_once: int) -> int:
    """For the paper's methods, at most as many as they are set to. Other methods keep their own.

    `lanes` jobs run side by side. On a GPU, a job is up to `at_once` runs.
    """
    started = time.monotonic()
    papers, others = (
        [run for run in runs if (run.method in run.task.papers) == kind] for kind in (True, False)
    )
    on_gpu = choose_device(runs[0].device).type == "cuda"
    size = min(at_once, -(-len(papers) // lanes)) if on_gpu else 1
    stepping, sampling = _by_method(_seconds_a_step), _by_method(_seconds_to_sample)

    def job(group: Sequence[Trainer]) -> Job:
        draws = (sampling([run]) * (1 if on_gpu else 1 + run.snapshots) for run in group)
        return _SECONDS_TO_START * len(group) + sum(draws), stepping(group)

    jobs = [job(papers[start : start + size]) for start in range(0, len(papers), size)]
    jobs += [(fixed + each * run.chosen.steps, 0.0) for run in others for fixed, each in [job([run])]]
    left = (60 * minutes - (time.monotonic() - started)) * _MARGIN
    if not (steps := most_steps(jobs, lanes, left, min(run.chosen.steps for run in papers))):
        needed = (_makespan(jobs, lanes, 1) / _MARGIN + time.monotonic() - started) / 60
        raise RoofbenchError(
            f"minutes={minutes:g} leaves no time to train: starting, sampling and the methods that keep "
            f"their own schedule take {needed:.1f}. Give more minutes, or fewer methods"
        )
    return steps


def most_steps(jobs: Sequence[Job], lanes: int, seconds: float, limit: int) -> int:
    """The limit or a number of two significant digits; 0 if none fits."""
    rounded = (digits * 10**power for power in range(len(str(limit))) for digits in range(1, 100))
    fitting = (one for one in (limit, *rounded) if one <= limit and _makespan(jobs, lanes, one) <= seconds)
    return max(fitting, default=0)


def _makespan(jobs: Sequence[Job], lanes: int, steps: int) -> float:
    """The longest that they can take, in whatever order they start (Graham, 1966)."""
    times = [fixed + each * steps for fixed, each in jobs]
    return max(times) + (sum(times) - max(times)) / lanes * (len(times) > lanes)


def _by_method(measure: Callable[[Sequence[Trainer]], float]) -> Callable[[Sequence[Trainer]], float]:
    """Further seeds take as long as the first."""
    known: dict[tuple[tuple[str, int], ...], float] = {}

    def measured(runs: Sequence[Trainer]) -> float:
        key = tuple((run.method, len(run.items)) for run in runs)
        if key not in known:
            known[key] = measure(runs)
        return known[key]

    return measured


def _seconds_a_step(runs: Sequence[Trainer]) -> float:
    """For one step of each run together. A stage counts by its share of a run's steps."""
    stages = []
    for run in runs:
        random = run.new_random()
        stream = torch.cuda.Stream() if random.device.type == "cuda" else None
        with torch.cuda.stream(stream):
            for step in run.new_model().stages(run.examples, random):
                stages.append((repeater := Repeater(step, random), step.count / run.chosen.steps, stream))
                repeater.capture() if stream else repeater.run()
    rounds, started = 0, time.monotonic()
    while rounds < 2 or rounds % 2 or time.monotonic() - started < _TRIAL_SECONDS:
        for repeater, share, stream in stages:
            with torch.cuda.stream(stream):
                for _ in range(int((rounds + 1) * share) - int(rounds * share)):
                    repeater.run()
        rounds += 1
        if torch.cuda.is_initialized() and rounds % 2 == 0:
            torch.cuda.synchronize()
    return (time.monotonic() - started) / rounds


def _seconds_to_sample(runs: Sequence[Trainer]) -> float:
    (run,) = runs
    model, device = run.new_model().eval(), choose_device(run.device).type
    run.task.draw(model, 1, None, 0, device)  # the first draw also loads kernels
    started = time.monotonic()
    _, attempts = run.task.draw(model, _TRIAL_SAMPLES, None, 0, device)
    return (time.monotonic() - started) / attempts * run.task.budget(run.budget).samples
