from dataclasses import replace

import pytest

from roofbench.data.datasets import load_dataset
from roofbench.metrics.scores import score
from roofbench.roofs.roof import Primitive
from roofbench.roofs.symmetry import turned
from tests.metrics.support import roof, rough_roofs

ROOFS = list(load_dataset("procedural").roofs)
TEST, TRAIN, FRESH = ROOFS[0::12], ROOFS[1::6], ROOFS[2::6]


def scores(samples):
    return score(TEST, samples, ["rmmd", "precision", "novelty", "validity"], train=TRAIN)


@pytest.fixture(scope="module")
def honest():
    return scores(FRESH)


def test_fresh_roofs_are_valid_and_as_novel_as_held_out_ones(honest):
    assert honest["novelty"] == pytest.approx(honest["novelty-held-out"], rel=0.2)
    assert (honest["near-copies"], honest["validity"]) == (0, 1)


def test_a_copier_passes_rmmd_but_not_novelty(honest):
    def disguised(original, symmetry):
        first, *rest = turned(original, symmetry).centred(100).primitives
        return roof(*rest, replace(first, pitch=first.pitch + 0.01))

    copier = scores([disguised(original, number % 8) for number, original in enumerate(TRAIN)])
    assert copier["rmmd"] == pytest.approx(honest["rmmd"], rel=0.2)
    assert copier["near-copies"] == 1
    assert copier["novelty"] < copier["novelty-held-out"] / 3


def test_a_single_roof_wins_precision_but_not_rmmd(honest):
    single = scores(TEST[:1] * len(FRESH))
    assert single["precision"] < honest["precision"]
    assert single["rmmd"] > 1.5 * honest["rmmd"]


def test_padding_with_garbage_passes_rmmd_but_not_precision_or_validity(honest):
    padded = scores(FRESH + rough_roofs(len(FRESH), seed=2))
    assert padded["rmmd"] <= honest["rmmd"]
    assert padded["precision"] > 1.2 * honest["precision"]
    assert padded["validity"] < 0.85


def test_validity_counts_loose_and_hidden_primitives():
    main = Primitive("x", (0, 12), (0, 8), 40)
    loose, hidden = Primitive("x", (20, 26), (0, 4), 40), Primitive("x", (2, 6), (3, 5), 10)
    assert score(TEST, [*FRESH[:2], roof(main, loose), roof(main, hidden)], ["validity"])["validity"] == 0.5
