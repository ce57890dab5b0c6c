"""Each side's slope, chosen from the longest side to the shortest in the light of the choices so far."""

import math

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import integer, kernel
from roofbench.methods.footprints.learned.network import Layers, forward
from roofbench.methods.footprints.sides import (
    CUT,
    DX,
    DY,
    LENGTH,
    NEXT,
    PREVIOUS,
    SHAPE_SIZE,
    STEP_SIZE,
    X,
    Y,
    describe_shape,
    describe_walk,
    extent,
    is_end,
    ray,
    scaled,
    turn,
)

RUNS = np.array([0.0, 1.0, 0.55, 1.7])
"""What a side can be, as a multiple of its part's run: a gable, a usual slope, a steep or a shallow one."""
GABLE, USUAL, OPEN = 0, 1, -1

_STEPS = 4
SIDE_MIRRORED = 2 + _STEPS * (STEP_SIZE + 3)
_SHARED = 2 * SIDE_MIRRORED
_CHOSEN = _SHARED + SHAPE_SIZE + 12
SIDE_SIZE = _CHOSEN + 3 + 7


@kernel
def described_sides(sides: Floats, elsewhere: float) -> tuple[Floats, Indices, Indices]:
    """SIDE_SIZE numbers on each side, less those on choices; the side across from each; and their order.

    `elsewhere` is -1 for an annex. For a main part it grows with the area that was cut off.
    """
    rows, across = np.zeros((len(sides), SIDE_SIZE)), np.empty(len(sides), np.int64)
    order = np.empty(len(sides), np.int64)
    describe_shape(sides, rows[0], integer(_SHARED))
    for side in range(len(sides)):
        out, dx, dy, length = rows[side], sides[side, DX], sides[side, DY], sides[side, LENGTH]
        x, y = sides[side, X] + dx * length / 2, sides[side, Y] + dy * length / 2
        for column in range(_SHARED, _SHARED + SHAPE_SIZE):
            out[column] = rows[0, column]
        (back, ahead), (out_of, into) = extent(sides, x, y, dx, dy), extent(sides, x, y, -dy, dx)
        for at, way, shift, room in (
            (0, NEXT, 0.4 * length, ahead),
            (SIDE_MIRRORED, PREVIOUS, -0.4 * length, back),
        ):
            out[at] = scaled(ray(sides, side, x + shift * dx, y + shift * dy, -dy, dx)[0])
            out[at + 1] = scaled(room - length / 2)
            describe_walk(sides, side, way, integer(_STEPS), out, at + 2)
        depth, across[side] = ray(sides, side, x, y, -dy, dx)
        rank = 0
        for other in range(len(sides)):
            rank += sides[other, LENGTH] > length or (sides[other, LENGTH] == length and other < side)
        order[rank] = side
        values = (
            scaled(length), sides[side, CUT], scaled(depth), scaled(sides[across[side], LENGTH]),
            turn(sides, side, across[side])[1], sides[across[side], CUT], scaled(out_of), scaled(into),
            scaled(back + ahead), rank / len(sides), elsewhere, 1.0 * is_end(sides, side),
        )  # fmt: skip
        for column in range(len(values)):
            out[_SHARED + SHAPE_SIZE + column] = values[column]
    return rows, across, order


@kernel
def _describe_choice(choice: int, out: Floats, at: int) -> None:
    out[at], out[at + 1], out[at + 2] = choice == GABLE, choice > GABLE, (choice == 3) - (choice == 2)


@kernel
def _describe_choices(
    sides: Floats, rows: Floats, across: Indices, choices: Indices, side: int, out: Floats
) -> None:
    for column in range(_CHOSEN):
        out[column] = rows[side, column]
    for at, way in ((0, NEXT), (SIDE_MIRRORED, PREVIOUS)):
        other = side
        for step in range(_STEPS):
            other = int(sides[other, way])
            _describe_choice(choices[other], out, at + 2 + _STEPS * STEP_SIZE + 3 * step)
    _describe_choice(choices[across[side]], out, integer(_CHOSEN))
    out[_CHOSEN + 3 :] = 0
    for other in range(len(sides)):
        if choices[other] != OPEN:
            is_gable, is_along = choices[other] == GABLE, abs(turn(sides, side, other)[1]) > 0.7
            # Ends that could be gables say most about a house's style: their own depth exceeds their length.
            if rows[other, _CHOSEN - 1] and rows[other, _CHOSEN - 10] > rows[other, _CHOSEN - 12] - 0.05:
                out[_CHOSEN + 3 + is_gable] = min(out[_CHOSEN + 3 + is_gable] + 0.5, 1.5)
            out[_CHOSEN + 5 + 2 * is_along + is_gable] = 1
            out[_CHOSEN + 9] = max(out[_CHOSEN + 9], 1.0 * (choices[other] > USUAL))


@kernel
def lessons(sides: Floats, elsewhere: float, truth: Indices) -> Floats:
    """What the network sees of each side, if every earlier choice was the true one."""
    rows, across, order = described_sides(sides, elsewhere)
    seen, choices = np.empty_like(rows), np.full(len(sides), OPEN)
    for side in order:
        _describe_choices(sides, rows, across, choices, side, seen[side])
        choices[side] = truth[side]
    return seen


@kernel
def likely_slopes(
    layers: Layers, sides: Floats, elsewhere: float, width: int, floor: float
) -> tuple[Indices, Floats]:
    """A beam search: up to `width` rows of choices and their probabilities, down to `floor` of the first."""
    rows, across, order = described_sides(sides, elsewhere)
    beam, spare = np.full((width, len(sides)), OPEN), np.full((width, len(sides)), OPEN)
    chances, seen, size = np.ones(width), np.empty((width, SIDE_SIZE)), 1
    offers = np.empty((width, len(RUNS)))
    for side in order:
        for row in range(size):
            _describe_choices(sides, rows, across, beam[row], side, seen[row])
        logits, parents = forward(layers, seen[:size]), size
        for row in range(parents):
            total = 0.0
            for choice in range(len(RUNS)):
                offers[row, choice] = math.exp(min(max(logits[row, choice], -60.0), 60.0))
                total += offers[row, choice]
            for choice in range(len(RUNS)):
                offers[row, choice] *= chances[row] / total
        size = 0
        while size < width:
            best, parent, taken = 0.0, 0, 0
            for row in range(parents):
                for choice in range(len(RUNS)):
                    if offers[row, choice] > best:
                        best, parent, taken = offers[row, choice], row, choice
            if size and best <= floor * chances[0]:
                break
            for column in range(len(sides)):
                spare[size, column] = beam[parent, column]
            # The floor keeps the product over hundreds of sides from vanishing.
            spare[size, side], chances[size], offers[parent, taken] = taken, max(best, 1e-250), 0
            size += 1
        beam, spare = spare, beam
    return beam[:size], chances[:size]
