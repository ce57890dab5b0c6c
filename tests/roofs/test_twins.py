import random
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned
from roofbench.roofs.twins import has_twin, twin_groups

MAIN = Primitive("x", (0, 20), (0, 10), 30, 30)
WING = Primitive("y", (3, 9), (5, 15), 30)
ROOF = Roof("", (MAIN, WING))


def with_wing(**changes):
    return Roof("", (MAIN, replace(WING, **changes)))


def test_turning_moving_and_reordering_make_twins():
    copies = [turned(Roof("", (WING, MAIN)), k).centred(100 * k) for k in SYMMETRIES]
    assert has_twin(copies, [ROOF]).all()
    assert twin_groups([ROOF, *copies]).tolist() == [0] * 9


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (with_wing(x=(3.1, 9.1)), True),
        (with_wing(x=(3.11, 9.11)), False),
        (with_wing(pitch=31), True),
        (with_wing(pitch=33), False),
        (with_wing(end_pitch=30), False),
        (with_wing(ridge="x"), False),
        (Roof("", (replace(MAIN, end_pitch=35), WING)), False),
        (Roof("", (MAIN,)), False),
        (ROOF.centred(scale=1.1), False),
    ],
)
def test_twins_are_equal_within_a_tenth_of_a_metre(other, expected):
    assert has_twin([ROOF], [other]).tolist() == has_twin([other], [ROOF]).tolist() == [expected]


def test_primitives_pair_off_one_to_one():
    assert not has_twin([Roof("", (MAIN, MAIN, WING))], [Roof("", (MAIN, WING, WING))]).any()


def test_a_chain_of_twins_is_one_group():
    roofs = [with_wing(x=(3 + shift, 9 + shift)) for shift in (0, 1, 0.16, 0.08, 1)]
    assert twin_groups(roofs).tolist() == [0, 1, 0, 0, 1]


def test_no_roofs_have_no_twins():
    assert len(twin_groups([])) == len(has_twin([], [ROOF])) == 0
    assert has_twin([ROOF], []).tolist() == [False]


def test_the_index_finds_what_comparing_every_pair_finds():
    rng = random.Random(0)

    def shaken(span):
        return tuple(side + rng.uniform(-0.13, 0.13) for side in span)

    def numbers(primitives):
        return np.array([(*one.sides, one.ridge_height, one.ridge == "x") for one in primitives])

    def are_twins(first, second):
        views = (order for k in SYMMETRIES for order in permutations(turned(first, k).centred().primitives))
        return any(
            np.abs(numbers(view) - numbers(second.centred().primitives)).max() <= 0.1 for view in views
        )

    gables = (replace(MAIN, end_pitch=None), WING)
    roofs = [
        turned(Roof("", tuple(replace(one, x=shaken(one.x), y=shaken(one.y)) for one in gables)), index % 8)
        for index in range(50)
    ]
    expected = [any(are_twins(roof, other) for other in roofs[40:]) for roof in roofs[:40]]
    assert 5 < sum(expected) < 35
    assert has_twin(roofs[:40], roofs[40:]).tolist() == expected
