from collections import Counter
from itertools import combinations

import pytest

from roofbench.data.datasets import load_dataset
from roofbench.data.procedural import FROZEN, benchmark_roofs, draw_roofs
from roofbench.roofs.file import read_roofs, roofs_digest
from roofbench.roofs.twins import twin_groups
from roofbench.roofs.validity import is_valid

ROOFS = read_roofs(FROZEN)


def test_the_file_is_frozen_and_is_the_generators_output():
    assert roofs_digest(ROOFS) == "087d8f9abc0f3d8b"
    assert benchmark_roofs() == ROOFS


def test_it_has_the_papers_counts_and_every_plan():
    assert Counter(len(roof.primitives) for roof in ROOFS) == {2: 152, 3: 256, 4: 68, 5: 26}
    assert {roof.id.split("-")[-1] for roof in ROOFS} == {"L", "T", "U", "Z", "cross", "stepped"}


def test_every_house_is_valid_distinct_and_on_the_canvas():
    assert all(is_valid(roof) and min(roof.bounds) > 0 and max(roof.bounds) < 31.5 for roof in ROOFS)
    assert len(set(twin_groups(ROOFS))) == 502


def test_sides_are_exactly_colinear_or_clearly_apart_and_colinear_facets_are_coplanar():
    for first, second in (pair for roof in ROOFS for pair in combinations(roof.primitives, 2)):
        for side in range(4):
            jog = abs(first.sides[side] - second.sides[side])
            assert jog == 0 or jog > 0.79
            assert jog or len({first.pitches[side], second.pitches[side]} - {None}) <= 1


def test_new_draws_follow_their_seed_and_count():
    assert draw_roofs(5, seed=1) == draw_roofs(5, seed=1) != draw_roofs(5, seed=2)
    assert {len(roof.primitives) for roof in draw_roofs(20, seed=1, count=4)} == {4}


@pytest.mark.parametrize("source", ["procedural", FROZEN])
def test_it_is_labelled_synthetic_by_name_and_by_path(source):
    dataset = load_dataset(source)
    assert dataset.synthetic and "synthetic" in dataset.label
