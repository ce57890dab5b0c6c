import pytest

from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned
from roofbench.roofs.validity import is_valid, visible_areas

MAIN = Primitive("x", (0, 20), (0, 10), 30)

CASES = {
    "alone": ([], True),
    "wing": ([Primitive("y", (0, 6), (5, 15), 30)], True),
    "sharing a wall": ([Primitive("y", (0, 6), (10, 15), 30)], True),
    "jutting out by a hair": ([Primitive("y", (2, 6), (5, 10.01), 30, 30)], True),
    "rising through the roof": ([Primitive("y", (8, 12), (3, 7), 70, 70)], True),
    "joined through a later one": (
        [Primitive("x", (0, 9), (14, 20), 30), Primitive("y", (0, 6), (5, 17), 30)],
        True,
    ),
    "apart": ([Primitive("y", (0, 6), (10.1, 15), 30)], False),
    "sharing a corner": ([Primitive("y", (20, 26), (10, 15), 30)], False),
    "two separate pairs": (
        [Primitive("x", (30, 40), (0, 6), 30), Primitive("y", (30, 34), (3, 12), 30)],
        False,
    ),
    "buried": ([Primitive("x", (5, 10), (2, 8), 30)], False),
    "buried and coplanar": ([Primitive("x", (5, 10), (0, 6), 30)], False),
    "repeated": ([MAIN], False),
    "buried under two": (
        [Primitive("x", (18, 30), (0, 10), 30), Primitive("x", (15, 25), (2, 8), 30)],
        False,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_validity_holds_in_any_order_and_under_any_symmetry(case):
    others, expected = CASES[case]
    for primitives in ((MAIN, *others), (*others, MAIN)):
        assert [is_valid(turned(Roof("", primitives), k)) for k in SYMMETRIES] == [expected] * 8


def test_visible_areas_match_a_case_worked_by_hand():
    # The wing adds 6 x 5 beyond the eave, and a triangle of 6 x 3 / 2 on the main roof.
    roof = Roof("", (MAIN, Primitive("y", (4, 10), (5, 15), 30)))
    assert visible_areas(roof) == pytest.approx([200 - 9, 30 + 9], abs=1)
