import numpy as np
import pytest

from roofbench.errors import RoofbenchError
from roofbench.footprints.answers import Answers, items_digest, read_answers, write_items
from roofbench.footprints.building import Part, build
from roofbench.footprints.facets import Facets
from roofbench.metrics.scores import score
from roofbench.roofs.surface import Facet, Surface
from tests.footprints.outlines import box

HIP, GABLE, FLAT = (
    build("house", [Part(box(12, 6).rings, np.array(runs, float))])
    for runs in ([1, 1, 1, 1], [1, 0, 1, 0], [0, 0, 0, 0])
)


def strip(left, right, height=0.0, slope=0.0):
    rise = height + slope * (right - left)
    return Facet(
        (np.array([(left, 0, height), (right, 0, rise), (right, 6, rise), (left, 6, height)], float),)
    )


def scores(references, samples):
    return score(references, samples, ["facet-f1", "height", "valid"], task="footprints")


def test_the_first_answer_is_scored_and_the_best_of_five_apart():
    found = scores([GABLE], [Answers("house", [HIP, GABLE], shaken=GABLE)])
    assert found["facet-f1"] == pytest.approx(2 * 2 / (2 + 4))
    assert (found["all-right"], found["best-of-5"], found["shaken-f1"], found["valid"]) == (0, 1, 1, 1)
    assert scores([GABLE], [Answers("house", [HIP] * 5 + [GABLE])])["best-of-5"] < 1


def test_the_height_error_is_an_rmse_above_the_eaves():
    assert scores([GABLE], [Answers("house", [FLAT])])["height"] == pytest.approx(3 / 3**0.5, abs=0.01)
    raised = Surface("house", tuple(Facet((one.rings[0] + np.array([0, 0, 7]),)) for one in GABLE.facets))
    assert scores([GABLE], [Answers("house", [raised])])["height"] == pytest.approx(0, abs=1e-9)


def test_a_true_facet_pairs_once_only():
    halves = Surface("house", (strip(0, 6), strip(6, 12, height=1)))
    assert scores([FLAT], [Answers("house", [halves])])["facet-f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("second", "count"),
    [
        (strip(6, 12, slope=np.tan(np.radians(4))), 1),
        (strip(6, 12, slope=np.tan(np.radians(6))), 2),
        (strip(6, 12, height=0.25), 1),
        (strip(6, 12, height=0.35), 2),
        (strip(7, 12), 2),
        (strip(6, 6.04, height=1), 1),
        (strip(6, 12, slope=np.tan(np.radians(71))), 1),
    ],
)
def test_which_facets_count(second, count):
    assert len(Facets.of(Surface("", (strip(0, 6), second))).counted().plans) == count


@pytest.mark.parametrize(
    ("ends", "valid"), [((5.9, 12), 1), ((6.1, 12), 1), ((5.8, 12), 0), ((6.2, 12), 0), ((6, 12.2), 0)]
)
def test_gaps_and_overlaps_are_each_under_a_hundredth(ends, valid):
    assert scores([FLAT], [Answers("house", [Surface("", (strip(0, 6), strip(*ends)))])])["valid"] == valid


def test_a_roof_without_an_answer_is_wrong_and_an_answer_without_a_roof_is_an_error():
    found = scores([GABLE, Surface("other", HIP.facets)], [Answers("house", [GABLE])])
    assert found["about"]["facet-f1"]["per_reference"] == [1, 0]
    assert (found["valid"], found["shaken-f1"]) == (0.5, None)
    with pytest.raises(RoofbenchError, match="no test roof has the id 'typo'"):
        scores([GABLE], [Answers("typo", [GABLE])])


def test_answers_keep_their_order_in_a_file(tmp_path):
    answers = [Answers("a", [HIP, GABLE], FLAT), Answers("b", [GABLE])]
    write_items(tmp_path / "answers.jsonl", answers)
    lines = (tmp_path / "answers.jsonl").read_text().splitlines()
    (tmp_path / "answers.jsonl").write_text("\n".join(lines[2::-1] + lines[3:]))
    assert items_digest(read_answers(tmp_path / "answers.jsonl")) == items_digest(answers)
