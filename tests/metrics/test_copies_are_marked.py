from dataclasses import replace

import numpy as np
import pytest

from roofbench.data.datasets import load_dataset
from roofbench.metrics import values_of
from roofbench.metrics.rmmd import all_distances, distances_to
from roofbench.metrics.scores import score
from roofbench.metrics.shared.relief import heights_and_reliefs, nearest
from roofbench.roofs.symmetry import scattered
from tests.metrics.support import roof, rough_roofs, sheared

ROOFS = list(load_dataset("procedural").roofs)
TEST, TRAIN, FRESH = ROOFS[0::12], ROOFS[1::6], ROOFS[2::3]


def marks(samples, test=TEST, train=TRAIN):
    scores = score(test, samples, ["copying"], train=train)
    over = [name for name, value in values_of().items() if value.limit and scores[name] > value.limit]
    assert bool(over) == (scores["copying"] > 1)
    return over


def changed(roofs, change):
    return scattered([roof(*map(change, one.primitives)) for one in roofs])


def noisy(roofs):
    rng = np.random.default_rng(0)

    def moved(span):
        return tuple(span + rng.normal(0, 0.2, 2))

    return changed(roofs, lambda part: replace(part, x=moved(part.x), y=moved(part.y)))


def stretched(roofs):
    return changed(roofs, lambda part: replace(part, x=(1.08 * part.x[0], 1.08 * part.x[1])))


DISGUISES = {
    "none": list,
    "noise of 0.2 m": noisy,
    "stretched by 8%": stretched,
    "scaled by 1.05": lambda roofs: [one.centred(scale=1.05) for one in roofs],
    "half garbage": lambda roofs: noisy(roofs) + rough_roofs(len(roofs), seed=0),
    "sheared meshes": lambda roofs: [sheared(one) for one in roofs],
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_training_roofs_are_marked_as_copies(disguise):
    assert marks(DISGUISES[disguise](TRAIN[:40])) == ["copy-share"]


@pytest.mark.parametrize("disguise", ["none", "half garbage"])
def test_test_roofs_are_marked_as_a_leak(disguise):
    assert marks(DISGUISES[disguise](TEST)) == ["leak-share"]


def test_fresh_roofs_and_garbage_are_not_marked():
    assert marks(FRESH) == marks(rough_roofs(40, seed=0)) == []


def test_honest_rows_are_not_marked_where_the_test_roofs_are_of_a_held_out_kind():
    threes, others = ([one for one in ROOFS if (len(one.primitives) == 3) == held] for held in (True, False))
    assert marks(threes[60:160], threes[:60], others[:80]) == []
    assert marks(others[80:140], threes[:60], others[:80]) == []


def test_twins_among_the_real_roofs_hide_no_copy():
    assert marks(noisy(TRAIN[:40]), TEST + TEST[:10], TRAIN + TRAIN[:20]) == ["copy-share"]


def test_the_searches_skip_what_they_are_told_to_ignore():
    roofs, itself = TEST[:8], [[at] for at in range(8)]
    plain = all_distances(roofs, roofs).min(axis=1) + np.diag([np.inf] * 8)
    np.testing.assert_allclose(distances_to(roofs)(roofs, itself), plain.min(axis=0))
    np.testing.assert_allclose(distances_to(roofs)(roofs, itself, within=9), plain.min(axis=0).clip(max=9))
    for grids in heights_and_reliefs(roofs):
        poses = np.array([np.rot90(side, k, (1, 2)) for side in (grids, grids[:, ::-1]) for k in range(4)])
        plain = np.sqrt(np.square(poses[:, :, None] - grids).mean(axis=(3, 4)).min(axis=0))
        expected = (plain + np.diag([np.inf] * 8)).min(axis=0)
        np.testing.assert_allclose(nearest(grids, grids, itself), expected, rtol=1e-3)
