"""What the recipe for a CPU adds, and the batches that every convolutional GAN sees."""

import numpy as np
import pytest
import torch
from torch import nn

from roofbench.benchmarks.roofs import TASK
from roofbench.errors import RoofbenchError
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.roof_batches import RoofBatches
from roofbench.roofs import node_images
from roofbench.roofs.relations import relation_bits
from roofbench.roofs.roof import Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned, upright
from tests.methods.support import ROOFS, built, steps_of

FOUR = next(roof for roof in ROOFS if len(roof.primitives) == 4 and relation_bits(roof)[:, :4].any())


def test_real_nodes_come_in_any_order_with_their_own_relations():
    roof, orders = upright(FOUR), set()
    images = torch.from_numpy(node_images.encode(roof))
    batches = RoofBatches([FOUR], 2, Random(0), one_pose=True)
    for _ in range(100):
        real = batches.draw()
        for nodes, bits in zip(real.images.chunk(2), real.bits.chunk(2), strict=True):
            order = tuple((nodes[:, None] == images).flatten(2).all(dim=2).nonzero()[:, 1].tolist())
            reordered = Roof("", tuple(roof.primitives[index] for index in order))
            assert np.array_equal(bits, relation_bits(reordered))
            orders.add(order)
    assert len(orders) == 24


def test_every_pose_of_a_roof_has_one_upright_pose():
    poses = {upright(turned(FOUR, k)).primitives[0].ridge for k in SYMMETRIES}
    sides = np.array([[one.sides for one in upright(turned(FOUR, k)).primitives] for k in SYMMETRIES])
    assert poses == {"x"}
    assert np.allclose(sides, sides[0])


@pytest.mark.parametrize(("one_pose", "poses"), [(True, 8), (False, 1)])
def test_a_model_of_one_pose_gives_samples_in_all(monkeypatch, one_pose, poses):
    method = built("house-gan", one_pose=one_pose)
    monkeypatch.setattr(method, "decode", lambda _, graphs: [FOUR.primitives] * len(graphs.sizes))
    assert len(set(method.draw([4] * 100, Random(0)))) == poses


def test_relative_rates_move_each_layer_by_the_same_share():
    network = nn.Sequential(nn.Linear(4, 400), nn.Linear(400, 4))
    before = [layer.weight.detach().clone() for layer in network]
    Optimiser(network, 0.01, relative=True).update([torch.ones_like(one) for one in network.parameters()])
    for layer, first in zip(network, before, strict=True):
        assert ((layer.weight - first).norm() / first.norm()).item() == pytest.approx(0.01, rel=1e-3)


def test_cooling_takes_both_rates_to_zero():
    (step,) = steps_of("house-gan", steps=8, cooling=0.5, rate=1e-4, critic_lead=3)
    rates = [[one.rate.item() for one in step.optimisers.values()] for _ in range(8) if step()]
    assert np.allclose(rates, np.outer([1, 1, 1, 1, 1, 0.75, 0.5, 0.25], [1e-4, 3e-4]))


def test_a_decay_of_one_is_refused():
    with pytest.raises(RoofbenchError, match="beta2 must be below 1"):
        built("roof-gan", beta2=1)


@pytest.mark.parametrize(("name", "weights"), [("roof-gan", 240_458), ("house-gan", 201_031)])
def test_the_settings_of_a_run_from_0_1_still_give_its_generator(name, weights):
    stored = {"trunk_width": 16, "critic_width": 4, "head_width": 32}
    method = TASK.model_type(name)(TASK.model_type(name).settings_type.of(stored), {2: 1})
    assert sum(tensor.numel() for tensor in method.state_dict().values()) == weights


@pytest.mark.parametrize("smooth", [True, False])
def test_a_smooth_start_enlarges_a_flat_volume_without_stripes(smooth):
    (step,) = steps_of("roof-gan", he_init=True, smooth_init=smooth)
    for upsampling in step.generator.trunk.upsamplings:
        inside = upsampling(torch.ones(1, upsampling[0].in_channels, 8, 8))[..., 1:-1, 1:-1]
        assert (inside.std(dim=(2, 3)).max() < 1e-5) == smooth
