"""The committed results stay what the committed code computes, and stay readable."""

import shutil

import pytest
from click.testing import CliRunner

from roofbench.benchmarks.floorplans import layouts_for
from roofbench.benchmarks.published import PUBLISHED, published_runs
from roofbench.benchmarks.roofs import CONTROLS, PAPERS, TABLE1_METHODS, TABLE2_METHODS
from roofbench.cli import main
from roofbench.data.floorplans.procedural import procedural_plans
from roofbench.files import read_record, write_record
from roofbench.floorplans.scores import compatibility
from roofbench.metrics import metrics_named
from roofbench.metrics.rmmd import rmmd
from roofbench.metrics.scores import score
from roofbench.roofs.file import read_roofs
from roofbench.runs.scored import load_study
from roofbench.runs.train import load_model

STUDY = PUBLISHED / "procedural"


def roofbench(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_samples_still_get_their_stored_rmmd():
    result = roofbench("rescore", "--metrics=rmmd")
    assert result.exit_code == 0, result.output
    assert len(result.stdout.splitlines()) == len(load_study(STUDY)) > 0


def test_rescoring_notices_a_wrong_score(tmp_path):
    shutil.copytree(
        STUDY / "random", tmp_path / "random", ignore=shutil.ignore_patterns("roof-*", "pq-*", "house-*")
    )
    path = tmp_path / "random/replay/seed0/scores.json"
    write_record(path, read_record(path) | {"rmmd": 1.0})
    result = roofbench("rescore", tmp_path, "--metrics=rmmd")
    assert "1 score(s) differ" in result.stderr


def test_the_published_weights_give_good_roofs(tmp_path):
    assert {"roof-flow", "roof-gan"} <= set(published_runs())
    shuffled = read_record(STUDY / "random/shuffled/seed0/scores.json")["rmmd"]
    for name in published_runs():
        assert roofbench("sample", name, "-n", 1000, "--out", tmp_path / "roofs.jsonl").exit_code == 0
        roofs = read_roofs(tmp_path / "roofs.jsonl")
        assert rmmd(read_roofs(STUDY / "random/test.jsonl"), roofs) < shuffled
        assert score(roofs, roofs, ["validity"])["validity"] > 0.8


@pytest.mark.parametrize("study", ["procedural", "sga21"])
def test_every_method_of_each_table_is_published_at_one_number_of_steps(study):
    runs = load_study(PUBLISHED / study)
    tables = {"random": TABLE1_METHODS, "leaderboard": TABLE1_METHODS}
    tables |= dict.fromkeys(["without3", "without4"] * (study == "sga21"), TABLE2_METHODS)
    assert {run.split.name for run in runs} == set(tables)
    for split, methods in tables.items():
        own = [run for run in runs if run.split.name == split]
        assert {run.method for run in own} >= {*methods, *CONTROLS}
        assert len({run.training.steps for run in own if run.role == "paper"}) == 1
        for metric in metrics_named(["rmmd", "rmmd-exact", "copying", *["fid"] * (split == "random")]):
            for run in own:
                assert run.scores[metric.name] > 0 or (metric.name, run.scores[metric.name]) == ("copying", 0)
                assert run.about[metric.name].revision == metric.revision


def test_the_real_roofs_table1_has_the_papers_networks_and_the_narrow_one_shares_its_split():
    whole, narrow = (
        [run for run in load_study(study) if run.role == "paper" and run.split.name == "random"]
        for study in (PUBLISHED / "sga21", PUBLISHED / "sga21/narrow")
    )
    assert [run.method for run in whole] == [run.method for run in narrow] == sorted(PAPERS)
    assert all(run.training.recipe_is_full and run.training.steps >= 3500 and run.progress() for run in whole)
    assert len({run.data_key for run in whole + narrow}) == 1


def test_a_table_says_which_rows_are_means(tmp_path):
    roofbench("table", "table1", *STUDY.glob("random/*/seed*"), "--out", tmp_path / "table")
    assert "One run a row, or the mean of several (Roof-Flow: 3)" in (tmp_path / "table.md").read_text()


def test_real_roofs_are_published_as_ids_only_and_with_their_credit():
    assert not list((PUBLISHED / "sga21").rglob("*.jsonl"))
    assert all(
        run.has_samples == (run.role != "control" and not run.training.adopted)
        for run in load_study(PUBLISHED / "sga21")
    )
    assert "NonCommercial" in (PUBLISHED / "sga21/LICENSE.md").read_text()
    assert "Ren, Zhang" in roofbench("table", "table1", *(PUBLISHED / "sga21/random").glob("*/seed0")).stdout


def test_the_published_floorplan_weights_beat_their_control():
    group = PUBLISHED / "floorplans/groupD"
    diagrams = [plan.diagram() for plan in procedural_plans() if plan.group == "D"][:100]
    layouts = layouts_for(load_model(group / "house-gan/seed0", "cpu"), diagrams, 1, 0, "cpu")
    found = sum(map(compatibility, diagrams, layouts)) / len(diagrams)
    assert found < 0.7 * read_record(group / "shuffled/seed0/scores.json")["compatibility"]


def test_the_folder_stays_small():
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*") if path.is_file()) < 20e6
