"""Each way in which a run could be lost or misreported, through the commands and the workflow's plan."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from roofbench.benchmarks.published import published_runs
from roofbench.cli import main
from roofbench.data.export import export
from roofbench.files import digest, read_record, write_text
from roofbench.roofs.file import read_roofs, read_shapes_file, write_roofs
from roofbench.runs.scored import load_run, load_study
from roofbench.workflow import backlog, config
from roofbench.workflow.announcement import announcement
from roofbench.workflow.plan import Plan
from tests.methods.support import ROOFS
from tests.report.studies import edit

GIVEN = {
    "dataset": "city.jsonl",
    "budget": "smoke",
    "methods": "pq-net",
    "steps": 200,
    "metrics": "validity",
}


def roofbench(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def planned(*targets, **given):
    return Plan(targets or ["table1"], GIVEN | given, 1, verbose=True)


def work(*targets, **given):
    """Runs the workflow's jobs in this process, and returns their rules."""
    plan = planned(*targets, **given)
    for stamp, job in plan.jobs.items():
        words = shlex.split(job.command)
        result = roofbench(*words[words.index("roofbench") + 1 :])
        assert result.exit_code == 0, (result.output, result.exception)
        write_text(stamp, "")
    plan.record_summaries()
    return [job.rule for job in plan.jobs.values()]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("finished"))
        patch.setattr(config, "_cards", list)
        write_roofs("city.jsonl", ROOFS[:40])
        work()
    return folder


@pytest.fixture
def run(finished, tmp_path, monkeypatch):
    """In a copy of results/ that has no .snakemake/ beside it."""
    shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))
    monkeypatch.chdir(tmp_path / "copy")
    monkeypatch.setattr(config, "_cards", list)
    return planned().studies[0].rows("table1")[0].folder


def test_a_finished_study_needs_no_job_and_has_its_samples_along_the_way_scored(run):
    assert work() == []
    step, rmmd = load_run(run).progress()[-1]
    assert (step, rmmd > 0) == (133, True)


@pytest.mark.parametrize("cause", ["the training data", "the method's code", "the release of roofbench"])
def test_a_run_that_no_longer_matches_is_kept_and_still_opens(run, cause):
    weights, scores = digest(run / "weights.safetensors"), load_run(run).scores
    if cause == "the training data":
        write_roofs("city.jsonl", ROOFS[:41])
    else:
        edit(run / "run.json", "code", "other" if "code" in cause else None)
        edit(run / "run.json", "digest", "other")
        edit(run / "samples.json", "run_digest", "other")
    kept = run.parents[2] / "kept/1/random/pq-net/seed0"
    said = announcement(planned().studies[0], planned().jobs)
    assert cause in said
    assert f"kept in {kept.parents[2]}/" in said
    assert "train" in work()
    assert (digest(kept / "weights.safetensors"), load_run(kept).scores) == (weights, scores)
    assert len(load_run(kept).references()) == 10
    assert roofbench("sample", kept, "-n", 4, "--out", "again.jsonl").exit_code == 0
    assert load_run(run).training.digest != load_run(kept).training.digest
    assert work() == []


def test_an_undone_edit_brings_the_kept_run_back(run, monkeypatch):
    before = load_run(run)
    write_roofs("city.jsonl", ROOFS[:41])
    work()
    write_roofs("city.jsonl", ROOFS[:40])
    monkeypatch.setattr("roofbench.methods.pq_net.PqNet.stages", lambda *_: pytest.fail("trained again"))
    work()
    assert (load_run(run).training, load_run(run).scores) == (before.training, before.scores)


def test_files_replaced_by_hand_outlast_a_lost_one(run):
    write_roofs(run / "samples.jsonl", ROOFS[100:116])
    write_roofs(run.parents[1] / "test.jsonl", ROOFS[200:205])
    (run.parents[1] / "fresh.jsonl").unlink()
    work()
    assert (load_run(run).samples(), load_run(run).references()) == (ROOFS[100:116], ROOFS[200:205])


