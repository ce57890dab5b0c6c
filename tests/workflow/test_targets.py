"""The real workflow at the smoke budget, in a folder outside the checkout."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from roofbench.benchmarks.roofs import CONTROLS, TABLE1_METHODS
from roofbench.data.datasets import load_dataset
from roofbench.files import read_record
from roofbench.roofs.file import read_roofs, write_roofs

MANUAL = Path(__file__).parents[2] / "docs/adding-a-method.md"


def run(folder, target, *config, flags=(), **environment):
    command = [
        sys.executable,
        "-m",
        "roofbench",
        "run",
        target,
        *flags,
        "--config",
        "budget=smoke",
        "device=cpu",
        *config,
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def written(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/**/*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    return folder, run(folder, "table1")


def test_table1_trains_samples_and_scores_every_method(finished):
    folder, done = finished
    study = folder / "results/procedural/smoke"
    assert re.search(r"Train 7 run.*This takes roughly \d+ minutes", done.stderr, re.DOTALL)
    assert "Roof-GAN (w/o diff.)" in done.stdout
    for name in (*TABLE1_METHODS, *CONTROLS):
        scores = read_record(study / f"random/{name}/seed0/scores.json")
        assert scores["rmmd"] > 0
        assert scores["fid"] > 0
    with (study / "table1.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 10
    assert all("synthetic" in (study / f"table1.{kind}").read_text() for kind in ("md", "tex"))


def test_a_dry_run_lists_the_commands_and_runs_none(tmp_path):
    done = run(tmp_path, "table1", "methods=pq-net", flags=["--dry-run", "-p"])
    assert "roofbench train pq-net" in done.stdout + done.stderr
    assert not written(tmp_path)


def test_a_second_run_does_nothing(finished):
    before = written(finished[0])
    assert "Nothing to be done" in run(finished[0], "table1").stderr
    assert written(finished[0]) == before


def test_changing_one_methods_settings_reruns_only_that_method(finished):
    folder = finished[0]
    before = written(folder)
    run(folder, "table1", "settings={pq-net: {rate: 0.002}}")
    after = written(folder)
    assert before.items() <= after.items()
    (record,) = (path for path in after.keys() - before.keys() if path.name == "run.json")
    assert read_record(record)["settings"]["rate"] == 0.002


def test_lost_files_are_made_again_without_training(tmp_path):
    config = ("methods=pq-net", "metrics=rmmd")
    run(tmp_path, "table1", *config)
    (table,) = tmp_path.glob("results/**/table1.md")
    split = tmp_path / "results/procedural/smoke/random"
    weights = split / "pq-net/seed0/weights.safetensors"
    trained_at, text = written(tmp_path)[weights], table.read_text()
    for lost in (["pq-net/seed0/samples.json", "replay/seed0/samples.jsonl"], ["split.json"]):
        for path in (*(split / name for name in lost), table):
            path.unlink()
        run(tmp_path, "table1", *config)
        assert table.read_text() == text
        assert all((split / name).exists() for name in lost)
    assert written(tmp_path)[weights] == trained_at


def test_a_users_method_and_samples_get_every_output(tmp_path):
    """Follows the manual's page, with the method in a package of its own."""
    package = tmp_path / "site/mine"
    (info := tmp_path / "site/mine-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[roofbench.methods]\ngaussian = mine.gaussian\n")
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "gaussian.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    roofs = load_dataset("procedural").roofs
    write_roofs(tmp_path / "my roofs.jsonl", roofs[:80])
    write_roofs(tmp_path / "theirs.jsonl", roofs[80:120])

    config = [
        "dataset=my roofs.jsonl",
        "methods=gaussian",
        "samples=theirs.jsonl",
        "metrics=validity",
        "share=2",
    ]
    outputs = ["table1", "table2", "diagnostics", "claims", "figures", "report"]
    site = {"PYTHONPATH": str(tmp_path / "site")}
    run(tmp_path, outputs[0], *config, flags=outputs[1:], **site)
    (report,) = tmp_path.glob("results/**/report.html")
    assert all(
        "Gaussian" in (report.parent / name).read_text() for name in ("table1.md", "table2.md", "report.html")
    )
    assert "theirs" in (report.parent / "table1.md").read_text()
    assert all((report.parent / f"figure{number}.pdf").stat().st_size > 1000 for number in (4, 5))
    held_out = read_roofs(*tmp_path.glob("results/**/without4/gaussian/seed0/samples.jsonl"))
    assert max(len(roof.primitives) for roof in held_out) == 4
    assert "Nothing to be done" in run(tmp_path, "report", *config, **site).stderr

    (record,) = tmp_path.glob("results/**/random/gaussian/seed0/run.json")
    trained_on = read_record(record)["dataset_digest"]
    write_roofs(tmp_path / "my roofs.jsonl", roofs[1:81])
    run(tmp_path, "table1", *config, **site)
    assert read_record(record)["dataset_digest"] != trained_on
