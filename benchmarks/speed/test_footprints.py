"""Our builder beside CGAL's weighted skeleton, and `roofbench roof` as a whole.

compas_cgal is GPL, so it is no dependency: its rows are skipped unless you install it.
"""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from roofbench.data.geojson import write_footprints
from roofbench.footprints.building import Part, build
from roofbench.footprints.footprint import footprint_of
from roofbench.roofs.polygons import surface_of


@pytest.fixture(scope="session")
def footprints(roofs):
    """With a centimetre of noise, as on any map."""
    random = np.random.default_rng(0)
    return [footprint_of(surface_of(roof)).shaken(0.01, random) for roof in roofs[:500]]


def ours(rings, runs):
    return build("", [Part(rings, runs)]).facets


def cgal(rings, runs):
    """Its compiled core alone, without the COMPAS mesh that its public function goes on to make."""
    from compas_cgal import _straight_skeleton_2

    outline, *holes = (np.pad(ring, ((0, 0), (0, 1))) for ring in rings)
    weights = np.split(runs, np.cumsum([len(ring) for ring in rings])[:-1])
    weights = [np.roll(some, 1).tolist() for some in weights]
    return _straight_skeleton_2.extrude_straight_skeleton(outline, holes, weights, False, -1.0)[1]


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("slopes", [(1.0,), (0.8, 1.0, 1.5)], ids=["equal", "mixed"])
@pytest.mark.parametrize("builder", [ours, cgal])
def test_builder(benchmark, footprints, source, builder, slopes):
    if builder is cgal:
        pytest.importorskip("compas_cgal")
    benchmark.group = f"roofs on {len(footprints)} footprints with {len(slopes)} slope(s), {source}"
    random = np.random.default_rng(0)
    jobs = [(one.rings, random.choice(slopes, sum(map(len, one.rings)))) for one in footprints]
    builder(*jobs[0])
    assert all(benchmark.pedantic(lambda: [len(builder(*job)) for job in jobs], rounds=3))


@pytest.mark.parametrize("count", [10_000, 100_000])
def test_roof_command(benchmark, run_python, footprints, source, count, tmp_path, pytestconfig):
    if count > 10_000 and not pytestconfig.getoption("--long"):
        pytest.skip("needs --long")
    benchmark.group = f"roofbench roof, {source}"
    many = (replace(footprints[index % len(footprints)], id=str(index)) for index in range(count))
    write_footprints(tmp_path / "map.geojson", many)
    words = "-m", "roofbench", "roof", tmp_path / "map.geojson", "--out", tmp_path / "town.city.json"
    benchmark.pedantic(run_python, words)
    assert len(json.loads((tmp_path / "town.city.json").read_bytes())["CityObjects"]) == count
