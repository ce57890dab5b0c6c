"""What the terminal shows of a run of the workflow: one progress bar, then the results."""

import contextlib
import re
import shutil
import sys
import threading
from pathlib import Path

from tqdm import tqdm

from roofbench.errors import NOTE
from roofbench.runs.keeping import alone_in
from roofbench.workflow.announcement import announcement, rule_of, seconds_of
from roofbench.workflow.jobs import Job, Jobs

_STEP_LINE = re.compile(r"^(.*): step ([\d,]+) of ([\d,]+)$", re.MULTILINE)
_LINES_OF_AN_ERROR = 30


class Display:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self._held, self._over = jobs, contextlib.ExitStack(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        for study in {study.folder for runs in self.jobs.runs.values() for study, _ in runs}:
            self._held.enter_context(alone_in(study, "another workflow is running here"))
        self.jobs.write()
        print(announcement(self.jobs), file=sys.stderr)
        self._watcher.start()

    def finish(self) -> None:
        """Prints the notes, the tables, and then the output of each job that failed."""
        self._over.set()
        self._watcher.join()
        self.jobs.note_outputs()
        logs = {stamp: _output(job) for stamp, job in self.jobs.by_stamp.items() if job.log.exists()}
        done = {stamp: text for stamp, text in logs.items() if Path(stamp).exists()}
        said = (
            line
            for stamp, text in done.items()
            for line in text.splitlines()
            if line.startswith(NOTE) or (rule_of(stamp) == "split" and not line.startswith("results/"))
        )
        for line in dict.fromkeys(said):
            print(line, file=sys.stderr)
        for stamp, text in done.items():
            if rule_of(stamp) == "summarise":
                print(text, end="", flush=True)
        failed = (
            _STEP_LINE.sub("", text).strip().splitlines() for stamp, text in logs.items() if stamp not in done
        )
        for text in dict.fromkeys("\n".join(lines[-_LINES_OF_AN_ERROR:]) for lines in failed):
            print(text or "A job was stopped, perhaps for lack of memory.", file=sys.stderr)
        shutil.rmtree(self.jobs.folder, ignore_errors=True)
        self._held.close()

    def _watch(self) -> None:
        """A log file gets the bar as a line now and then."""
        weights = {stamp: seconds_of(self.jobs, stamp) for stamp in self.jobs.by_stamp}
        on_terminal = sys.stderr.isatty()
        form = "{percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"
        with tqdm(
            total=sum(weights.values()),
            bar_format=form,
            smoothing=0,
            ncols=80,
            leave=False,
            disable=self.jobs.verbose or not on_terminal,
        ) as bar:
            seconds = 0
            while not self._over.wait(1):
                seconds += 1
                done = sum(weight * self._share_done(stamp) for stamp, weight in weights.items())
                bar.n = done
                bar.refresh()
                if not on_terminal and seconds % 120 == 0:
                    print(
                        tqdm.format_meter(done, sum(weights.values()), seconds, 80, bar_format=form),
                        file=sys.stderr,
                    )

    def _share_done(self, stamp: str) -> float:
        job = self.jobs.by_stamp[stamp]
        if Path(stamp).exists():
            return 1
        if rule_of(stamp) != "train" or not job.log.exists():
            return 0
        lines = _STEP_LINE.findall(_output(job))
        shares = {run: int(step.replace(",", "")) / int(of.replace(",", "")) for run, step, of in lines}
        return sum(shares.values()) / len(self.jobs.runs[stamp])


def _output(job: Job) -> str:
    return job.log.read_text(errors="replace")
