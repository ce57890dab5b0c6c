"""Every primitive whose sides lie on a surface's lines, and which stays mostly within its footprint."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.data.importing.faces import Floats
from roofbench.data.importing.fit.cells import OUTSIDE, Grid, summed, within
from roofbench.data.importing.fit.lines import Lines

MIN_WIDTH = 0.8
_MIN_INSIDE = 0.85
_MAX_LONE_ENDS = 4


class Pool(NamedTuple):
    """Primitives, and for each the range of cells that it covers."""

    rows: Floats
    windows: NDArray[np.int64]


def candidates(grid: Grid, lines: Lines) -> Pool:
    """Largest first."""
    sloped_y, sloped_x = _between_eaves(*lines.eaves[:2]), _between_eaves(*lines.eaves[2:])
    cut_y, cut_x = (_spans(cuts, cuts, np.zeros((len(cuts), len(cuts)))) for cuts in lines.cuts)
    half_y, half_x = (_one_end_hidden(lines, axis) for axis in (0, 1))
    # Gables come first, and so win ties.
    pairs = (sloped_y, cut_x), (cut_y, sloped_x), (sloped_y, sloped_x), (sloped_y, half_x), (half_y, sloped_x)
    both = np.vstack([np.hstack((np.repeat(y, len(x), axis=0), np.tile(x, (len(y), 1)))) for y, x in pairs])
    rows = both[:, [0, 1, 3, 4, 2, 5]]
    windows = np.hstack((grid.y.searchsorted(rows[:, :2]), grid.x.searchsorted(rows[:, 2:4])))
    table = summed(grid.areas * (grid.sides != OUTSIDE))
    inside = within.py_func(table, *windows.T)
    kept = np.flatnonzero(inside >= _MIN_INSIDE * (rows[:, 1] - rows[:, 0]) * (rows[:, 3] - rows[:, 2]))
    kept = kept[np.argsort(-inside[kept].round(3), kind="stable")]
    return Pool(np.ascontiguousarray(rows[kept]), windows[kept])


def _between_eaves(low: Floats, high: Floats) -> Floats:
    """Each pair of opposite eaves, with the pitch of the larger facet."""
    return _spans(low[:, 0], high[:, 0], np.where(low[:, 2:] >= high[:, 2], low[:, 1:2], high[:, 1]))


def _one_end_hidden(lines: Lines, axis: int) -> Floats:
    """A hip may show one end only. Its other end then has no eaves to go by, and takes a straight edge."""
    low, high, cuts = lines.eaves[2 * axis], lines.eaves[2 * axis + 1], lines.cuts[axis]
    unseen = np.column_stack((cuts, np.zeros((len(cuts), 2))))
    return np.vstack(
        (_between_eaves(low[:_MAX_LONE_ENDS], unseen), _between_eaves(unseen, high[:_MAX_LONE_ENDS]))
    )


def _spans(low: Floats, high: Floats, pitches: Floats) -> Floats:
    first, second = np.nonzero(high - low[:, None] >= MIN_WIDTH)
    return np.column_stack((low[first], high[second], pitches[first, second]))
