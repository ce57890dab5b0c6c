"""What the terminal shows of a run of the workflow: one progress bar, then the results."""

import contextlib
import re
import shutil
import sys
import threading
import time

from tqdm import tqdm

from roofbench.errors import NOTE
from roofbench.runs.keeping import alone_in
from roofbench.workflow.announcement import announcement, seconds_of
from roofbench.workflow.jobs import Job
from roofbench.workflow.plan import Plan

_STEP_LINE = re.compile(r"^(.*): step ([\d,]+) of ([\d,]+)$", re.MULTILINE)
_BAR = "{percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"
_LINES_OF_AN_ERROR, _SECONDS_BETWEEN_LINES = 30, 120


class Display:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.jobs = plan, plan.jobs
        self._locks, self._over = contextlib.ExitStack(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        for study in {row.study for job in self.jobs.values() for row in job.rows}:
            self._locks.enter_context(alone_in(study.folder, "another workflow is running here"))
        self.jobs.write()
        print(announcement(self.plan.studies[0], self.jobs), file=sys.stderr)
        self._watcher.start()

    def finish(self) -> None:
        """Prints the notes, the tables, and then the output of each job that failed."""
        self._over.set()
        self._watcher.join()
        self.plan.record_summaries()
        logged = [job for job in self.jobs.values() if job.log.exists()]
        for line in dict.fromkeys(line for job in logged if job.is_done for line in _notes(job)):
            print(line, file=sys.stderr)
        summaries = (job for job in logged if job.is_done and job.rule == "summarise")
        print("".join(map(_output, summaries)), end="", flush=True)
        for text in dict.fromkeys(_error(job) for job in logged if not job.is_done):
            print(text, file=sys.stderr)
        shutil.rmtree(self.jobs.folder, ignore_errors=True)
        self._locks.close()

    def _watch(self) -> None:
        """A log file gets the bar as a line now and then."""
        weights = [(job, seconds_of(job, self.jobs)) for job in self.jobs.values()]
        total, is_live = sum(weight for _, weight in weights), sys.stderr.isatty() and not self.jobs.verbose
        with tqdm(
            total=total, bar_format=_BAR, smoothing=0, ncols=80, leave=False, disable=not is_live
        ) as bar:
            started = time.monotonic()
            while not self._over.wait(1 if is_live else _SECONDS_BETWEEN_LINES):
                bar.n = sum(weight * _share_done(job) for job, weight in weights)
                bar.refresh()
                if not is_live:
                    line = tqdm.format_meter(bar.n, total, time.monotonic() - started, 80, bar_format=_BAR)
                    print(line, file=sys.stderr)


def _share_done(job: Job) -> float:
    if job.is_done or job.rule != "train" or not job.log.exists():
        return job.is_done
    lines = _STEP_LINE.findall(_output(job))
    shares = {run: int(step.replace(",", "")) / int(steps.replace(",", "")) for run, step, steps in lines}
    return sum(shares.values()) / len(job.rows)


def _notes(job: Job) -> list[str]:
    """What a split says of its dataset, such as its credit, is for everyone."""
    lines = _output(job).splitlines()
    return [
        one
        for one in lines
        if one.startswith(NOTE) or (job.rule == "split" and not one.startswith("results/"))
    ]


def _error(job: Job) -> str:
    lines = _STEP_LINE.sub("", _output(job)).strip().splitlines()
    return (
        "\n".join(lines[-_LINES_OF_AN_ERROR:]) or f"A {job.rule} job was stopped, perhaps for lack of memory."
    )


def _output(job: Job) -> str:
    return job.log.read_text(errors="replace")
