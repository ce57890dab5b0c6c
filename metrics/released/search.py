"""The nearest of many roofs by the released distance. It is exact: bounds skip only what cannot win."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from roofbench.metrics.released.bounds import Lanes, in_lanes, lower_bounds
from roofbench.metrics.released.matching import distance
from roofbench.metrics.released.packing import LEAST_PENALTY, Corners, Described, describe, pack
from roofbench.metrics.shared.threads import in_threads
from roofbench.roofs.surface import Shape

SHELF = 1024
"""Roofs whose bounds are worked out together: they fit a core's cache."""


class Nearest(NamedTuple):
    """For each query: the least distance, the roof that gives it, and which view of the query does."""

    distance: NDArray[np.float64]
    sample: NDArray[np.int64]
    symmetry: NDArray[np.int64]


class _Shelf(NamedTuple):
    numbers: NDArray[np.int64]
    facets: range
    corners: Corners
    lanes: Lanes


class Index:
    """Roofs to search among, shelved by their number of facets."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        distinct: dict[tuple, tuple[int, Described]] = {}
        for number, roof in enumerate(map(describe, shapes)):
            distinct.setdefault((roof.points.tobytes(), roof.counts.tobytes(), *roof[2:]), (number, roof))
        entries = sorted(distinct.values(), key=lambda entry: len(entry[1].counts))
        self._shelves = []
        for first in range(0, len(entries), SHELF):
            numbers, roofs = zip(*entries[first : first + SHELF], strict=True)
            facets, corners = range(len(roofs[0].counts), len(roofs[-1].counts) + 1), pack(roofs)
            self._shelves.append(_Shelf(np.array(numbers), facets, corners, in_lanes(corners)))

    def nearest(
        self,
        queries: Sequence[Sequence[Shape]],
        ignored: Sequence[Sequence[int]] = (),
        within: float = np.inf,
    ) -> Nearest:
        """Each query is one or more views of a roof. Ties go to the earlier view, then the earlier roof.

        `ignored` holds, for each query, the numbers of the roofs that it may not find. A distance beyond
        `within` is given as `within`, which is much quicker to establish.
        """
        pairs = zip_longest(queries, ignored, fillvalue=())
        results = in_threads(lambda pair: self._nearest(*pair, within), pairs)
        found = tqdm(results, "Nearest roofs", len(queries), unit="roof", delay=2, leave=False, disable=None)
        distances, views, numbers = zip(*found, strict=True)
        return Nearest(np.array(distances), np.array(numbers), np.array(views))

    def _nearest(
        self, shapes: Sequence[Shape], ignored: Sequence[int], within: float
    ) -> tuple[float, int, int]:
        views = pack([describe(shape) for shape in shapes])
        visits = sorted(
            (_count_bound(facets, shelf.facets), view, place)
            for view, facets in enumerate(np.diff(views.first_facet).tolist())
            for place, shelf in enumerate(self._shelves)
        )
        best = (within, 0, 0)
        for bound, view, place in visits:
            if bound > best[0]:
                break
            numbers, _, corners, lanes = self._shelves[place]
            bounds = lower_bounds(views, view, corners, lanes)
            if ignored:
                bounds[np.isin(numbers, ignored)] = np.inf
            while bounds[roof := int(bounds.argmin())] <= best[0] and np.isfinite(bounds[roof]):
                best = min(best, (distance(views, view, corners, roof), view, numbers[roof]))
                bounds[roof] = np.inf
        return best


def _count_bound(facets: int, others: range) -> float:
    """The facets that one roof has beyond the other's number must each pay the penalty."""
    nearest = min(max(facets, others[0]), others[-1])
    return abs(facets - nearest) / max(facets, nearest, 1) * LEAST_PENALTY / 4
