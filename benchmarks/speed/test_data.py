"""Drawing, grouping and splitting roofs, and the search for twins beside comparing every pair."""

from dataclasses import replace

import pytest

from roofbench.data.datasets import Dataset
from roofbench.data.procedural import draw_roofs
from roofbench.data.splits import make_split
from roofbench.roofs.twins import _matches, _views, has_twin


@pytest.mark.parametrize("size", [502, 5020])
def test_draw(benchmark, peak_memory, size):
    benchmark.group = "procedural roofs"
    assert len(benchmark.pedantic(draw_roofs, (size, 0))) == size


def stretched(roof, factor):
    parts = (replace(one, x=(one.x[0] * factor, one.x[1] * factor)) for one in roof.primitives)
    return replace(roof, primitives=tuple(parts))


@pytest.mark.parametrize("times", [1, 10])
def test_split(benchmark, peak_memory, roofs, source, times):
    benchmark.group = f"split, {source}"
    scaled = [stretched(roof, 1 + copy / 20) for copy in range(times) for roof in roofs]
    dataset = Dataset("timed", "timed", False, None, scaled)
    assert len(benchmark.pedantic(make_split, (dataset,), rounds=3).test) == 64


def every_pair(roofs, others):
    def found(roof):
        views = _views(roof)
        return any(
            _matches(views, other) for other in others if len(other.primitives) == len(roof.primitives)
        )

    return [found(roof) for roof in roofs]


@pytest.mark.parametrize("search", [has_twin, every_pair])
def test_twins(benchmark, roofs, source, search):
    benchmark.group = f"twins of 100 roofs among 438, {source}"
    assert sum(benchmark.pedantic(search, (roofs[400:500], roofs[:438]), rounds=3)) >= 38
