"""Whole `roofbench score` commands with compiled code cached, beside the baselines.

A baseline that would take too long runs on a subsample, and records `full_size_seconds`, scaled up from it.
`--long` adds what takes many minutes: FID at the usual size and at ten times that.
"""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from roofbench.benchmarks.baselines import chamfer
from roofbench.benchmarks.baselines import rmmd as plain
from roofbench.metrics.rmmd import all_distances, views_of
from roofbench.metrics.shared.clouds import clouds_of
from roofbench.roofs.file import write_roofs
from roofbench.roofs.raster import normal_image
from roofbench.roofs.symmetry import scattered, turned

USUAL, TENFOLD = (64, 1000), (640, 10_000)
LEADERBOARD, CROWDED = (512, 1000), (512, 10_000)
RMMD_SUBSAMPLE, FID_SUBSAMPLE = (2, 30), (24, 256)


def name(size):
    return "x".join(map(str, size))


def draw(roofs, count, seed):
    """Stretched and turned at random, so that no two are equal and nothing is saved on repeats."""
    rng = np.random.default_rng(seed)

    def varied(roof, stretch):
        parts = (replace(part, x=(part.x[0] * stretch, part.x[1] * stretch)) for part in roof.primitives)
        return turned(replace(roof, primitives=tuple(parts)), int(rng.integers(8)))

    return [varied(roofs[index], rng.uniform(0.8, 1.25)) for index in rng.integers(len(roofs), size=count)]


def references_and_samples(roofs, size):
    return draw(roofs[::4], size[0], seed=0), draw(roofs[1::2], size[1], seed=1)


@pytest.fixture
def score(roofs, run_python, tmp_path):
    """Given a size and options, returns a function that runs the command with an empty feature cache."""

    def prepare(size, *options, module="roofbench"):
        files = tmp_path / "reference.jsonl", tmp_path / "samples.jsonl"
        caches = (str(tmp_path / f"cache{number}") for number in range(100))

        def write(size):
            for path, part in zip(files, references_and_samples(roofs, size), strict=True):
                write_roofs(path, part)

        def run():
            arguments = ("-m", module, "score", *files, "--json", "--device=cpu", *options)
            return json.loads(run_python(*arguments, ROOFBENCH_CACHE=next(caches)))

        write((1, 2))
        run()  # compiles, and fetches any weights
        write(size)
        return run

    return prepare


@pytest.mark.parametrize("size", [USUAL, TENFOLD], ids=name)
def test_rmmd(benchmark, source, score, size):
    benchmark.group = f"RMMD, {source}"
    scores = benchmark.pedantic(score(size, "--metrics=rmmd"), rounds=5 if size == USUAL else 1)
    assert len(scores["about"]["rmmd"]["per_reference"]) == size[0]


def test_rmmd_baseline_on_2x30(benchmark, source, roofs, peak_memory):
    benchmark.group = f"RMMD, {source}"
    references, samples = references_and_samples(roofs, RMMD_SUBSAMPLE)
    views = [plain.describe(view) for reference in references for view in views_of(reference)]
    others = [plain.describe(sample) for sample in samples]
    # Matching alone is timed: rasterising does not grow with the pairs, and would inflate the estimate.
    found = benchmark.pedantic(lambda: [plain.distance(view, other) for view in views for other in others])
    np.testing.assert_allclose(found, all_distances(references, samples).ravel())
    if benchmark.stats:
        benchmark.extra_info["full_size_seconds"] = (
            benchmark.stats["min"] * np.prod(USUAL) / np.prod(RMMD_SUBSAMPLE)
        )


@pytest.mark.parametrize("training_roofs", [200, 2000])
def test_diagnostics(benchmark, source, roofs, score, tmp_path, training_roofs):
    benchmark.group = f"diagnostics of 1,000 samples, {source}"
    write_roofs(train := tmp_path / "train.jsonl", draw(roofs[::2], training_roofs, seed=2))
    scores = benchmark.pedantic(score(USUAL, "--metrics=precision,novelty,validity", "--train", train))
    assert scores["novelty"] > 0


@pytest.mark.parametrize("size", [LEADERBOARD, CROWDED], ids=name)
@pytest.mark.parametrize("metrics", ["rmmd,rmmd-exact,copying", "chamfer"])
def test_leaderboard(benchmark, source, roofs, score, tmp_path, metrics, size):
    benchmark.group = f"{metrics}, {source}"
    write_roofs(train := tmp_path / "train.jsonl", draw(roofs[2::4], 438, seed=2))
    scores = benchmark.pedantic(score(size, "--metrics", metrics, "--train", train))
    assert scores[metrics.split(",")[0]] > 0


def test_chamfer_baseline_on_20x30(benchmark, source, roofs):
    benchmark.group = f"chamfer, {source}"
    sides = tuple(map(clouds_of, references_and_samples(roofs, (20, 30)), (0, 1)))
    began = time.process_time()
    distances = benchmark.pedantic(chamfer.all_distances, sides)
    # Every pair across the sets, and for 1-NNA those within two sets of equal size.
    pairs = LEADERBOARD[0] * (LEADERBOARD[1] + LEADERBOARD[0] - 1)
    benchmark.extra_info["full_size_core_seconds"] = (time.process_time() - began) * pairs / distances.size
    assert distances.min() > 0


@pytest.mark.parametrize("size", [FID_SUBSAMPLE, USUAL, TENFOLD], ids=name)
@pytest.mark.parametrize(
    "module", ["roofbench", "roofbench.benchmarks.baselines.fid_stock"], ids=["ours", "stock"]
)
def test_fid(benchmark, source, score, pytestconfig, module, size):
    if size != FID_SUBSAMPLE and not pytestconfig.getoption("--long"):
        pytest.skip("needs --long")
    benchmark.group = f"FID, {source}"
    benchmark.extra_info["fid"] = benchmark.pedantic(score(size, "--metrics=fid", module=module))["fid"]
    assert benchmark.extra_info["fid"] > 0


@pytest.mark.parametrize("size", [FID_SUBSAMPLE, USUAL], ids=name)
def test_fid_baseline(benchmark, source, roofs, run_python, pytestconfig, tmp_path, size):
    if size != FID_SUBSAMPLE and not pytestconfig.getoption("--long"):
        pytest.skip("needs --long")
    benchmark.group = f"FID, {source}"
    references, samples = references_and_samples(roofs, size)
    views = [view for reference in references for view in views_of(reference)]
    for folder, shapes in (("a", views), ("b", scattered(samples))):
        (tmp_path / folder).mkdir()
        for number, shape in enumerate(shapes):
            Image.fromarray(normal_image(shape)).save(tmp_path / folder / f"{number}.png")
    arguments = ("-m", "roofbench.benchmarks.baselines.fid", tmp_path / "a", tmp_path / "b")
    benchmark.extra_info |= json.loads(benchmark.pedantic(run_python, arguments))
    assert benchmark.extra_info["fid"] > 0
