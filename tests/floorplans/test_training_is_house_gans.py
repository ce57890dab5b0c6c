import random
from collections import Counter

import numpy as np
import pytest
import torch

from roofbench.benchmarks.baselines.textbook_floorplans import appended, example, preallocated, textbook_batch
from roofbench.benchmarks.floorplans import TASK
from roofbench.floorplans.plan import CANVAS, Plan
from roofbench.methods.floorplans.house_gan import Critic, Generator, PlanSettings
from roofbench.methods.floorplans.rooms import PlanBatches, Rooms, boxes_of, masks_of
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.wgan import WganStep
from roofbench.runs.train import Trainer
from tests.floorplans.support import PLANS
from tests.methods.test_wgan_step import assert_fits_a_cuda_graph, assert_matches_textbook, size

CPU = torch.device("cpu")


def smoke_step(dtype=torch.float32, **settings):
    torch.manual_seed(0)
    run = Trainer(TASK, "house-gan", PLANS[:100], "unused", "smoke", settings=settings)
    return next(run.model_type(run.chosen, run.counts).stages(run.items, Random(0, dtype=dtype)))


def test_the_networks_have_the_papers_layers():
    def convs(*channels, kernel=3):
        return sum((a * kernel**2 + 1) * b for a, b in zip(channels, channels[1:], strict=False))  # noqa: RUF007

    passing = convs(48, 32, 32, 16)
    generator = 139 * 16 * 8 * 8 + 2 * (passing + convs(16, 16, kernel=4)) + convs(16, 256, 128, 1)
    critic = (
        11 * 8 * 32 * 32 + convs(9, 16, 16, 16) + 2 * (passing + convs(16, 16)) + convs(16, 256, 128, 128)
    )
    assert (size(Generator(PlanSettings())), size(Critic(PlanSettings()))) == (generator, critic + 129)


def test_losses_and_gradients_are_those_of_a_textbook_step():
    step = smoke_step(torch.float64)
    step.__class__ = WganStep  # without the logged compatibility
    assert_matches_textbook(step)


def test_settings_shared_with_the_roof_gans_take_effect():
    step = smoke_step(he_init=True, critic_lead=3)
    assert step.optimisers["critic"].rate.item() == pytest.approx(3e-4)
    assert not step.critic.score.bias.any() and not step.generator.trunk.start.bias.any()


def test_the_step_has_static_shapes_and_never_syncs():
    assert_fits_a_cuda_graph(smoke_step())


def test_messages_are_the_sums_over_adjacent_and_other_rooms_of_the_same_plan():
    diagrams = [plan.diagram() for plan in PLANS[:3]]
    rooms = Rooms.of_diagrams(diagrams, CPU)
    x = torch.randn(2 * len(rooms.types), 3, 4, 4, generator=torch.Generator().manual_seed(0))
    found, first = rooms.messages(x), 0
    for number, diagram in enumerate(diagrams * 2):
        own = x[first : first + len(diagram.types)]
        for room, near in enumerate(torch.from_numpy(diagram.adjacent)):
            torch.testing.assert_close(found[0][first + room], own[near].sum(dim=0))
            torch.testing.assert_close(found[1][first + room], own[~near].sum(dim=0) - own[room])
        torch.testing.assert_close(rooms.pooled(x)[number], own.sum(dim=0).permute(1, 2, 0).flatten())
        first += len(own)


@torch.no_grad()
def test_the_speed_baseline_computes_the_same_from_edge_lists():
    plans, step = PLANS[:4], smoke_step()
    unturned = random.Random()
    unturned.randrange = lambda _: 0
    batch = textbook_batch(plans, unturned, Random(0))
    rooms = Rooms.of_diagrams([plan.diagram() for plan in plans], CPU)
    assert torch.equal(batch.real[0], masks_of(torch.from_numpy(np.vstack([plan.array() for plan in plans]))))
    for network, inputs in ((step.generator, batch.noise), (step.critic, batch.real)):
        torch.testing.assert_close(network(inputs, batch.context), network(inputs, rooms))
    examples = [example(plan, 5) for plan in plans]
    assert all(map(torch.equal, appended(examples), preallocated(examples)))


def test_a_mask_covers_the_cells_that_its_box_reaches_into():
    masks = masks_of(torch.tensor([[8.0, 20, 24, 41], [250, 0, 256, 1]]))
    expected = -torch.ones(2, 1, 32, 32)
    expected[0, 0, 2:6, 1:3] = expected[1, 0, 0, 31] = 1
    assert torch.equal(masks, expected)
    assert boxes_of(masks).tolist() == [[8, 16, 24, 48], [248, 0, 256, 8]]
    assert boxes_of(-torch.ones(1, 1, 32, 32)).isnan().all()


def test_adjacent_rooms_stay_adjacent_as_masks():
    for plan in PLANS[:100]:
        diagram = plan.diagram()
        drawn = Plan.of(diagram, boxes_of(masks_of(torch.from_numpy(plan.array()))).tolist())
        assert drawn.diagram().adjacent[diagram.adjacent].all()


def test_batches_hold_whole_training_plans_under_all_eight_symmetries():
    plans = [plan for plan in PLANS[:12] if len(plan.types) > 3]
    known = {}
    for plan in plans:
        corners = plan.array().reshape(-1, 2, 2) - CANVAS / 2
        for turn in range(8):
            moved = (corners * [(-1) ** turn, (-1) ** (turn // 2)])[..., :: (-1) ** (turn // 4)]
            known[tuple(np.sort(moved, axis=1).ravel() + CANVAS / 2)] = plan, turn
    batches, seen = PlanBatches(plans, 16, Random(0)), set()
    for _ in range(100):
        boxes, rooms = batches.draw()
        for members in rooms.members.bool():
            plan, turn = known[tuple(boxes[members].flatten().tolist())]
            assert tuple(rooms.types[members].argmax(dim=1).tolist()) == plan.types
            assert np.array_equal(rooms.links[0][members][:, members], plan.diagram().adjacent)
            seen.add((plan.id, turn))
        assert rooms.compatibility(boxes) == 0
    assert len(seen) == 8 * len(plans)


def test_rare_large_plans_are_trained_on_and_do_not_swell_the_batch():
    large = [Plan("large", (0,) * rooms, ((0, 0, 9, 9),) * rooms) for rooms in range(17, 41)]
    plans = PLANS + large
    batches = PlanBatches(plans, 32, Random(0))
    assert batches.rooms == pytest.approx(32 * np.mean([len(plan.types) for plan in plans]), rel=0.02)
    drawn = Counter(size for _ in range(300) for size in batches.draw()[1].members.sum(dim=1).tolist())
    assert sum(plans for size, plans in drawn.items() if size > 16) / 9600 == pytest.approx(
        24 / 3024, rel=0.4
    )
    assert drawn[8] / 9600 == pytest.approx(300 / 3024, rel=0.1)


def test_one_pose_shows_each_plan_one_way_with_its_largest_room_in_one_octant():
    plans = [plan for plan in PLANS[:12] if len(plan.types) > 3]
    batches, seen = PlanBatches(plans, 16, Random(0), one_pose=True), set()
    for _ in range(20):
        boxes, rooms = batches.draw()
        for own in (boxes[members] for members in rooms.members.bool()):
            seen.add(tuple(own.flatten().tolist()))
            largest = own[(own[:, 2:] - own[:, :2]).prod(dim=1).argmax()]
            right, down = largest[:2] + largest[2:] - CANVAS
            assert right >= down >= 0
    assert len(seen) == len(plans)