def test_a_pack_is_not_overwritten_by_another_study(run):
    assert roofbench("pack", run.parents[2], "--out", "packed").exit_code == 0
    edit(run / "run.json", "digest", "other")
    assert "holds another run" in roofbench("pack", run.parents[2], "--out", "packed").output


def test_a_run_on_other_roofs_cannot_join_a_leaderboard(run):
    other = published_runs()["roof-flow"]
    assert (
        "trained on other roofs"
        in roofbench("adopt", "--samples", other, "--out", run.parents[1] / "x/seed0").output
    )


def test_wrong_settings_stop_the_workflow_before_any_training(run):
    first, *rest = planned(settings={"pq-net": {"rtae": 1}}).jobs.values()
    assert first.rule == "check"
    assert all(first.stamp in job.needs for job in rest if job.rule == "train")
    with pytest.raises(AssertionError, match="did you mean 'rate'"):
        work(settings={"pq-net": {"rtae": 1}})


def test_supplied_samples_are_known_by_content_whatever_their_date(run):
    def scored(roofs):
        write_roofs("mine.jsonl", roofs)
        os.utime("mine.jsonl", (0, 0))
        assert "train" not in work(samples="mine.jsonl")
        return next(one for one in load_study(run.parents[2]) if one.label == "mine").scores["rmmd"]

    assert scored(ROOFS[100:116]) != scored(ROOFS[200:216])


def test_a_table_refuses_samples_drawn_after_their_scores_and_the_workflow_mends_that(run):
    assert roofbench("sample", run, "-n", 16, "--seed", 5, "--out", run / "samples.jsonl").exit_code == 0
    assert "score it again" in roofbench("table", "table1", run).output
    assert work()[:2] == ["sample", "score"]


def test_samples_replaced_by_hand_are_scored_again(run):
    before = load_run(run).scores["rmmd"]
    write_roofs(run / "samples.jsonl", ROOFS[100:110])
    assert work() == ["score", "summarise"]
    assert (load_run(run).scores["rmmd"] != before, load_run(run).sampling.delivered) == (True, 10)


def test_scores_accumulate(run):
    assert work(metrics="rmmd") == ["summarise"]
    assert work(metrics="precision").count("score") == 3
    assert {"rmmd", "validity", "precision"} <= set(load_run(run).scores)


def test_a_deleted_run_and_a_changed_table_are_made_again(run):
    shutil.rmtree(run)
    assert work() == ["train", "sample", "score", "summarise"]
    (planned().studies[0].outputs / "table1.md").write_text("edited")
    assert work() == ["summarise"]


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "run.json", "log.csv", "scores.json", "../../test.jsonl"]
)
def test_sampling_cannot_overwrite_the_store(run, name):
    before = digest(run / name)
    assert roofbench("sample", run, "--out", run / name).exit_code == 1
    assert roofbench("sample", run, "--record", run / name, "--out", "x.jsonl").exit_code == 1
    assert digest(run / name) == before


def test_no_roofs_do_not_replace_a_good_file(run, monkeypatch):
    monkeypatch.setattr("roofbench.methods.pq_net.PqNet.draw", lambda _, counts, random: [()] * len(counts))
    assert "none of 160 attempts" in roofbench("sample", run, "-n", 16, "--out", run / "samples.jsonl").output
    assert len(read_roofs(run / "samples.jsonl")) == 16


def test_a_packed_study_is_scored_elsewhere_with_no_weights(run, tmp_path):
    study, before = run.parents[2], load_run(run)
    for scores in study.glob("*/*/*/scores.json"):
        scores.unlink()
    assert roofbench("pack", study, "--out", tmp_path / "packed").exit_code == 0
    assert not list((tmp_path / "packed").rglob("*.safetensors"))
    shutil.rmtree(study)
    shutil.copytree(tmp_path / "packed", study)
    assert set(work()) == {"score", "summarise"}
    edit(study / "random/split.json", "made_from", "another release's code")
    assert "split" in work()
    assert not (study / "kept").exists()
    assert (load_run(run).scores, load_run(run).progress()) == (before.scores, before.progress())


