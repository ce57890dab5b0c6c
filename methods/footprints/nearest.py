"""The roofs of the most similar training footprints, turned, mirrored and stretched to fit."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
import torch

from roofbench.footprints.footprint import Floats, Footprint, footprint_of
from roofbench.methods.footprints.base import FootprintMethod
from roofbench.methods.footprints.sides import axis_of, marked, sides_of
from roofbench.methods.shared.base import WEIGHTS_FILE
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step
from roofbench.methods.shared.tensor_file import read_tensors, write_tensors
from roofbench.roofs.file import shape_from_json, shape_to_json
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.surface import Facet, Shape, Surface

_CELLS = 20
_GRID = np.mgrid[0:_CELLS, 0:_CELLS].reshape(2, -1).T * 2 / _CELLS - 1 + 1 / _CELLS
_SIZE_WEIGHT = 0.5 * _CELLS
_POSES = [
    np.diag(signs)[order] for signs in itertools.product((1, -1), repeat=2) for order in ([0, 1], [1, 0])
]


def _box(footprint: Footprint) -> tuple[Floats, Floats]:
    """The middle of the footprint's own bounding box, and the rows that lead from there to its sides."""
    x, y, _ = axis_of(sides_of(*marked(footprint.rings))[0])
    axes = np.array([[x, y], [-y, x]])
    along = footprint.rings[0] @ axes.T
    return (along.min(axis=0) + along.max(axis=0)) / 2 @ axes, axes * np.ptp(along, axis=0)[:, None] / 2


def _look(footprint: Footprint, middle: Floats, axes: Floats) -> Floats:
    """Which cells of the box the footprint covers, and the box's size."""
    cells = shapely.contains_xy(footprint.polygon(), _GRID @ axes + middle)
    return np.append(cells, _SIZE_WEIGHT * np.log(np.hypot(*axes.T))).astype(np.float32)


class Nearest(FootprintMethod):
    label = "Nearest footprint"
    role = "control"
    roofs: list
    """As JSON, with each one's box stretched to the square from -1 to 1."""
    looks: np.ndarray

    def stages(self, items: Sequence[Surface], random: Random) -> Iterator[Step]:
        looks, self.roofs = [], []
        for roof in items:
            middle, axes = _box(footprint := footprint_of(roof))
            looks.append(_look(footprint, middle, axes))
            inverse = np.linalg.inv(axes)
            self.roofs.append(shape_to_json(_moved(roof, roof.id, inverse, -middle @ inverse)))
        self.looks = np.array(looks)
        yield from ()

    def draw(self, footprints: Sequence[Footprint], answers: int, random: Random) -> list[list[Surface]]:
        squares, drawn = (self.looks**2).sum(axis=1), []
        for footprint in footprints:
            middle, axes = _box(footprint)
            distances = (
                squares
                - 2 * np.array([_look(footprint, middle, pose @ axes) for pose in _POSES]) @ self.looks.T
            )
            drawn.append(
                [
                    _moved(
                        shape_from_json(self.roofs[index]),
                        footprint.id,
                        _POSES[distances[:, index].argmin()] @ axes,
                        middle,
                    )
                    for index in distances.min(axis=0).argsort(kind="stable")[:answers]
                ]
            )
        return drawn

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS_FILE, {"looks": torch.from_numpy(self.looks)}, self.roofs)

    def load(self, folder: Path) -> None:
        tensors, self.roofs = read_tensors(folder / WEIGHTS_FILE)
        self.looks = tensors["looks"].numpy()


def _moved(roof: Shape, name: str, matrix: np.ndarray, shift: Floats) -> Surface:
    def moved(ring: Floats) -> Floats:
        return np.column_stack((ring[:, :2] @ matrix + shift, ring[:, 2])).round(6)

    return Surface(name, tuple(Facet(tuple(map(moved, facet.rings))) for facet in surface_of(roof).facets))


METHOD = Nearest
