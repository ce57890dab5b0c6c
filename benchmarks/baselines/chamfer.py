"""The Chamfer metrics with a KD-tree query for every pair: the tests' oracle and the benchmark's baseline."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree


def all_distances(clouds: NDArray, others: NDArray) -> NDArray[np.float64]:
    """Each cloud is (3, points). Its tree is built only once."""
    trees, other_trees = ([KDTree(cloud.T) for cloud in side] for side in (clouds, others))
    return np.array([[_one_way(a, b) + _one_way(b, a) for b in other_trees] for a in trees])


def mmd_coverage_and_1nna(references: NDArray, samples: NDArray) -> tuple[float, float, float]:
    pooled = np.concatenate((references, samples))
    distances, is_reference = all_distances(pooled, pooled), np.arange(len(pooled)) < len(references)
    across = distances[is_reference][:, ~is_reference]
    np.fill_diagonal(distances, np.inf)
    accuracy = np.mean(is_reference[distances.argmin(axis=1)] == is_reference)
    return across.min(axis=1).mean(), len(set(across.argmin(axis=0))) / len(references), float(accuracy)


def _one_way(tree: KDTree, other: KDTree) -> float:
    return np.square(other.query(tree.data)[0]).mean()
