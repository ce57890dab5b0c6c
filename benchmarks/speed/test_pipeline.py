"""The stages around training and scoring: data, sampling, the command's start, an idle workflow."""

import itertools
from collections import Counter

import pytest
import torch

from roofbench.benchmarks.roofs import TASK
from roofbench.methods.kernels import tape
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.roof_batches import RoofBatches
from roofbench.methods.shared.sampling import sample
from roofbench.roofs import node_images
from roofbench.roofs.file import read_roofs, write_roofs
from roofbench.roofs.relations import relation_bits
from roofbench.roofs.snapping import snap


def repeated(roofs, number):
    return list(itertools.islice(itertools.cycle(roofs), number))


@pytest.mark.parametrize("number", [500, 5000])
def test_reading_and_drawing_the_training_roofs(benchmark, peak_memory, roofs, source, number, tmp_path):
    benchmark.group = f"data, {source}"
    write_roofs(tmp_path / "roofs.jsonl", repeated(roofs, number))
    benchmark.pedantic(lambda: RoofBatches(read_roofs(tmp_path / "roofs.jsonl"), 16, Random(0)), rounds=2)


@pytest.mark.parametrize("number", [1000, 10_000])
def test_decoding_and_snapping(benchmark, peak_memory, roofs, source, number):
    benchmark.group = f"decoding and snapping, {source}"
    drawn = [(node_images.encode(roof), relation_bits(roof)) for roof in roofs[:500]]

    def run():
        return [snap([*map(node_images.decode, images)], bits) for images, bits in repeated(drawn, number)]

    benchmark.pedantic(run, rounds=1)


@pytest.mark.parametrize(("number", "tuned"), [(100, False), (100, True), (1000, True)])
def test_sampling_roof_gan(benchmark, peak_memory, roofs, source, number, tuned, monkeypatch):
    """At the paper's size, with decoding and snapping. The baseline is PyTorch's own convolutions."""
    benchmark.group = f"sampling, {source}"
    if not tuned:
        monkeypatch.setattr(tape.Tuned, "layer", lambda self, layer, x: layer.activated(x))
    torch.manual_seed(0)
    method_type = TASK.model_type("roof-gan")
    method = method_type(method_type.settings_type(), Counter(len(roof.primitives) for roof in roofs)).eval()
    method.generator.orientation[-2].bias.data[0] = 1  # untrained, it might draw nothing to decode
    sample(method, 16)
    assert len(benchmark.pedantic(sample, (method, number), rounds=1).roofs) == number


@pytest.mark.parametrize(
    "arguments", [("-m", "roofbench", "--help"), ("-c", "import torch")], ids=["help", "torch"]
)
def test_the_commands_start(benchmark, run_python, arguments):
    benchmark.group = "start"
    benchmark.pedantic(run_python, arguments, rounds=3)


@pytest.mark.parametrize("seeds", [1, 10])
def test_a_workflow_with_nothing_to_do(benchmark, run_python, seeds, tmp_path, monkeypatch):
    benchmark.group = "workflow, nothing to do"
    monkeypatch.chdir(tmp_path)
    config = ["budget=smoke", "methods=replay", "metrics=rmmd", f"seeds={seeds}"]
    run_python(*(arguments := ["-m", "roofbench", "run", "table1", "--config", *config]))
    benchmark.pedantic(run_python, arguments, rounds=3)
