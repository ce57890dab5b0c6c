from dataclasses import replace

import pytest
import torch

from roofbench.errors import RoofbenchError
from roofbench.floorplans.drawing import plan_image
from roofbench.floorplans.plan import Plan
from roofbench.floorplans.scores import compatibility, layouts_by_plan
from roofbench.methods.floorplans.rooms import Rooms
from roofbench.metrics import fid
from roofbench.metrics.scores import score
from tests.floorplans.support import PLANS

ROW = Plan("row", (0, 1, 2), ((0, 0, 40, 40), (40, 0, 80, 40), (80, 0, 120, 40)))


@pytest.mark.parametrize(
    ("box", "adjacent"),
    [
        ((47.6, 0, 60, 40), True),
        ((47.7, 0, 60, 40), False),
        ((47, 47, 60, 60), True),
        ((40, 48, 60, 60), False),
        ((10, 10, 20, 20), True),
        (None, False),
    ],
)
def test_rooms_are_adjacent_when_the_larger_gap_is_under_three_percent(box, adjacent):
    for boxes in ((ROW.boxes[0], box), (box, ROW.boxes[0])):
        assert Plan("", (0, 0), boxes).diagram().adjacent.tolist() == [[False, adjacent], [adjacent, False]]


@pytest.mark.parametrize(
    ("order", "expected"), [((0, 1, 2), 0), ((1, 0, 2), 2), ((0, 0, 0), 1), ((0, None, 2), 2)]
)
def test_compatibility_counts_missing_and_extra_pairs_once(order, expected):
    layout = replace(ROW, boxes=tuple(None if index is None else ROW.boxes[index] for index in order))
    assert compatibility(ROW.diagram(), layout) == expected
    in_training = Rooms.of_diagrams([ROW.diagram()] * 2, torch.device("cpu"))
    assert in_training.compatibility(torch.from_numpy(layout.array()).repeat(2, 1)) == expected


def test_drawing_nothing_scores_the_number_of_edges_and_shows_as_undrawn():
    scores = score([ROW], [replace(ROW, boxes=(None,) * 3), ROW], ["compatibility"], task="floorplans")
    assert (scores["compatibility"], scores["edges"], scores["undrawn"]) == (1, 2, 0.5)


def test_fid_compares_the_chosen_plans_with_all_their_own_layouts(monkeypatch):
    seen = []
    monkeypatch.setattr(
        fid, "fid", lambda *sides: seen.extend([one.tobytes() for one in side] for side in sides[:2])
    )
    about = score(PLANS[:9], PLANS[:9] * 10, ["fid"], task="floorplans", fid_references=3)["about"]["fid"]
    assert (about["references"], about["samples"], len(set(seen[0]))) == (3, 30, 3)
    assert seen[1] == [image for image in seen[0] for _ in range(10)]


def test_images_draw_small_rooms_over_large_ones():
    image = plan_image(Plan("", (5, 2, 1), ((100, 50, 128, 78), (0, 0, 200, 128), None)))
    assert image.shape == (299, 299, 3)
    blue, orange, black, white = [0, 0, 255], [255, 165, 0], [0, 0, 0], [255, 255, 255]
    assert image[75, 114:121].tolist() == [orange] * 2 + [black] * 3 + [blue] * 2
    assert image[200, 100].tolist() == white


@pytest.mark.parametrize(
    ("layouts", "message"),
    [
        ([ROW], "1 layouts for 'row' but 0 for 'synthetic-0001'"),
        ([ROW, replace(ROW, id="other")], "layout 2: no test plan has its id, 'other'"),
        ([replace(ROW, types=(2, 1, 0))], "layout 1: its types are not those of 'row'"),
    ],
)
def test_layouts_must_answer_every_test_plan(layouts, message):
    with pytest.raises(RoofbenchError, match=message):
        layouts_by_plan([ROW, PLANS[0]], layouts)
