"""All scores as one pandas DataFrame, from which the tables, intervals and figures are made."""

from collections.abc import Iterable

import pandas as pd

from roofbench.metrics import metrics_of
from roofbench.runs.records import About
from roofbench.runs.scored import Run

_RUN = ("folder", "task", "dataset", "split", "method", "label", "role", "seed", "budget", "steps")
_ABOUT = ("variant", "backbone", "revision", "unfit", "samples", "references")


def scores_frame(runs: Iterable[Run]) -> pd.DataFrame:
    """A row for each number of each run. `value` is NaN where there were too few samples to score."""
    rows = []
    for run in runs:
        made = (run.folder, run.task, run.split.dataset.name, run.split.name, run.method, run.label, run.role)
        trained = (run.seed, run.training.budget, run.training.steps)
        found_with = {
            one.name: name for name, metric in metrics_of(run.task).items() for one in metric.values
        }
        for name, value in run.scores.items():
            about = run.about.get(name) or run.about.get(found_with.get(name, name), About())
            how = (getattr(about, key) for key in _ABOUT)
            rows.append((*made, *trained, name, value, *how, run.about.get(name, About()).per_reference))
    columns = [*_RUN, "metric", "value", *_ABOUT, "per_reference"]
    return pd.DataFrame(rows, columns=columns, dtype=object).astype({"seed": int, "value": float})
