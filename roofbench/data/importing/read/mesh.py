"""What the reader of each mesh format gives."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roofbench.data.importing.faces import Floats


class Mesh(NamedTuple):
    """One object, as yet unchecked. `corners` holds the vertex numbers of all its polygons, end to end."""

    name: str
    vertices: Floats
    corners: ArrayLike
    sizes: ArrayLike

    @classmethod
    def of_polygons(cls, name: str, vertices: Floats, polygons: np.ndarray | Sequence[Any]) -> "Mesh":
        if isinstance(polygons, np.ndarray) and polygons.ndim == 2:
            return cls(name, vertices, polygons.ravel(), np.full(len(polygons), polygons.shape[1]))
        return cls(name, vertices, list(chain.from_iterable(polygons)), list(map(len, polygons)))


class MeshFile(NamedTuple):
    """`unit`, in metres, and `up` are what the file or its format declares."""

    meshes: list[Mesh]
    unit: float = 1.0
    up: str | None = None
