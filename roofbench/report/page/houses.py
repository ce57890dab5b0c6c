"""The houses that the page draws: galleries, and each test roof beside every method's nearest sample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from roofbench.choice import chosen_indices
from roofbench.report.captions import split_name
from roofbench.report.comparison import experiment, grouped
from roofbench.report.shown import Nearest, first_runs, nearest
from roofbench.roofs.mesh import solid_of
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape, Surface
from roofbench.runs.scored import Run

Matcher = Callable[[Shape, Shape], Sequence[tuple[int, int]]]
"""Pairs the indices of two shapes' facets."""

GALLERY_SIZE = 8
MAX_QUERIES = 64
MAX_PAIRS = 1200
"""Test roofs times methods, over all splits: what bounds the page's size and the time to build it."""
UNITS = 500
"""Vertices are whole numbers, with the house's long side this many."""


def houses_of(runs: Sequence[Run], match: Matcher) -> dict[str, Any]:
    """For each experiment, the first run of each method on its first split. Each mesh is stored once."""
    meshes = _Meshes()
    shown = [first_runs(own) for own in grouped(filter(_has_roofs, runs), experiment).values()]
    queries = max(min(MAX_QUERIES, MAX_PAIRS // max(sum(map(len, shown)), 1)), 1)
    return {"splits": [_split(own, queries, meshes, match) for own in shown], "meshes": meshes.stored}


class _Meshes:
    def __init__(self) -> None:
        self.stored: list[dict[str, Any]] = []
        self._known: dict[object, tuple[int, Surface]] = {}

    def add(self, roof: Roof) -> tuple[int, Surface]:
        if roof.primitives not in self._known:
            surface = surface_of(roof)
            self._known[roof.primitives] = len(self.stored), surface
            self.stored.append(_mesh(surface, roof))
        return self._known[roof.primitives]


def _mesh(surface: Surface, roof: Roof) -> dict[str, Any]:
    """Centred, and scaled to one size as RMMD does. A face is its facet (-1 for a wall), then its rings."""
    solid = solid_of(surface)
    top, bottom, left, right = roof.bounds
    points = solid.vertices - ((left + right) / 2, (top + bottom) / 2, 0)
    faces = [[face.facet, *face.rings] for face in solid.faces if face.kind != "ground"]
    return {"points": np.rint(points * UNITS / roof.long_side).astype(int).tolist(), "faces": faces}


def _has_roofs(run: Run) -> bool:
    return run.has_samples and (run.split_folder / "test.jsonl").is_file()


def _split(runs: list[Run], queries: int, meshes: _Meshes, match: Matcher) -> dict[str, Any]:
    references = runs[0].references()
    chosen = {index: references[index] for index in chosen_indices(len(references), queries)}

    def gallery(roofs: list[Roof]) -> list[int]:
        return [meshes.add(roofs[index])[0] for index in chosen_indices(len(roofs), GALLERY_SIZE)]

    def beside(query: Roof, found: Nearest) -> dict[str, Any]:
        mesh, surface = meshes.add(found.sample)
        pairs = [[int(ours), int(theirs)] for ours, theirs in match(meshes.add(query)[1], surface)]
        return {"id": found.sample.id, "mesh": mesh, "distance": round(found.distance, 3), "pairs": pairs}

    def method(run: Run) -> dict[str, Any]:
        samples = run.samples()
        found = list(map(beside, chosen.values(), nearest(run, samples, chosen)))
        return {"label": run.label, "seed": run.seed, "gallery": gallery(samples), "nearest": found}

    return {
        "name": split_name(runs[0].split),
        "tested": len(references),
        "queries": [{"id": roof.id, "mesh": meshes.add(roof)[0]} for roof in chosen.values()],
        "gallery": gallery(references),
        "methods": [method(run) for run in runs],
    }
