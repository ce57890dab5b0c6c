"""Jobs, as Snakemake is given them.

Snakemake judges by dates, and deletes a job's outputs before it runs and when it fails. So it is told of no
result: each job declares only an empty stamp, in a folder that lasts for one invocation.
"""

import json
import shlex
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from roofbench.files import write_text
from roofbench.workflow.config import Config
from roofbench.workflow.study import Row

RULES = ("split", "check", "pace", "train", "sample", "score", "summarise")


@dataclass(frozen=True)
class Job:
    stamp: str
    command: str
    needs: list[str]
    cluster_gpus: int
    cuda_processes: int
    """What it counts against this machine's limit. Shared training is one process a card, and counts none."""
    rows: Sequence[Row] = ()

    @property
    def rule(self) -> str:
        return Path(self.stamp).parent.name

    @property
    def log(self) -> Path:
        return Path(self.stamp).with_suffix(".log")

    @property
    def is_done(self) -> bool:
        return Path(self.stamp).exists()


class Jobs(dict[str, Job]):
    """By their stamps, in an order in which they could run."""

    def __init__(self, config: Config, cores: int, verbose: bool) -> None:
        self.config, self.cores, self.verbose = config, cores, verbose
        self.threads = 1 if config.device == "cuda" else max(1, cores // 6)  # Table 1 has about six long jobs
        self.folder = Path(".snakemake/roofbench", uuid.uuid4().hex[:8])

    def add(
        self,
        rule: str,
        command: str,
        needs: Iterable[Job | None],
        rows: Sequence[Row] = (),
        card: int | None = None,
    ) -> Job:
        """`card` is None for a job that has no use for a GPU; any number is dealt to one of those present."""
        cards, stem = self.config.cards, self.folder / rule / str(len(self))
        on_gpu = card is not None and self.config.device == "cuda"
        if cards or not on_gpu:
            visible = cards[(card or 0) % len(cards)] if on_gpu else ""
            command = f"CUDA_VISIBLE_DEVICES={shlex.quote(visible)} {command}"
        is_counted = on_gpu and bool(cards) and not (rule == "train" and self.config.share > 1)
        self[f"{stem}.done"] = job = Job(
            stamp=f"{stem}.done",
            command=command if self.verbose else f"{command} > {stem}.log 2>&1",
            needs=list(dict.fromkeys(one.stamp for one in needs if one)),
            cluster_gpus=int(on_gpu and not cards),
            cuda_processes=int(is_counted),
            rows=rows,
        )
        return job

    def rows_of(self, rule: str) -> list[Row]:
        return [row for job in self.values() if job.rule == rule for row in job.rows]

    def write(self) -> None:
        for stamp, job in self.items():
            write_text(Path(stamp).with_suffix(".json"), json.dumps(vars(job) | {"rows": []}))

    def __missing__(self, stamp: str) -> Job:
        """On a cluster's node, the job is one that another process planned."""
        return Job(**json.loads(Path(stamp).with_suffix(".json").read_text()))
