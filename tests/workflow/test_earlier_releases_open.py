from pathlib import Path

import pytest
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.files import read_record
from roofbench.runs.layout import run_folders
from roofbench.runs.scored import load_study

STORED = Path(__file__).parents[1] / "stored"
pytestmark = pytest.mark.parametrize("release", ["0.1", "0.2"])


def roofbench(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, (result.output, result.exception)
    return result.stdout


@pytest.mark.parametrize(("task", "runs"), [("roofs", 4), ("floorplans", 2)])
def test_every_record_and_item_is_read_as_it_was_stored(release, task, runs):
    study = load_study(STORED / release / task)
    assert len(study) == runs
    for run in study:
        stored = read_record(run.folder / "scores.json")
        assert run.scores == {key: value for key, value in stored.items() if key not in ("format", "about")}
        assert run.training.settings == read_record(run.folder / "run.json").get("settings", {})
        assert (run.task, len(run.samples())) == (task, run.sampling.delivered)
        assert len(run.references()) == run.split.test
        assert bool(run.curves()) == (run.role == "paper")


def test_tables_and_the_report_show_the_stored_scores(release, tmp_path):
    roofs, plans = (run_folders(STORED / release / task) for task in ("roofs", "floorplans"))
    for name, folders, metric in (("table1", roofs, "rmmd"), ("floorplans", plans, "compatibility")):
        table = roofbench("table", name, *folders)
        assert all(f"{read_record(folder / 'scores.json')[metric]:.2f}" in table for folder in folders)
    roofbench("report", *roofs, "--out", tmp_path / "report.html")


def test_the_samples_get_their_stored_rmmd(release):
    assert roofbench("rescore", STORED / release / "roofs", "--metrics=rmmd").count("stored") == 4


def test_the_runs_still_draw(release, tmp_path):
    out, group = tmp_path / "samples.jsonl", STORED / release / "floorplans/groupD"
    for method in ("roof-gan", "replay", "shuffled"):
        roofbench("sample", STORED / release / "roofs/random" / method / "seed0", "-n", 4, "--out", out)
        assert len(out.read_text().splitlines()) == 4
    for method in ("house-gan", "shuffled"):
        roofbench(
            "floorplans", "sample", group / method / "seed0", group / "test.jsonl", "-n", 1, "--out", out
        )
        assert len(out.read_text().splitlines()) == len((group / "test.jsonl").read_text().splitlines())
