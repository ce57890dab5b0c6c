"""The structure that best explains a true roof, found by search. It is what the networks learn."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.footprints.facets import FLAT_DEGREES, Facets
from roofbench.footprints.footprint import Floats, Footprint, Indices
from roofbench.footprints.kernels import integer, kernel
from roofbench.methods.footprints.learned.cut_numbers import described_cuts
from roofbench.methods.footprints.learned.cuts import split
from roofbench.methods.footprints.learned.outline import MOST_CUTS, Outline, faces_of
from roofbench.methods.footprints.learned.plans import (
    AREA,
    FACE,
    HIGH,
    LEFT,
    LOW,
    RIGHT,
    Plans,
    facet_at,
    overlap,
    plans_of,
    shared_area,
)  # fmt: skip
from roofbench.methods.footprints.learned.slopes import GABLE, RUNS, USUAL, lessons
from roofbench.methods.footprints.sides import DX, DY, LENGTH, X, Y

FLAT = math.tan(math.radians(FLAT_DEGREES))
_EXACTNESS = 0.3  # the share of a pair's worth that its overlap decides
_UNUSUAL = 0.03  # what a steep or a shallow side must gain in F1
_CUT_COST = 0.02


class Lessons(NamedTuple):
    cuts: list[tuple[Floats, np.ndarray]]
    """For each decision, the cuts on offer, and which are right with a (flat, pitched) roof."""
    slopes: list[tuple[Floats, Indices]]
    heights: list[tuple[Floats, Floats]]
    f1: float


class Truth(NamedTuple):
    plans: Plans
    planes: Floats


class Fit(NamedTuple):
    outline: Outline
    choices: Indices
    worth: float
    facets: int

    @property
    def is_pitched(self) -> int:
        return int(self.choices.any())


@kernel
def _worth(outline: Outline, choices: Indices, truth: Truth) -> tuple[float, int]:
    """The facets that pair, each counting a little less for a poor overlap, and the number of all."""
    arcs, planes = faces_of(outline.points, outline.starts, outline.sides, outline.side_of, choices)
    plans, worth = plans_of(arcs, len(planes)), 0.0
    for facet in range(len(plans.table)):
        for true in range(len(truth.planes)):
            share = overlap(plans, facet, truth.plans, true)
            worth += 1 - _EXACTNESS * (1 - share) if share else 0.0
    return worth, len(plans.table) if len(arcs) else 99


@kernel
def _fit_slopes(outline: Outline, truth: Truth, worth: float, facets: int) -> tuple[Indices, float, int]:
    """Start from the sides that the true roof rises from, and change one at a time while F1 gains.

    `worth` and `facets` are those of everything else in the comparison.
    """
    sides, choices = outline.sides, np.zeros(len(outline.sides), np.int64)
    for side in range(len(sides)):
        dx, dy, votes = sides[side, DX], sides[side, DY], 0
        for share in (0.1, 0.3, 0.5, 0.7, 0.9):
            along = share * sides[side, LENGTH]
            facet = facet_at(
                truth.plans, sides[side, X] + along * dx - 0.2 * dy, sides[side, Y] + along * dy + 0.2 * dx
            )
            a, b = truth.planes[facet, 0], truth.planes[facet, 1]
            votes += facet >= 0 and b * dx - a * dy > max(FLAT, 0.9 * math.sqrt(a * a + b * b))
        choices[side] = USUAL if votes >= 2 else GABLE
    own, count = _worth(outline, choices, truth)
    best = 2 * (worth + own) / (facets + count)
    # Gables come first, so that a slope does not make up for a wrong one.
    for kinds in (2, len(RUNS), 2):
        for side in range(len(sides) if best < 0.985 else 0):
            for choice in range(kinds):
                before, choices[side] = choices[side], choice
                if choice == before:
                    continue
                new_own, new_count = _worth(outline, choices, truth)
                f1 = 2 * (worth + new_own) / (facets + new_count)
                if f1 > best + 0.004 + _UNUSUAL * ((choice > USUAL) - (before > USUAL)):
                    best, own, count = f1, new_own, new_count
                else:
                    choices[side] = before
    return choices, own, count


@kernel
def _purity(region: Plans, truth: Truth) -> tuple[float, float]:
    """The share of a region that lies in facets which are mostly inside it, and in flat ones of those."""
    inside, flat = 0.0, 0.0
    for facet in range(len(truth.planes) if len(region.table) else 0):
        shared = shared_area(region, integer(0), truth.plans, facet)
        if shared >= 0.55 * truth.plans.table[facet, AREA]:
            share = shared / region.table[0, AREA]
            inside += share
            flat += share if truth.planes[facet, 0] ** 2 + truth.planes[facet, 1] ** 2 < FLAT**2 else 0
    return inside, flat


@kernel
def _fit_heights(arcs: Floats, planes: Floats, truth: Truth) -> tuple[float, float]:
    """The eaves' height and the slope that bring facets of unit slope nearest to the true roof."""
    plans, area, own, height, slope, sloped = plans_of(arcs, len(planes)), 1e-9, 0.0, 0.0, 0.0, 1e-9
    for facet in range(len(plans.table)):
        box, plane = plans.table[facet], planes[int(plans.table[facet, FACE])]
        cell, steepness = (
            (box[RIGHT] - box[LEFT]) * (box[HIGH] - box[LOW]),
            math.sqrt(plane[0] ** 2 + plane[1] ** 2),
        )
        for index in range(25):
            x = box[LEFT] + (box[RIGHT] - box[LEFT]) * (index // 5 + 0.45) / 5
            y = box[LOW] + (box[HIGH] - box[LOW]) * (index % 5 + 0.55) / 5
            true = facet_at(truth.plans, x, y)
            if true >= 0 and facet_at(plans, x, y) == facet:
                a, b, c = truth.planes[true, 0], truth.planes[true, 1], truth.planes[true, 2]
                area, height = area + cell, height + cell * (a * x + b * y + c)
                own += cell * (plane[0] * x + plane[1] * y + plane[2])
                if steepness > 0 and a * a + b * b > FLAT**2:
                    slope, sloped = slope + cell * math.sqrt(a * a + b * b) / steepness, sloped + cell
    return (height - own * slope / sloped) / area, slope / sloped


def _truth(facets: Facets) -> Truth:
    parts, owners = shapely.get_parts(facets.plans, return_index=True)
    rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    arcs = np.column_stack((points[:-1], points[1:], owners[part[ring[1:]]]))[ring[:-1] == ring[1:]]
    plans = plans_of(arcs, len(facets.planes))
    return Truth(plans, facets.planes[plans.table[:, FACE].astype(int)])


def _fit(outline: Outline, truth: Truth, others: list[Fit], is_flat: bool = False) -> Fit:
    if is_flat:
        choices = np.zeros(len(outline.sides), np.int64)
        return Fit(outline, choices, *_worth(outline, choices, truth))
    worth, facets = sum((one.worth for one in others), 0.0), sum(one.facets for one in others)
    return Fit(outline, *_fit_slopes(outline, truth, worth, facets + len(truth.planes)))


def _f1(fits: list[Fit], truth: Truth) -> float:
    return 2 * sum(one.worth for one in fits) / (sum(one.facets for one in fits) + len(truth.planes))


def lessons_of(footprint: Footprint, facets: Facets) -> Lessons | None:
    """Cuts off annexes one by one, for as long as one helps. None if the roof has no facet that counts."""
    whole = Outline.of(footprint.rings)
    truth = _truth(facets)
    if not len(truth.planes):
        return None
    annexes: list[Fit] = []
    rest, decisions = _fit(whole, truth, []), []
    while len(footprint.rings) == 1:
        cuts, rows = described_cuts(rest.outline.points, len(annexes))
        right, f1, good = np.zeros((len(rows), 2), bool), _f1([*annexes, rest], truth), []
        for index in range(1, len(cuts) if f1 < 0.97 and len(annexes) < MOST_CUTS else 0):
            small, large = split(rest.outline.points, cuts[index])
            annex = Outline.of((small,))
            region = plans_of(faces_of(*annex, np.zeros(len(annex.sides), np.int64))[0], 1)
            inside, flat = _purity(region, truth)
            if inside > 0.7:
                first = _fit(annex, truth, annexes, is_flat=flat > inside / 2)
                second = _fit(Outline.of((large,)), truth, [*annexes, first])
                gain = _f1([*annexes, first, second], truth) - f1 - _CUT_COST * (1 + first.is_pitched)
                if gain > 0 and first.worth:
                    good.append((gain + 0.05 * (1 - first.is_pitched), index, region, first, second))
        taken: list[Plans] = []
        good.sort(key=lambda one: -one[0])
        for _, index, region, first, _ in good:
            if all(shared_area(region, 0, other, 0) < 0.2 for other in taken):
                right[index, first.is_pitched] = True
                taken.append(region)
        right[0, rest.is_pitched] = not good
        decisions.append((rows, right))
        if not good:
            break
        annexes.append(good[0][3])
        rest = good[0][4]
    slopes, heights, level = [], [], 0.0
    for fit in (rest, *annexes):
        is_annex = fit is not rest
        if fit.is_pitched:
            slopes.append(
                (
                    lessons(fit.outline.sides, -1.0 if is_annex else fit.outline.without(whole), fit.choices),
                    fit.choices,
                )
            )
        eaves, slope = _fit_heights(*faces_of(*fit.outline, fit.choices), truth)
        level = level if is_annex else eaves
        wanted = (math.log(slope) if slope else math.nan, eaves - level if is_annex else math.nan)
        heights.append((fit.outline.described(fit.choices, rest.outline), np.array(wanted)))
    return Lessons(decisions, slopes, heights, _f1([*annexes, rest], truth))
