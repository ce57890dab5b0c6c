"""One call of Snakemake: the only place that knows its objects."""

import logging
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from roofbench.benchmarks.task import target_names
from roofbench.errors import RoofbenchError
from roofbench.workflow import commands
from roofbench.workflow.display import Display
from roofbench.workflow.plan import Plan

_CORES_OF_A_NODE = 12


class Invocation:
    def __init__(self, workflow: Any, config: Mapping[str, Any], logger: logging.Logger) -> None:
        self._workflow, self._config = workflow, config
        if not (workflow.output_settings.verbose or workflow.output_settings.dryrun or workflow.remote_exec):
            logger.addFilter(_is_for_users)

    @cached_property
    def _plan(self) -> Plan:
        """Made late, since Snakemake tells the targets only after it has read the Snakefile."""
        workflow, config = self._workflow, self._config
        named = workflow.dag_settings.targets if workflow.dag_settings else ()
        targets = [] if workflow.remote_exec else [one for one in target_names() if one in named]
        if not (named or workflow.remote_exec):
            targets = target_names()[:1]
        verbose = workflow.output_settings.verbose
        is_cluster = str(config.get("cluster")).lower() == "true"
        cores = _CORES_OF_A_NODE if is_cluster else workflow.resource_settings.cores or 1
        plan = _or_exit(lambda: Plan(targets, config, cores, verbose))
        if targets and not plan.jobs:
            files = (commands.output_files(*pair)[0] for pair in plan.summaries)
            print(f"Nothing to be done. Up to date: {', '.join(map(str, files))}", file=sys.stderr)
        return plan

    @cached_property
    def _display(self) -> Display:
        return Display(self._plan)

    def stamps_of(self, target: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: self._plan.stamps_of(target)

    def threads(self, wildcards: Any) -> int:
        return self._plan.jobs.threads

    def about(self, rule: str, what: str) -> Callable[[Any], Any]:
        """A function from a job's wildcards to that fact of it."""
        return lambda wildcards: getattr(
            self._plan.jobs[f"{wildcards.folder}/{rule}/{wildcards.number}.done"], what
        )

    def start(self) -> None:
        _or_exit(self._display.start)

    def finish(self) -> None:
        self._display.finish()


def _is_for_users(record: logging.LogRecord) -> bool:
    """The display gives a failed job's own message, which says more than Snakemake's account of it."""
    return record.levelno >= logging.WARNING and "CalledProcessError" not in str(record.msg)


def _or_exit(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except RoofbenchError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}")
