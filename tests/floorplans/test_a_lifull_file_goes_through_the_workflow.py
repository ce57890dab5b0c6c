import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from roofbench.benchmarks.floorplans import TASK
from roofbench.errors import RoofbenchError
from roofbench.workflow.config import parse_config
from roofbench.workflow.study import Study
from tests.floorplans.support import PLANS, lifull_entry, objects, roofbench
from tests.report.studies import edit


def workflow(folder):
    """FID is left out, as it needs its weights downloaded."""
    config = ["plans=my plans.npy", "budget=smoke", "metrics=rmmd", "device=cpu"]
    command = [sys.executable, "-m", "roofbench", "run", "floorplans", "--cores", "1", "--config", *config]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stderr


def rows_of(given):
    return Study(TASK, parse_config({"device": "cpu", **given}, TASK)).rows("floorplans")


def test_from_the_file_to_the_table_and_figure(tmp_path):
    np.save(tmp_path / "my plans.npy", objects([*map(lifull_entry, PLANS[:60]), [[0.0], [None]]]))
    workflow(tmp_path)
    (table,) = tmp_path.glob("results/floorplans/my-plans-*/smoke/*/floorplans.csv")
    runs = [table.parents[1] / "groupD" / method / "seed0" for method in ("house-gan", "shuffled")]
    scores = [json.loads((run / "scores.json").read_text()) for run in runs]
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert [float(row["compatibility"]) for row in rows[:2]] == pytest.approx(
        [one["compatibility"] for one in scores]
    )
    assert [row["fid_quoted"] for row in rows] == ["", "", "11.6", "11.8", "17.68"]
    text = table.with_suffix(".md").read_text()
    for fact in ("60 in all", "Budget smoke, 4 steps", "4 to test", "on 40 samples", "dropped: 1"):
        assert fact in text
    assert "synthetic" not in text
    assert ("undertrained" in text) == (
        scores[0]["compatibility"] >= min(scores[1]["compatibility"], scores[1]["edges"])
    )
    assert all(table.with_suffix(suffix).stat().st_size for suffix in (".tex", ".png", ".pdf"))
    assert "Nothing to be done" in workflow(tmp_path)

    (runs[0] / "samples.jsonl").write_bytes((runs[1] / "samples.jsonl").read_bytes())
    assert (
        "has changed since" in roofbench("floorplans", "figure", *runs, "--out", tmp_path / "figure").output
    )
    files = ["--record", runs[1] / "samples.json", "--out", runs[1] / "samples.jsonl"]
    roofbench("floorplans", "sample", runs[1], runs[1].parents[1] / "test.jsonl", "--seed=1", *files)
    assert "has changed since" in roofbench("floorplans", "table", *runs).output
    edit(runs[1] / "run.json", "digest", "of other weights")
    assert "trained again after it was sampled" in roofbench("floorplans", "table", *runs).output


@pytest.mark.parametrize(
    ("given", "groups"), [({}, "D"), ({"groups": "all"}, "ABCDE"), ({"groups": "e, A"}, "AE")]
)
def test_each_chosen_group_gets_a_run_and_a_control(given, groups):
    rows = rows_of(given)
    expected = [(f"group{group}", name) for group in groups for name in ("house-gan", "shuffled")]
    assert [(row.split, row.name) for row in rows] == expected


@pytest.mark.parametrize(
    ("given", "message"), [({"groups": "F"}, "unknown group"), ({"plans": "no.npy"}, "no such")]
)
def test_a_mistaken_config_is_refused(given, message):
    with pytest.raises(RoofbenchError, match=message):
        rows_of(given)
