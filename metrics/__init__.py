"""The metrics. Each is a module that sets `METRIC`: here for roofs, and in a folder named for any other task.

Other packages add theirs through the entry-point group `roofbench.metrics`. Listing the metrics imports each
one's module, so those import heavy libraries inside their functions.
"""

__lazy_modules__ = ["importlib.metadata"]  # `--help` does without it

import functools
import importlib
import pkgutil
import re
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from roofbench.errors import RoofbenchError, unknown_name
from roofbench.metrics.metric import ROOFS, Metric, Value


def package_of(task: str) -> str:
    return __name__ if task == ROOFS else f"{__name__}.{task}"


@functools.cache
def metrics_of(task: str = ROOFS) -> dict[str, Metric]:
    """A task's metrics by name, in the order of their columns."""
    folder = Path(__file__).parent / ("" if task == ROOFS else task)
    files = (found.name for found in pkgutil.iter_modules([str(folder)]) if not found.ispkg)
    modules = (importlib.import_module(f"{package_of(task)}.{name}") for name in files)
    own = [module.METRIC for module in modules if hasattr(module, "METRIC")]
    added = map(_added_metric, entry_points(group=__name__))
    metrics = [metric for metric in (*own, *added) if metric.task == task]
    names = ["about", "format", "reference", "samples", "train"]  # scores use these keys themselves
    for metric in metrics:
        for value in metric.values:
            if value.name in names:
                raise RoofbenchError(f"{metric.measure.__module__}: the name {value.name!r} is taken")
            if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", value.name):
                raise RoofbenchError(
                    f"{metric.measure.__module__}: spell {value.name!r} in lower-case letters, digits and -"
                )
            names.append(value.name)
    return {metric.name: metric for metric in sorted(metrics, key=lambda metric: metric.position)}


def values_of(task: str = ROOFS) -> dict[str, Value]:
    """Every number that a task's metrics report, by name: what a table needs to show it."""
    return {value.name: value for metric in metrics_of(task).values() for value in metric.values}


def metrics_named(names: Iterable[str], task: str = ROOFS) -> list[Metric]:
    """The metrics that a user asked for, in any letter case, each once."""
    known = metrics_of(task)
    chosen = list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    for name in chosen or [""]:
        if name not in known:
            raise unknown_name("metric", name, known)
    return [known[name] for name in chosen]


def _added_metric(point: EntryPoint) -> Metric:
    try:
        return importlib.import_module(point.module).METRIC
    except (ImportError, AttributeError) as error:
        raise RoofbenchError(
            f"the metric plug-in {point.module} must load and set METRIC: {error}"
        ) from error
