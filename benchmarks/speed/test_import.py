"""`roofbench import` on a surveyed-looking city, and on ten times as much. Time should follow; memory not."""

import gzip
import json
import math

import numpy as np
import pytest

from roofbench.roofs.polygons import surface_of

USUAL = 500
NOISE = 0.03


def write_city(path, roofs, count):
    """CityJSONSeq: each roof turned at random, with noise on every corner."""
    random = np.random.default_rng(0)
    surfaces = [surface_of(roof) for roof in roofs[:USUAL]]
    transform = {"scale": [0.001] * 3, "translate": [0, 0, 0]}
    header = {"type": "CityJSON", "version": "2.0", "transform": transform, "CityObjects": {}, "vertices": []}
    with gzip.open(path, "wt") as file:
        print(json.dumps(header), file=file)
        for number in range(count):
            facets = surfaces[number % len(surfaces)].facets
            points = np.vstack([ring for facet in facets for ring in facet.rings])
            angle = random.uniform(0, math.tau)
            cos, sin = math.cos(angle), math.sin(angle)
            points = points @ [[cos, sin, 0], [sin, -cos, 0], [0, 0, 1]] + random.normal(
                0, NOISE, points.shape
            )
            index = iter(range(len(points)))
            boundaries = [[[next(index) for _ in ring] for ring in facet.rings] for facet in facets]
            geometry = {"type": "MultiSurface", "lod": "2", "boundaries": boundaries}
            feature = {
                "type": "CityJSONFeature",
                "id": str(number),
                "CityObjects": {str(number): {"type": "Building", "geometry": [geometry]}},
                "vertices": np.rint(points * 1000).astype(int).tolist(),
            }
            print(json.dumps(feature), file=file)
    return path


@pytest.mark.parametrize("times", [1, 10])
def test_import(benchmark, run_python, tmp_path, roofs, source, times):
    out = tmp_path / "roofs.jsonl"
    command = ("-m", "roofbench", "import", "--out", out)
    run_python(*command, write_city(tmp_path / "warm.jsonl.gz", roofs, 4))  # compiles the search once
    city = write_city(tmp_path / "city.jsonl.gz", roofs, USUAL * times)
    benchmark.group = f"import, {source} roofs"
    benchmark.pedantic(run_python, (*command, city), rounds=1)
    fitted = len(out.read_text().splitlines())
    benchmark.extra_info.update(buildings=USUAL * times, fitted=fitted)
    assert fitted > 0.8 * USUAL * times
