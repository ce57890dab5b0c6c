"""A building's polygons, checked and packed into flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from roofbench.errors import RoofbenchError

MAX_COORDINATE = 1e9

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class BrokenBuildingError(RoofbenchError):
    """One building cannot be used; the rest of its file can."""


@dataclass(frozen=True, eq=False)
class Faces:
    """Polygons in flat arrays. A face's first ring is its outline and any others are holes."""

    points: Floats
    ring_sizes: Indices
    face_sizes: Indices

    @classmethod
    def of_rings(cls, faces: Sequence[Sequence[Floats]]) -> "Faces":
        rings = list(chain.from_iterable(faces))
        return cls._checked(np.concatenate(rings) if rings else np.empty((0, 3)), *_sizes(faces))

    @classmethod
    def of_indices(cls, vertices: Floats, faces: Sequence[Sequence[Sequence[int]]]) -> "Faces":
        corners = list(chain.from_iterable(chain.from_iterable(faces)))
        return cls._checked(_at(vertices, corners), *_sizes(faces))

    @classmethod
    def of_corners(cls, vertices: Floats, corners: ArrayLike, sizes: ArrayLike) -> "Faces":
        """Polygons without holes, from their vertex numbers end to end."""
        sizes = np.asarray(sizes, dtype=np.intp)
        return cls._checked(_at(vertices, corners), sizes, np.ones_like(sizes))

    @classmethod
    def joined(cls, parts: Sequence["Faces"]) -> "Faces":
        columns = zip(*((part.points, part.ring_sizes, part.face_sizes) for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    @classmethod
    def _checked(cls, points: Floats, ring_sizes: Indices, face_sizes: Indices) -> "Faces":
        if not (np.abs(points) <= MAX_COORDINATE).all():
            raise BrokenBuildingError(f"a coordinate is not a finite number within {MAX_COORDINATE:,.0f}")
        everything = cls(points, ring_sizes, face_sizes)
        # Published models often hold collapsed rings, which cover nothing.
        has_area = ring_sizes >= 3
        usable = everything._with_rings(has_area & has_area[everything._outlines][everything._face_of_ring])
        if not len(usable):
            raise BrokenBuildingError("it has no face of three or more vertices")
        return usable

    def __len__(self) -> int:
        return len(self.face_sizes)

    @cached_property
    def _face_of_ring(self) -> Indices:
        return np.repeat(np.arange(len(self)), self.face_sizes)

    @cached_property
    def _outlines(self) -> Indices:
        return np.cumsum(self.face_sizes) - self.face_sizes

    @cached_property
    def _ring_starts(self) -> Indices:
        return np.cumsum(self.ring_sizes) - self.ring_sizes

    @cached_property
    def starts(self) -> Indices:
        """Where each face's points begin."""
        return self._ring_starts[self._outlines]

    @cached_property
    def face_of_point(self) -> Indices:
        return np.repeat(self._face_of_ring, self.ring_sizes)

    @cached_property
    def following_index(self) -> Indices:
        """For each point, the next one round its ring."""
        after, starts = np.arange(1, len(self.points) + 1), self._ring_starts
        after[starts + self.ring_sizes - 1] = starts
        return after

    @property
    def following(self) -> Floats:
        return self.points[self.following_index]

    def corner_numbers(self) -> Indices:
        """A number for each point, shared by those in the same place."""
        order, numbers = np.lexsort(self.points.T), np.zeros(len(self.points), dtype=np.intp)
        numbers[order[1:]] = np.cumsum(np.diff(self.points[order], axis=0).any(axis=1))
        return numbers

    def moved(self, points: Floats) -> "Faces":
        return Faces(points, self.ring_sizes, self.face_sizes)

    def only(self, kept: NDArray[np.bool_]) -> "Faces":
        return self._with_rings(kept[self._face_of_ring])

    def grouped(self, group_of_face: Indices) -> list["Faces"]:
        """The faces of each group, numbered from 0."""

        def split(values: NDArray[Any], groups: Indices) -> list[NDArray[Any]]:
            return np.split(values[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1])

        columns = (
            split(self.points, group_of_face[self.face_of_point]),
            split(self.ring_sizes, group_of_face[self._face_of_ring]),
            split(self.face_sizes, group_of_face),
        )
        return [Faces(*arrays) for arrays in zip(*columns, strict=True)]

    def _with_rings(self, kept: NDArray[np.bool_]) -> "Faces":
        if kept.all():
            return self
        sizes = np.bincount(self._face_of_ring[kept])
        return Faces(self.points[np.repeat(kept, self.ring_sizes)], self.ring_sizes[kept], sizes[sizes > 0])

    def signed_normals(self) -> Floats:
        """Each outline's normal by Newell's method, as long as its area."""
        a, b = self.points - self.points[0], self.following - self.points[0]
        crossed = a[:, [1, 2, 0]] * b[:, [2, 0, 1]] - a[:, [2, 0, 1]] * b[:, [1, 2, 0]]
        return np.add.reduceat(crossed, self._ring_starts)[self._outlines] / 2

    @cached_property
    def normals(self) -> Floats:
        """Upward, whatever the winding."""
        normals = self.signed_normals()
        return np.where(normals[:, 2:] < 0, -normals, normals)

    @cached_property
    def centres(self) -> Floats:
        return np.add.reduceat(self.points, self.starts) / np.bincount(self.face_of_point)[:, None]

    def plans(self) -> NDArray[np.object_]:
        """Each face seen from above, as a valid shapely geometry."""
        ring_of_point = np.repeat(np.arange(len(self.ring_sizes)), self.ring_sizes)
        rings = shapely.linearrings(self.points[:, :2], indices=ring_of_point)
        plans = shapely.polygons(rings, indices=self._face_of_ring)
        invalid = ~shapely.is_valid(plans)
        if invalid.any():
            plans[invalid] = shapely.make_valid(plans[invalid], method="structure", keep_collapsed=False)
        return plans


def _sizes(faces: Sequence[Sequence[Any]]) -> tuple[Indices, Indices]:
    ring_sizes = np.array([len(ring) for face in faces for ring in face], dtype=np.intp)
    return ring_sizes, np.array([len(face) for face in faces if len(face)], dtype=np.intp)


def _at(vertices: Floats, corners: ArrayLike) -> Floats:
    indices = np.asarray(corners)
    if not len(indices):
        raise BrokenBuildingError("it has no faces")
    if indices.dtype.kind not in "iuf" or indices.ndim != 1 or (indices != indices.round()).any():
        raise BrokenBuildingError("a face is not a list of vertex numbers")
    if indices.min() < 0 or indices.max() >= len(vertices):
        raise BrokenBuildingError(f"a face names a vertex beyond the {len(vertices):,} that exist")
    return vertices[indices.astype(np.intp)]
