from itertools import combinations

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode

from roofbench.methods.roof_flow import _finished
from roofbench.methods.roof_flow.muon import orthogonalised
from roofbench.methods.roof_flow.network import Velocity
from roofbench.methods.roof_flow.relations import KINDS, LEVEL, ON_RIDGE, aligned, relations, sides_of
from roofbench.methods.roof_flow.vectors import FEATURES, decoded, variants
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.sampling import sample
from roofbench.roofs.roof import BOTTOM, RIGHT, Primitive, Roof
from roofbench.roofs.twins import has_twin
from roofbench.roofs.validity import is_valid
from tests.methods.support import ROOFS, built

MAIN = Primitive("x", (0, 20), (0, 10), 30, 30)


def claiming(*kinds):
    claims = np.zeros((2, KINDS), dtype=bool)
    claims[1, list(kinds)] = True
    return claims


def held(primitives):
    rows, parties = relations(primitives)
    kinds = parties[np.abs(rows @ sides_of(primitives)) < 1e-6].nonzero()[2]
    return sorted(np.maximum(kinds, RIGHT))  # which side is colinear depends on the pose


def trained(roofs, **settings):
    method = built("roof-flow", roofs, **settings)
    for step in method.stages(roofs, Random(0)):
        for _ in range(step.count):
            step()
        step.finish()
    return method


@pytest.fixture(scope="module")
def without_threes():
    roofs = [roof for roof in ROOFS[:200] if len(roof.primitives) != 3]
    return trained(roofs, steps=400, width=48, depth=2, rows=8, rate=8e-3, solver_steps=16)


def test_claimed_relations_become_exact():
    raw = [MAIN, Primitive("y", (10.6, 19.5), (5.6, 16), 34)]
    main, wing = aligned(raw, claiming(RIGHT, LEVEL, ON_RIDGE))
    assert (wing.x[1], wing.pitch) == (main.x[1], main.end_pitch)
    assert (wing.y[0], wing.ridge_height) == pytest.approx((sum(main.y) / 2, main.ridge_height), abs=1e-8)


def test_an_unclaimed_jog_stays_and_a_hairline_closes():
    jogged = [MAIN, Primitive("y", (13, 19.5), (6, 16), 40)]
    assert aligned(jogged, claiming()) == jogged
    main, wing = aligned([MAIN, Primitive("y", (13, 19.9), (6, 16), 30)], claiming())
    assert main.x[1] == wing.x[1] == 19.95


def test_a_claim_with_no_partner_in_reach_is_dropped():
    raw = [MAIN, Primitive("y", (5, 11), (6, 16), 30)]
    assert aligned(raw, claiming(RIGHT)) == raw


def test_two_wings_become_colinear_only_if_both_claim_it():
    raw = [MAIN, Primitive("y", (5, 11), (6, 16), 30), Primitive("y", (7, 12), (-4, 4), 30)]
    claims = np.zeros((3, KINDS), dtype=bool)
    claims[1, RIGHT] = True
    assert aligned(raw, claims) == raw
    claims[2, RIGHT] = True
    assert [wing.x[1] for wing in aligned(raw, claims)[1:]] == [11.5, 11.5]


@pytest.mark.parametrize(
    ("wing", "kinds"),
    [
        (Primitive("y", (14, 20), (0, 11), 30, 30), [BOTTOM]),  # a jog of 1 m is all that shows
        (Primitive("x", (8, 20), (0, 10), 30, 42), []),  # only its steeper end shows
    ],
)
def test_a_relation_that_would_hide_a_primitive_is_given_up(monkeypatch, wing, kinds):
    raw, claims = [MAIN, wing], claiming(*kinds)
    assert not is_valid(Roof("", tuple(aligned(raw, claims))))
    monkeypatch.setattr("roofbench.methods.roof_flow.decoded", lambda _: (raw, claims))
    assert has_twin([Roof("", _finished(None, 0))], [Roof("", tuple(raw))]).all()


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_evens_out_singular_values_and_keeps_their_directions(shape):
    left, _, right = torch.linalg.svd(torch.randn(3, *shape, generator=Random(0).generator), False)
    moves = orthogonalised(left * torch.logspace(-4, -3, 8) @ right)
    values = left.mT @ moves @ right.mT
    torch.testing.assert_close(values, torch.eye(8).expand(3, 8, 8), atol=0.35, rtol=0)
    assert not orthogonalised(torch.zeros(1, *shape)).any()


