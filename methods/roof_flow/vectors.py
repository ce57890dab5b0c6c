"""Roof-Flow's view of a roof: a vector for each primitive, and many stretched variants of a training roof.

The largest primitive is the main one, and comes first. The others are measured against it, so that a wing
looks the same on a house of any size:

    features  main primitive              any other primitive
    0-3       log aspect, log width, 0, 0 each side's offset from the main one's, finest near 0
    4-5       log slope, its ends' ratio  log ratios to the main slopes, facing y and facing x
    6-7       hip, ridge along x (+-1)    the same
    8-13      0                           whether it claims each kind of relation (+-1)
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from roofbench.methods.roof_flow.relations import KINDS, LEVEL, Array, projected, relations, sides_of, slope
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import upright
from roofbench.roofs.validity import is_valid

FEATURES = 8 + KINDS

# Each feature is centred on a usual value, and has a unit that the flow's noise matches.
_JOG, _JOG_UNIT = 0.15, 0.65
_USUAL_ASPECT, _ASPECT_UNIT = 1.6, 0.25
_USUAL_SLOPE, _SLOPE_UNIT = 0.7, 0.25
_USUAL_WIDTH, _WIDTH_UNIT = 10.0, 0.4
_LARGEST_FEATURE = 30.0

_HOLDS_WITHIN = 0.011  # metres; files are often rounded to centimetres
_PITCH_SPREAD = 0.05
_CLEARANCE = 0.02  # of the long side; beyond the reach within which sides are made colinear
_TRIES = 8


def variants(
    roofs: Sequence[Roof], size: int, stretch: float, shift: float, part_share: float, seed: int
) -> dict[int, Array]:
    """For each primitive count, (`size`, count, FEATURES) vectors.

    Besides the roofs there are their parts: the valid roofs that are left when one primitive is removed.
    A part has `part_share` of a whole roof's weight; they also fill in a count that the training set lacks.
    """
    rng = np.random.default_rng(seed)
    sources = defaultdict(list)
    for roof in roofs:
        sources[len(roof.primitives)].append((roof, 1.0))
        for part in _parts(roof) if part_share else ():
            sources[len(part.primitives)].append((part, part_share))
    pools = {}
    for count, weighted in sorted(sources.items()):
        weights = np.array([weight for _, weight in weighted])
        shares = rng.multinomial(size, weights / weights.sum())
        drawn = zip(weighted, shares, strict=True)
        pools[count] = np.concatenate(
            [_varied(upright(roof), n, stretch, shift, rng) for (roof, _), n in drawn if n]
        )
    return pools


def decoded(vectors: Array) -> tuple[list[Primitive], NDArray[np.bool_]]:
    """The raw primitives of (count, FEATURES) vectors, whose boxes may be empty, and their claims."""
    vectors = vectors.clip(-_LARGEST_FEATURE, _LARGEST_FEATURE)
    main = vectors[0]
    width = _USUAL_WIDTH * np.exp(main[1] * _WIDTH_UNIT)
    length = width * _USUAL_ASPECT * np.exp(main[0] * _ASPECT_UNIT)
    jogs = np.vstack(([0] * 4, _JOG * np.sinh(vectors[1:, :4] * _JOG_UNIT)))
    sides = (jogs + np.tile([0, 1], 2)) * np.repeat([width, length], 2)
    steepness = main[4:6].cumsum() + np.vstack(([0, 0], vectors[1:, 4:6]))
    pitches = np.degrees(np.arctan(_USUAL_SLOPE * np.exp(steepness * _SLOPE_UNIT)))
    primitives = []
    for box, facing, (hip, along_x) in zip(
        sides.tolist(), pitches.tolist(), vectors[:, 6:8] > 0, strict=True
    ):
        pitch, end_pitch = facing if along_x else reversed(facing)
        x, y = (box[2], box[3]), (box[0], box[1])
        primitives.append(Primitive("x" if along_x else "y", x, y, pitch, end_pitch if hip else None))
    return primitives, np.vstack(([False] * KINDS, vectors[1:, 8:] > 0))


def _parts(roof: Roof) -> list[Roof]:
    whole = roof.primitives
    parts = (Roof(roof.id, whole[:index] + whole[index + 1 :]) for index in range(len(whole)))
    return [part for part in parts if is_valid(part)] if len(whole) > 2 else []


def _varied(roof: Roof, number: int, stretch: float, shift: float, rng: np.random.Generator) -> Array:
    sides, (rows, parties) = sides_of(roof.primitives), relations(roof.primitives)
    held = np.abs(rows @ sides) < _HOLDS_WITHIN
    drawn = _stretched(sides, rows[held], _TRIES * number, stretch, rng)
    drawn += projected(rng.normal(0, shift * roof.long_side, drawn.shape), rows[held])
    # Relations that fail may come to fail the other way, which gives new kinds of roof. But a low gable
    # stays low, and primitives still meet and stick out.
    gables = [one.shape == "gable" for one in roof.primitives]
    ranked = rows[~held & parties[:, gables, LEVEL].any(1)]
    (source,) = _clearances(sides[None])
    least = np.where(source >= 0, source.clip(max=_CLEARANCE * roof.long_side) - 1e-6, -np.inf)
    kept = drawn[(_clearances(drawn) >= least).all(1) & ((drawn @ ranked.T) * (ranked @ sides) > 0).all(1)]
    boxes = np.resize(kept if len(kept) else sides, (number, len(roof.primitives), 2, 2))
    extent = np.diff(boxes[:, :1])
    jogs = ((boxes - boxes[:, :1]) / extent).reshape(number, -1, 4)
    width, length = extent.reshape(number, 2).T
    slopes = [
        [slope(pitch) if pitch else np.nan for pitch in one.raw_pitches[::2]] for one in roof.primitives
    ]
    steepness = np.log(np.divide(slopes, _USUAL_SLOPE)) / _SLOPE_UNIT
    main = np.nan_to_num(steepness[0], nan=steepness[0, 0])

    vectors = np.zeros((*boxes.shape[:2], FEATURES))
    vectors[:, 1:, :4] = np.arcsinh(jogs[:, 1:] / _JOG) / _JOG_UNIT
    vectors[:, 1:, 4:6] = np.nan_to_num(steepness[1:] - main)
    vectors[:, 0, 0] = np.log(length / width / _USUAL_ASPECT) / _ASPECT_UNIT
    vectors[:, 0, 1] = np.log(width / _USUAL_WIDTH) / _WIDTH_UNIT
    vectors[:, 0, 4] = main[0] + rng.normal(0, _PITCH_SPREAD / _SLOPE_UNIT, number)
    vectors[:, 0, 5] = main[1] - main[0]
    vectors[..., 6:8] = np.where([(one.shape == "hip", one.ridge == "x") for one in roof.primitives], 1, -1)
    vectors[:, 1:, 8:] = np.where(parties[held, 1:].any(0), 1, -1)
    return vectors


def _stretched(sides: Array, holding: Array, number: int, stretch: float, rng: np.random.Generator) -> Array:
    """`number` copies of `sides`, with each gap between neighbouring sides scaled by its own factor.

    The `holding` relations still hold.
    """
    is_x = np.arange(len(sides)) % 4 >= 2
    gaps = np.array(  # how each side moves when one gap doubles
        [
            (on_axis & (sides >= high)) * (high - low)
            for on_axis in (~is_x, is_x)
            for low, high in pairwise(np.unique(sides[on_axis]))
        ]
    )
    growth = np.expm1(rng.normal(-(stretch**2) / 2, stretch, (number, len(gaps))))
    return sides + projected(growth, np.round(holding @ gaps.T, 9)) @ gaps


def _clearances(sides: Array) -> Array:
    """For each row of `sides` and each pair of boxes: how far one sticks out, and how far they overlap."""
    low, high = np.moveaxis(sides.reshape(len(sides), -1, 1, 2, 2), -1, 0)
    other_low, other_high = low.swapaxes(1, 2), high.swapaxes(1, 2)
    beyond = np.maximum(other_low - low, high - other_high).max(-1)
    shared = (np.minimum(high, other_high) - np.maximum(low, other_low)).min(-1)
    return np.hstack((beyond, shared)).reshape(len(sides), -1)
