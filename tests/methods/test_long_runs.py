"""Going on from a shorter run, sampling along the way, sharing a process, and fitting a time."""

import pytest

from roofbench.benchmarks.roofs import TASK
from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.runs import layout
from roofbench.runs.chores import Chores
from roofbench.runs.pace import most_steps, steps_that_fit
from roofbench.runs.records import finished_run
from roofbench.runs.sharing import train_together
from roofbench.runs.train import Trainer
from tests.methods.support import ROOFS


def trainer(folder, steps, name="house-gan", settings=None, **options):
    settings = {"steps": steps} | ({"cooling": 0} if name == "house-gan" else {}) | (settings or {})
    return Trainer(TASK, name, ROOFS[::32], folder, "smoke", settings=settings, device="cpu", **options)


def weights(run):
    train_together([run])
    return digest(run.out / "weights.safetensors")


def test_more_steps_go_on_from_the_finished_run_and_equal_an_unbroken_one(tmp_path, capsys):
    unbroken, short = weights(trainer(tmp_path / "unbroken", 7)), weights(trainer(tmp_path / "run", 3))
    assert weights(trainer(tmp_path / "other", 7, go_on_from=[tmp_path / "run"])) == unbroken
    assert weights(trainer(tmp_path / "run", 7)) == unbroken
    assert capsys.readouterr().err.count("goes on from step 3") == 2
    assert digest(tmp_path / "run-kept1/weights.safetensors") == short


def test_a_run_whose_rate_falls_is_not_gone_on_from(tmp_path):
    weights(trainer(tmp_path, 3, settings={"cooling": 0.5}))
    assert not list(tmp_path.glob("checkpoint-*"))
    with pytest.raises(RoofbenchError, match="holds a run with other data"):
        weights(trainer(tmp_path, 7, settings={"cooling": 0.5}))


@pytest.mark.parametrize("in_background", [False, True])
def test_samples_and_checkpoints_along_the_way_change_no_weights(tmp_path, monkeypatch, in_background):
    plain = weights(trainer(tmp_path / "plain", 300, "pq-net"))
    chores = Chores.for_a_run(in_background)
    monkeypatch.setattr(Chores, "for_a_run", lambda **_: chores)
    run = trainer(tmp_path / "watched", 300, "pq-net", snapshots=5, checkpoint_seconds=0.2)
    assert weights(run) == plain
    files = layout.snapshot_files(run.out, finished_run(run.out).digest)
    assert list(files)[-2:] == [200, 250]
    assert digest(files[250]) != digest(files[200])


def test_sampling_from_averaged_weights_leaves_training_as_it_was(tmp_path):
    assert weights(trainer(tmp_path / "a", 4, snapshots=1)) == weights(trainer(tmp_path / "b", 4))


def test_a_fault_in_sampling_along_the_way_costs_no_training(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("roofbench.methods.pq_net.PqNet.draw", lambda *_: 1 / 0)
    train_together([trainer(tmp_path, 4, "pq-net", snapshots=1)])
    assert finished_run(tmp_path).steps == 4
    assert "no samples at step 2: ZeroDivisionError" in capsys.readouterr().err


def test_a_crash_in_one_run_loses_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("roofbench.methods.house_gan.HouseGan.stages", lambda *_: 1 / 0)
    with pytest.raises(RoofbenchError, match=r"(?s)bad: Traceback.*ZeroDivisionError"):
        train_together([trainer(tmp_path / "bad", 2), trainer(tmp_path / "good", 4, "pq-net")])
    assert finished_run(tmp_path / "good").steps == 4


@pytest.mark.parametrize(
    ("lanes", "seconds", "limit", "steps"),
    [(1, 10_600, 200_000, 3500), (2, 10_600, 200_000, 5200), (1, 10_600, 1234, 1234), (1, 20, 100, 0)],
)
def test_the_steps_are_the_largest_round_number_that_fits(lanes, seconds, limit, steps):
    assert most_steps([(10, 2.0), (10, 1.0)], lanes, seconds, limit) == steps


def test_too_little_time_is_refused(tmp_path):
    with pytest.raises(RoofbenchError, match="leaves no time to train"):
        steps_that_fit([trainer(tmp_path, 100, "pq-net")], 0.1, 1, 8)
