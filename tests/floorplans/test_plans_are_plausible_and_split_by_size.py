import json
from collections import Counter

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from roofbench.data.floorplans.datasets import load_plans
from roofbench.errors import RoofbenchError
from roofbench.floorplans.file import is_box, plans_digest, read_plans, write_plans
from roofbench.floorplans.plan import Plan
from tests.floorplans.support import PLANS, roofbench

LINE = {"id": "a", "types": ["kitchen", "living room"], "boxes": [[0, 0, 9, 9], [9, 0, 30.5, 9]]}


def test_the_procedural_plans_are_frozen_and_fill_every_group():
    assert plans_digest(PLANS) == "ba64b2911bb8ec9c"
    assert Counter(plan.group for plan in PLANS) == {"A": 300, "B": 720, "C": 880, "D": 700, "E": 400}
    assert {kind for plan in PLANS for kind in plan.types} == set(range(10))


def test_procedural_rooms_are_connected_and_do_not_overlap():
    for plan in PLANS:
        boxes = plan.array()
        assert all(map(is_box, plan.boxes)) and (boxes[:, 2:] - boxes[:, :2]).min() >= 10
        shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert (shared > 0).all(axis=2).sum() == len(boxes), plan.id
        assert connected_components(plan.diagram().adjacent)[0] == 1, plan.id


@pytest.mark.parametrize(("group", "sizes"), [("a", {1, 2, 3}), ("D", {10, 11, 12}), ("E", {13, 14, 15, 16})])
def test_a_split_trains_on_no_plan_of_the_held_out_group(tmp_path, group, sizes):
    roofbench("floorplans", "split", "--group", group, "--test-plans", 100, "--out", tmp_path)
    train, test = read_plans(tmp_path / "train.jsonl"), read_plans(tmp_path / "test.jsonl")
    assert train == [plan for plan in PLANS if len(plan.types) not in sizes]
    assert len(test) == 100 and {len(plan.types) for plan in test} == sizes
    assert load_plans(str(tmp_path / "test.jsonl")).synthetic


def test_a_split_needs_both_sides_and_spares_its_source(tmp_path):
    source = tmp_path / "train.jsonl"
    write_plans(source, small := [plan for plan in PLANS[:50] if plan.group == "A"])
    split = ("floorplans", "split", "--plans", source, "--out")
    assert "no plans in group D (10-12 rooms)" in roofbench(*split, tmp_path / "d").output
    assert "no plans outside group A" in roofbench(*split, tmp_path / "a", "--group", "A").output
    assert "is an input" in roofbench(*split, tmp_path).output
    assert read_plans(source) == small


def test_a_plans_file_reads_the_same_however_it_was_saved(tmp_path):
    text = json.dumps(LINE).replace("living room", "Living_Room").replace("types", "Types")
    (tmp_path / "plans").write_bytes(f"\ufeff\r\n{text}\r\n\r\n".encode())
    assert read_plans(tmp_path / "plans") == [Plan("a", (1, 0), ((0, 0, 9, 9), (9, 0, 30.5, 9)))]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"types": ["kitchen", "bedrom"]}, "line 2: unknown room type 'bedrom'; did you mean 'bedroom'"),
        ({"types": ["kitchen"]}, "line 2: the plan has 1 types but 2 boxes"),
        ({"types": [], "boxes": []}, "line 2: the plan has 0 rooms"),
        ({"boxes": [[0, 0, 9, 9], None]}, "line 2: room 2: a box is"),
        ({"boxes": [[0, 0, 9, 257], [0, 0, 9, 9]]}, "line 2: room 1: a box is"),
        ({"boxes": [[0, 0, 9, float("nan")], [0, 0, 9, 9]]}, "line 2: room 1: a box is"),
        ({"boxes": 3}, "line 2: expected one plan"),
        ({}, "2 plans have the id 'a'"),
    ],
)
def test_a_faulty_plan_is_named(tmp_path, change, message):
    (tmp_path / "plans").write_text(f"{json.dumps(LINE)}\n{json.dumps(LINE | change)}\n")
    with pytest.raises(RoofbenchError, match=message):
        read_plans(tmp_path / "plans")
