"""The CUDA path. These run only where there is a GPU."""

import pytest
import torch

from roofbench.benchmarks.roofs import TASK
from roofbench.methods.shared.device import Random
from roofbench.runs.repeater import Repeater
from roofbench.runs.sharing import train_together
from roofbench.runs.train import Trainer
from roofbench.training import sample
from tests.methods.support import PAPER_METHODS, ROOFS, built, papers_recipe, steps_of
from tests.methods.test_wgan_step import assert_bf16_tracks_fp32, assert_matches_textbook

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(autouse=True)
def true_fp32_on_a_side_stream():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False), torch.cuda.stream(torch.cuda.Stream()):
        yield


def repeaters(name):
    random = Random(0, "cuda")
    return [
        Repeater(step, random)
        for step in built(name, **papers_recipe(name)).cuda().stages(ROOFS[::8], random)
    ]


def losses(repeater, times=3):
    for _ in range(times):
        repeater.run()
    return repeater.take_totals()


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_the_step_matches_a_textbook_one(name):
    assert_matches_textbook(steps_of(name, dtype=torch.float64, device="cuda")[-1])


@pytest.mark.parametrize("name", ["pq-net-relation", "house-gan", "roof-gan"])
def test_the_graph_does_what_the_eager_step_does(name):
    for eager, graphed in zip(repeaters(name), repeaters(name), strict=True):
        graphed.capture()
        assert graphed.graphed
        assert losses(graphed) == pytest.approx(losses(eager), rel=1e-3, abs=1e-4)


def test_runs_that_share_the_card_train_as_they_do_alone(tmp_path):
    def run(name, folder):
        return Trainer(TASK, name, ROOFS[::8], tmp_path / folder, "smoke", settings={"steps": 20})

    train_together([run("pq-net", "alone")])
    train_together([run("roof-gan", "other"), run("pq-net", "shared")])
    assert (tmp_path / "alone/log.csv").read_text() == (tmp_path / "shared/log.csv").read_text()
    assert sample(tmp_path / "other", 8).drawn >= 8


def test_training_goes_on_when_capture_fails(capsys):
    (eager,), (failing,) = repeaters("roof-gan"), repeaters("roof-gan")
    batches = failing.step.batches
    failing.step.batches = lambda: torch.ones(1, device="cuda").item() and batches()
    failing.capture()
    assert not failing.graphed
    assert "capture failed" in capsys.readouterr().err
    assert losses(failing) == pytest.approx(losses(eager), rel=1e-3, abs=1e-4)


def test_the_fused_bf16_step_tracks_fp32_at_the_papers_size():
    assert_bf16_tracks_fp32(device="cuda", budget="paper")
