"""How far the faces of a mesh lie off the planes that they stand for.

Every triangle is planar, so faces are first put together: two that share an edge and fold by little are meant
as one facet. A facet's error is the root mean square distance of its faces' vertices from the closest plane.
"""

import math
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from roofbench.metrics.metric import Job, Measured, Metric
from roofbench.roofs.surface import Shape, Surface

MOST_FOLD = math.radians(15)
"""Less than the fold at a hip of 11 degrees' pitch."""


def measure(job: Job) -> Measured:
    return Measured(fmean(map(planarity, job.samples)))


def planarity(shape: Shape) -> float:
    """The root mean square over the roof's area, as a share of its long side. Primitives are planar."""
    if not isinstance(shape, Surface):
        return 0.0
    from roofbench.roofs.recovery import TOLERANCE, is_square, long_side_of

    size = long_side_of(shape) or 1
    # Reading a mesh flattens its slightest folds, and keeps their size as `warp`.
    folded = (
        0.0
        if is_square(shape)
        else _mean_square([facet.rings[0] for facet in shape.facets], TOLERANCE * size)
    )
    return math.sqrt(shape.warp**2 + folded) / size


def _mean_square(outlines: list[NDArray], reach: float) -> float:
    face = np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines])
    points = np.concatenate(outlines) - outlines[0][0]
    following = np.concatenate([np.roll(outline, -1, axis=0) for outline in outlines]) - outlines[0][0]
    normals = _sums(np.cross(points, following), face) / 2
    areas = np.linalg.norm(normals, axis=1).clip(1e-300)
    facet = _facets(points, face, normals / areas[:, None], reach)[face]
    weights = (areas / np.bincount(face))[face, None]
    offsets = points - (_sums(weights * points, facet) / _sums(weights, facet))[facet]
    spreads = _sums((weights * offsets)[:, :, None] * offsets[:, None], facet)
    return float(np.linalg.eigvalsh(spreads)[:, 0].clip(0).sum() / areas.sum())


def _facets(points: NDArray, face: NDArray, normals: NDArray, reach: float) -> NDArray:
    """Each face's facet. Faces share an edge if each has two vertices within reach of the other's."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    pairs = KDTree(points).query_pairs(reach, output_type="ndarray")
    point, other = np.concatenate((pairs, pairs[:, ::-1])).T
    is_slight = np.abs((normals[face[point]] * normals[face[other]]).sum(axis=1)) > math.cos(MOST_FOLD)
    point, neighbour = np.divmod(np.unique((point * len(normals) + face[other])[is_slight]), len(normals))
    shared = coo_array((np.ones(len(point)), (face[point], neighbour)), (len(normals),) * 2).tocsr()
    return connected_components(shared.minimum(shared.T) >= 2, directed=False)[1]


def _sums(values: NDArray, groups: NDArray) -> NDArray:
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


METRIC = Metric(
    "planarity",
    "Planarity error",
    "How far a sample's faces lie off the planes of its facets, as a share of its long side.",
    format=".3%",
    diagnostic=True,
    measure=measure,
    position=90,
)
