"""log.csv: a run's losses as it trained."""

import csv
import io
from collections import defaultdict
from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.files import write_text
from roofbench.runs import layout

_HEADER = ["stage", "step", "loss", "value"]

Log = list[tuple[str, int, str, float]]
Curves = dict[tuple[str, str], list[tuple[int, float]]]
"""(stage, loss) -> its (step, value) points."""


def write_log(run: Path, log: Log) -> None:
    if log:
        text = io.StringIO()
        rows = [(stage, step, name, f"{value:.5g}") for stage, step, name, value in log]
        csv.writer(text, lineterminator="\n").writerows([_HEADER, *rows])
        write_text(run / layout.LOG, text.getvalue())


def read_curves(run: Path) -> Curves:
    """Empty for a run that was not trained here."""
    path = run / layout.LOG
    if not path.is_file():
        return {}
    curves = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        rows = filter(any, ([field.strip().lower() for field in row] for row in reader))
        try:
            if next(rows, _HEADER) != _HEADER:
                raise ValueError("another header")
            for stage, step, loss, value in rows:
                curves[stage, loss].append((int(step), float(value)))
        except (ValueError, csv.Error) as error:
            cause = "expected UTF-8 rows of stage,step,loss,value under that header"
            raise RoofbenchError(f"{path}, line {reader.line_num}: {cause}") from error
    return dict(curves)
