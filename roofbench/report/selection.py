"""Choosing, grouping and ordering runs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from roofbench.data.splits import LEADERBOARD
from roofbench.errors import RoofbenchError
from roofbench.report import glossary
from roofbench.runs.scored import Run


def fixed_order(run: Run) -> tuple[bool, int, str, str, int]:
    known, name = list(glossary.METHODS), glossary.plain_name(run)
    place = known.index(name) if name in known else len(known)
    return run.role == "control", place, run.method, run.split.name, run.seed


def by_task(run: Run) -> tuple[object, ...]:
    """The fixed order for runs of several tasks, the roofs first."""
    return run.task != "roofs", run.task, *fixed_order(run)


def experiment(run: Run) -> str:
    """The split's name, with the folds of a cross-validation counted as one."""
    return "folds" if run.split.name.startswith("fold") else run.split.name


def in_papers_tables(run: Run) -> bool:
    return run.task == "roofs" and run.split.name != LEADERBOARD


def in_table1(run: Run) -> bool:
    return in_papers_tables(run) and not run.split.held_out_count


def needed(runs: Iterable[Run], wanted: Callable[[Run], object], need: str) -> list[Run]:
    """The runs that a table or figure has a use for; it passes over the others."""
    if not (own := list(filter(wanted, runs))):
        raise RoofbenchError(f"{need}, and none was given")
    return own


def grouped[Key: Hashable](runs: Iterable[Any], key: Callable[[Any], Key]) -> dict[Key, list[Any]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def require_same(runs: Sequence[Any], what: str, key: Callable[[Any], Hashable]) -> Any:
    """What they share. Each is a run, or a row of the scores' frame."""
    for run in runs:
        if key(run) != key(runs[0]):
            remedy = "; score the older one again" * what.endswith("revision")
            cause = f"they differ in {what} ({key(runs[0])} against {key(run)}){remedy}"
            raise RoofbenchError(f"{runs[0].folder} and {run.folder} cannot share a column: {cause}")
    return key(runs[0]) if runs else None
