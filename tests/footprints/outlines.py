"""Outlines for the tests, plain and awkward, and the check that a roof tiles one."""

import numpy as np
import shapely
from shapely import affinity

from roofbench.footprints.facets import Facets
from roofbench.footprints.footprint import Footprint


def footprint(*rings):
    return Footprint.of("house", shapely.Polygon(rings[0], rings[1:]))


def box(length, width):
    return footprint([(0, 0), (length, 0), (length, width), (0, width)])


ELL = footprint([(0, 0), (16, 0), (16, 8), (6, 8), (6, 14), (0, 14)])
COURTYARD = footprint([(0, 0), (30, 0), (30, 24), (0, 24)], [(8, 8), (22, 8), (22, 16), (8, 16)])


def _largest(geometry):
    return max(shapely.get_parts(geometry), key=lambda part: part.area)


def star(rng):
    count = rng.integers(3, 30)
    angles = (np.arange(count) + rng.uniform(0, 0.45, count)) * 2 * np.pi / count
    return shapely.Polygon(rng.uniform(2, 15, (count, 1)) * np.column_stack((np.cos(angles), np.sin(angles))))


def cells(rng):
    """Squares of a grid, so that nearly all events tie. Some have courtyards."""
    squares = [shapely.box(x, y, x + 3, y + 3) for x, y in 3 * rng.integers(0, 6, (rng.integers(1, 45), 2))]
    # Shrinking parts rings that touch in a point.
    return _largest(shapely.union_all(squares).buffer(-0.25, join_style="mitre"))


def regular(rng):
    return shapely.Point(0, 0).buffer(8, quad_segs=rng.integers(1, 16))


def colinear(rng):
    return cells(rng).segmentize(rng.uniform(1, 4))


def surveyed(rng):
    """Nearly square and nearly in line, by anything from a hair to a hand."""
    return Footprint.of("", colinear(rng)).shaken(10 ** rng.uniform(-7, -1), rng).polygon()


def far_away(rng):
    return affinity.translate(affinity.rotate(cells(rng), rng.uniform(0, 90)), 5e5, 6e6)


def sliver(rng):
    return affinity.scale(star(rng), 3, 0.05)


def pierced(rng):
    yards = [affinity.translate(affinity.scale(star(rng), 0.2, 0.2), x, 0) for x in (-8, 0, 8)]
    return _largest(shapely.box(-14, -6, 14, 6) - shapely.union_all(yards))


KINDS = [star, cells, regular, colinear, surveyed, far_away, sliver, pierced]


def assert_tiles(roof, outline):
    plans = np.array(
        [shapely.Polygon(one.rings[0][:, :2], [r[:, :2] for r in one.rings[1:]]) for one in roof.facets]
    )
    polygon = outline.polygon()
    slack = 5e-4 * polygon.length
    assert shapely.is_valid(plans).all()
    assert shapely.coverage_is_valid(plans)
    assert abs(shapely.area(plans).sum() - polygon.area) < slack
    assert (shapely.union_all(plans) ^ polygon).area < slack
    for facet in roof.facets:
        points = np.concatenate(facet.rings)
        assert np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[2] < 1e-6
        assert points[:, 2].min() > -0.5


def areas(roof):
    return sorted(shapely.area(Facets.of(roof).plans).round(2).tolist())
