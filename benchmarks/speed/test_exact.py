"""The exact RMMD from roofs to score, polygons included, and the plain version on a subsample."""

import pytest

from roofbench.benchmarks.baselines.exact import plain_exact_rmmd
from roofbench.metrics.exact import exact_rmmd
from roofbench.roofs.symmetry import SYMMETRIES, turned


def references_and_samples(roofs, references, samples):
    """Where the roofs run out, they come again under other symmetries."""
    pool = [turned(roof, symmetry) for symmetry in SYMMETRIES for roof in roofs[64:]]
    return (roofs * references)[:references], (pool * (samples // len(pool) + 1))[:samples]


def timed(benchmark, function, roofs, references, samples, rounds):
    exact_rmmd(roofs[:1], roofs[:1])  # compiles
    benchmark.extra_info["pairs"] = 8 * references * samples
    return benchmark.pedantic(function, references_and_samples(roofs, references, samples), rounds=rounds)


@pytest.mark.parametrize(("references", "samples"), [(64, 1000), (64, 10_000), (640, 1000)])
def test_exact(benchmark, peak_memory, roofs, source, references, samples):
    benchmark.group = f"exact RMMD, {source}"
    rounds = 3 if references * samples <= 64_000 else 1
    assert timed(benchmark, exact_rmmd, roofs, references, samples, rounds).value > 0


def test_plain_exact_on_a_subsample(benchmark, roofs, source):
    """Its time grows with the number of pairs: 512 x 1,000 is 1,000 times this job."""
    benchmark.group = f"exact RMMD, {source}"
    value = timed(benchmark, plain_exact_rmmd, roofs, 2, 32, rounds=1)
    assert value == pytest.approx(exact_rmmd(*references_and_samples(roofs, 2, 32)).value, rel=0.01)
