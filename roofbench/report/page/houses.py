"""The houses that the page draws: galleries, and each test roof beside every method's nearest sample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from roofbench.choice import chosen_indices
from roofbench.data.splits import LEADERBOARD
from roofbench.report import glossary
from roofbench.report.captions import split_name
from roofbench.report.comparison import Entry
from roofbench.report.selection import experiment, fixed_order, grouped
from roofbench.report.shown import Nearest, first_runs, nearest
from roofbench.roofs.mesh import solid_of
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Shape, Surface
from roofbench.runs.frame import scores_frame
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
    meshes, stored = _Meshes(), sorted((run for run in runs if run.has_samples), key=fixed_order)
    experiments = sorted(
        grouped(stored, experiment).items(), key=lambda item: (item[0] == LEADERBOARD, item[0])
    )
    shown = [first_runs(own) for _, own in experiments]
    queries = max(min(MAX_QUERIES, MAX_PAIRS // max(sum(map(len, shown)), 1)), 1)
    return {"splits": [_split(own, queries, meshes, match) for own in shown], "meshes": meshes.stored}


class _Meshes:
    def __init__(self) -> None:
        self.stored: list[dict[str, Any]] = []
        self._known: dict[object, tuple[int, Surface]] = {}

    def add(self, shape: Shape) -> tuple[int, Surface]:
        key = shape.primitives if isinstance(shape, Roof) else shape
        if key not in self._known:
            self._known[key] = len(self.stored), (surface := surface_of(shape))
            self.stored.append(_mesh(surface))
        return self._known[key]


def _mesh(surface: Surface) -> dict[str, Any]:
    """Centred, and scaled to one size as RMMD does. A face is its facet (-1 for a wall), then its rings."""
    solid = solid_of(surface)
    if not solid.faces:
        return {"points": [], "faces": []}
    low, high = solid.vertices[:, :2].min(axis=0), solid.vertices[:, :2].max(axis=0)
    points = (solid.vertices - (*(low + high) / 2, 0)) * UNITS / (high - low).max()
    faces = [[face.facet, *face.rings] for face in solid.faces if face.kind != "ground"]
    return {"points": np.rint(points).astype(int).tolist(), "faces": faces}


def _split(runs: list[Run], queries: int, meshes: _Meshes, match: Matcher) -> dict[str, Any]:
    """Published runs on real roofs have no test roofs on disk, and get galleries alone."""
    references = runs[0].references() if runs[0].has_references else []
    chosen = {index: references[index] for index in chosen_indices(len(references), queries)}

    def gallery(shapes: list[Shape]) -> list[int]:
        return [meshes.add(shapes[index])[0] for index in chosen_indices(len(shapes), GALLERY_SIZE)]

    def beside(query: Shape, found: Nearest) -> dict[str, Any]:
        mesh, surface = meshes.add(found.sample)
        pairs = [[int(ours), int(theirs)] for ours, theirs in match(meshes.add(query)[1], surface)]
        return {"id": found.sample.id, "mesh": mesh, "distance": round(found.distance, 3), "pairs": pairs}

    def method(run: Run) -> dict[str, Any]:
        samples, entry = run.samples(), Entry([run], scores_frame([run]))
        marks = [*["control"] * (run.role == "control"), *map(glossary.over_limit, entry.excesses)]
        found = list(map(beside, chosen.values(), nearest(run, samples, chosen)))
        shown = {"gallery": gallery(samples), "nearest": found}
        return {"label": run.label, "marks": marks, "seed": run.seed, **shown}

    return {
        "name": split_name(runs[0].split),
        "tested": len(references),
        "queries": [{"id": roof.id, "mesh": meshes.add(roof)[0]} for roof in chosen.values()],
        "gallery": gallery(references),
        "methods": [method(run) for run in runs],
    }