def test_training_goes_on_exactly_from_its_saved_state():
    def started():
        random = Random(0)
        (step,) = built("roof-flow", ROOFS[:20], steps=10, width=16, depth=1).stages(ROOFS[:20], random)
        return step, random.generator

    (step, generator), (resumed, resumed_generator) = started(), started()
    for _ in range(4):
        step()
    for name, tensor in resumed.state().items():
        tensor.copy_(step.state()[name])
    resumed_generator.set_state(generator.get_state())
    step(), resumed()
    assert torch.equal(step.optimiser.master, resumed.optimiser.master)


def test_a_hip_that_is_wider_than_long_has_its_ridge_turned():
    (hip,) = aligned([Primitive("x", (0, 8), (0, 10), 30, 35)], np.zeros((1, KINDS), dtype=bool))
    assert hip == Primitive("y", (0, 8), (0, 10), 35, 30)


def test_vectors_decode_to_their_roof(monkeypatch):
    monkeypatch.setattr("roofbench.methods.roof_flow.vectors._PITCH_SPREAD", 0)
    for roof in ROOFS[:60]:
        (vectors,) = variants([roof], 1, stretch=0, shift=0, part_share=0, seed=0)[len(roof.primitives)]
        assert has_twin([Roof("", tuple(decoded(vectors)[0]))], [roof]).all()


def test_variants_are_valid_new_roofs_with_the_same_relations():
    unchanged = []
    for roof in ROOFS[:60]:
        for vectors in variants([roof], 4, stretch=0.05, shift=0.025, part_share=0, seed=0)[
            len(roof.primitives)
        ]:
            variant = Roof("", tuple(decoded(vectors)[0]))
            assert is_valid(variant) and held(variant.primitives) == held(roof.primitives)
            unchanged += has_twin([variant], [roof]).tolist()
    assert np.mean(unchanged) < 0.02


def test_the_network_ignores_the_order_of_wings_and_the_other_roofs_in_its_row():
    torch.manual_seed(0)
    network = Velocity(FEATURES, 16, 2)
    torch.nn.init.normal_(network.head.weight)
    points, time = torch.randn(2, 6, FEATURES), torch.full((2, 6, 1), 0.4)
    together = network(points, time, torch.block_diag(torch.ones(2, 2), torch.ones(4, 4)))
    order = [2, 5, 3, 4]
    alone = network(points[:, order], time[:, order], torch.ones(4, 4))
    torch.testing.assert_close(alone, together[:, order], atol=1e-4, rtol=1e-4)


def test_the_loss_has_static_shapes_and_reads_nothing_back():
    (step,) = built("roof-flow", ROOFS[:30]).stages(ROOFS[:30], Random(0))
    with FakeTensorMode(allow_non_fake_inputs=True):  # raises on .item() and on shapes that depend on values
        assert step.losses(torch.zeros(()))["flow"].shape == ()


def test_it_draws_valid_new_roofs_of_a_count_it_never_saw(without_threes):
    roofs, drawn = sample(without_threes, 100, primitives=3)
    assert len(roofs) == 100 and drawn < 200
    assert all(len(roof.primitives) == 3 and is_valid(roof) for roof in roofs)
    assert not has_twin(roofs, ROOFS).any()


def test_its_relations_are_exact(without_threes):
    roofs = sample(without_threes, 100).roofs
    coplanar = 0
    for roof in roofs:
        for one, other in combinations(roof.primitives, 2):
            for side in range(4):
                jog, pitches = (
                    abs(one.sides[side] - other.sides[side]),
                    (one.pitches[side], other.pitches[side]),
                )
                assert jog == 0 or jog > 0.005 * roof.long_side
                if jog == 0 and None not in pitches:
                    assert pitches[0] == pitches[1] or abs(pitches[0] - pitches[1]) > 19
                    coplanar += 1
    assert coplanar > len(roofs) / 2


def test_it_trains_on_roofs_of_one_primitive():
    method = trained([Roof("", (MAIN,))], steps=60, width=16, depth=1, rate=2e-2, solver_steps=8)
    assert [len(roof.primitives) for roof in sample(method, 5).roofs] == [1] * 5
