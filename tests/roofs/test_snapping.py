import json
from pathlib import Path

import numpy as np
import pytest

from roofbench.roofs.file import read_roofs, roof_from_json
from roofbench.roofs.relations import bit_order, relation_bits
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.snapping import snap
from roofbench.roofs.symmetry import SYMMETRIES, turned

GOLDEN = Path(__file__).parents[1] / "golden"


def test_every_golden_case_snaps_as_the_released_code_does():
    cases = [json.loads(line) for line in (GOLDEN / "snapping.jsonl").read_text().splitlines()]
    assert len(cases) == 120
    for case in cases:
        before, after = (roof_from_json({"primitives": case[key]}).primitives for key in ("before", "after"))
        for ours, theirs in zip(snap(before, case["relations"]), after, strict=True):
            assert ours.ridge == theirs.ridge
            assert ours.sides == pytest.approx(theirs.sides, abs=1e-6)
            assert ours.raw_pitches == pytest.approx(theirs.raw_pitches, abs=1e-6)


def test_of_equal_areas_the_later_primitive_stays_put():
    first, second = Primitive("x", (0, 10), (0, 4), 30), Primitive("x", (0.25, 10.25), (8, 12), 30)
    assert [primitive.x for primitive in snap([first, second])] == [second.x, second.x]


def test_a_primitive_snapped_to_nothing_is_dropped():
    main, far = Primitive("x", (0, 10), (0, 6), 30), Primitive("x", (14, 18), (10, 13), 30)
    assert len(snap([main, far], [[0, 0, 0, 1, 0, 0]])) == 1


def test_each_parallel_bit_reads_its_own_facets():
    hip = Primitive("x", (0, 12), (0, 6), 30, 55)
    assert relation_bits(Roof("", (hip, Primitive("y", (0.4, 5), (0, 11), 50)))).tolist() == [
        [1, 0, 1, 0, 0, 1]
    ]
    assert relation_bits(Roof("", (hip, Primitive("y", (0.5, 5), (1, 11), 30, 30)))).tolist() == [
        [0, 0, 0, 0, 1, 0]
    ]


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_bits_follow_a_symmetry(symmetry):
    for roof in read_roofs(GOLDEN / "reference.jsonl"):
        expected = relation_bits(turned(roof, symmetry))
        np.testing.assert_array_equal(relation_bits(roof)[:, bit_order(symmetry)], expected)
