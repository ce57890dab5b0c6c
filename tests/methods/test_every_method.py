"""One contract for every method, present and future."""

import subprocess
import sys

import pytest
import shapely
import torch

from roofbench.benchmarks.roofs import TASK
from roofbench.errors import RoofbenchError
from roofbench.methods import method_modules
from roofbench.methods.shared.sampling import MAX_ATTEMPTS
from roofbench.methods.shared.sampling import sample as sample_method
from roofbench.roofs.file import read_roofs, write_roofs
from roofbench.roofs.roof import Primitive, Roof
from roofbench.runs.train import load_model
from roofbench.training import sample, train
from tests.methods.support import ROOFS, built

CROSS = Roof("cross", (Primitive("x", (0, 24), (8, 16), 35), Primitive("y", (8, 16), (0, 24), 35)))
TRAINED = [name for name in method_modules() if TASK.model_type(name).role != "control"]


def weights(folder, name):
    return load_model(folder, torch.device("cpu")).state_dict()


@pytest.mark.parametrize("name", method_modules())
def test_the_seed_decides_the_weights_and_the_samples(name, tmp_path):
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(
            name,
            ROOFS[::16],
            tmp_path / folder,
            budget="smoke",
            seed=seed,
            settings={"steps": 2},
            device="cpu",
        )
    a, b, c = (weights(tmp_path / folder, name) for folder in "abc")
    assert all(torch.equal(a[key], b[key]) for key in a)
    assert name not in TRAINED or not all(torch.equal(a[key], c[key]) for key in a)
    assert sample(tmp_path / "a", 4, seed=3) == sample(tmp_path / "b", 4, seed=3)


def likeness(roofs):
    """The mean IoU of each primitive's box with the nearer arm of the cross. No roofs count as 0."""
    arms = [shapely.box(arm.x[0], arm.y[0], arm.x[1], arm.y[1]) for arm in CROSS.centred().primitives]
    boxes = [shapely.box(one.x[0], one.y[0], one.x[1], one.y[1]) for roof in roofs for one in roof.primitives]
    return sum(max((box & arm).area / (box | arm).area for arm in arms) for box in boxes) / max(len(boxes), 1)


@pytest.mark.parametrize("name", TRAINED)
def test_it_learns_a_tiny_dataset(name, tmp_path):
    has_images = hasattr(TASK.model_type(name).settings_type, "trunk_width")
    # With the budget's 2 channels, how much of an image the critic sees depends on the seed.
    settings = {"steps": 300, "batch": 2, "critic_width": 4} if has_images else {"steps": 500}
    train(name, [CROSS], tmp_path, budget="smoke", settings=settings)
    roofs = sample(tmp_path, 32).roofs
    write_roofs(tmp_path / "samples.jsonl", roofs)
    assert read_roofs(tmp_path / "samples.jsonl") == roofs
    assert len(roofs) == 32
    untrained = sample_method(built(name, [CROSS]).eval(), 32).roofs
    assert likeness(roofs) > max(likeness(untrained), 0.19) + 0.12  # filling the canvas scores 0.19


@pytest.mark.parametrize("name", ["roof-gan", "shuffled"])
def test_a_count_that_was_never_trained_on_can_be_asked_for(name, tmp_path):
    train(name, [CROSS], tmp_path, budget="smoke")
    assert {len(roof.primitives) for roof in sample(tmp_path, 5, primitives=4).roofs} == {4}


def test_failed_roofs_are_drawn_again_a_bounded_number_of_times():
    method = built("replay")
    method.draw = lambda counts, random: [
        CROSS.primitives if count == 2 else CROSS.primitives[:1] for count in counts
    ]
    roofs, drawn = sample_method(method, 50)
    assert 0 < len(roofs) < 50
    assert drawn == len(roofs) + (50 - len(roofs)) * MAX_ATTEMPTS


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("roofgan", {}, "did you mean 'roof-gan'"),
        ("roof-gan", {"rat": 1}, "did you mean 'rate'"),
        ("roof-gan", {"batch": 0}, "batch must be a whole number of at least 1"),
        ("roof-gan", {"rate": "nan"}, "rate must be a number"),
        ("roof-gan", {"average": 1.5}, "average must be below 1"),
        ("roof-gan", {"relations": "maybe"}, "true or false"),
    ],
)
def test_a_wrong_name_or_setting_is_refused(name, settings, message, tmp_path):
    with pytest.raises(RoofbenchError, match=message):
        train(name, [CROSS], tmp_path, budget="smoke", settings=settings)


def test_training_and_sampling_need_none_of_the_other_libraries(tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys("snakemake shapely trimesh pooch pydantic pytorch_fid platformdirs".split()))
from roofbench.cli import main
main(["train", "roof-gan", "--budget", "smoke", "--out", {str(tmp_path)!r}], standalone_mode=False)
main(["sample", {str(tmp_path)!r}, "-n", "3", "--out", {str(tmp_path / "roofs.jsonl")!r}])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(read_roofs(tmp_path / "roofs.jsonl")) == 3