def test_a_study_packed_without_its_data_is_made_whole_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "roofbench.data.splits._new_draws", lambda roofs, name, seed, test: (test, roofs[:20])
    )
    work(dataset="procedural", methods="replay", train_size=30)
    (study,) = tmp_path.glob("results/procedural/*")
    assert roofbench("pack", study, "--without-data", "--out", "packed").exit_code == 0
    assert not list(tmp_path.glob("packed/**/*.jsonl*"))
    result = roofbench("rescore", "packed", "--metrics=rmmd")
    assert (result.exit_code, result.stdout.count("stored")) == (0, 3), result.output


def test_noisy_skewed_meshes_get_a_row_and_a_method_may_draw_them(run, monkeypatch):
    rng, meshes = np.random.default_rng(0), []
    Path("meshes").mkdir()
    for number, roof in enumerate(ROOFS[100:116]):
        export([roof], Path("one.glb"))
        mesh = trimesh.load_mesh("one.glb")
        mesh.merge_vertices(merge_tex=True, merge_norm=True)
        mesh.vertices = mesh.vertices @ [[1, 0, 0], [0, 1, 0], [0.05, 0, 1]] + rng.normal(
            0, 0.01, mesh.vertices.shape
        )
        mesh.export(f"meshes/{number}.obj")
        meshes.append(mesh)
    work(samples="meshes")
    row = next(one for one in load_study(run.parents[2]) if one.label == "meshes")
    assert (len(row.samples()), bool(row.about["rmmd"].unfit)) == (16, True)

    monkeypatch.setattr("roofbench.methods.pq_net.PqNet.up", "y")
    monkeypatch.setattr(
        "roofbench.methods.pq_net.PqNet.draw", lambda _, counts, random: meshes[: len(counts)]
    )
    assert roofbench("sample", run, "-n", 16, "--out", "drawn.jsonl").exit_code == 0
    heights = [
        max(ring[:, 2].max() for facet in one.facets for ring in facet.rings)
        for one in read_shapes_file("drawn.jsonl")
    ]
    assert heights == pytest.approx(
        [max(one.ridge_height for one in roof.primitives) for roof in ROOFS[100:116]], abs=0.1
    )


def test_a_dataset_of_meshes_trains_primitives_on_its_fits(run):
    assert roofbench("export", "city.jsonl", "--out", "city.obj").exit_code == 0
    work(dataset="city.obj")
    runs = {one.method: one for one in load_study(planned(dataset="city.obj").studies[0].folder)}
    kinds = {name: type(one.samples()[0]).__name__ for name, one in runs.items()}
    assert kinds == {"pq-net": "Roof", "shuffled": "Roof", "replay": "Surface"}


def test_minutes_choose_the_steps_once(run, monkeypatch):
    monkeypatch.delitem(GIVEN, "steps")
    monkeypatch.setattr("roofbench.runs.pace._seconds_a_step", lambda runs: 10.0)
    assert "pace" in work(minutes=1)
    (study, *_) = planned(minutes=1).studies
    steps = read_record(study.folder / "pace.json")["steps"]
    assert 1 <= steps <= 4
    shutil.rmtree(first := study.rows("table1")[0].folder)
    assert "pace" not in work(minutes=1)
    assert load_run(first).training.steps == steps
    assert not backlog.needs_pace(study)


def test_a_killed_workflow_needs_no_unlocking(run):
    shutil.rmtree(run)
    command = [sys.executable, "-m", "roofbench", "run", "table1", "--config", "device=cpu"]
    command += [f"{key}={value}" for key, value in GIVEN.items()]
    killed = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert any("This takes roughly" in line for line in killed.stderr)
    time.sleep(0.5)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 0, again.stderr
    assert "PQ-Net" in again.stdout
    assert len(again.stderr.splitlines()) < 10
