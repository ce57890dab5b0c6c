from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from roofbench.benchmarks.baselines.textbook_wgan import TextbookStep
from roofbench.errors import RoofbenchError
from roofbench.methods import method_modules
from roofbench.methods.kernels.plain import Kernels
from roofbench.methods.pq_net import CodeGenerator
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.graphs import Graphs, count_mix
from roofbench.methods.shared.layers import Dense
from roofbench.methods.shared.wgan import Batch, WganStep
from tests.methods.support import PAPER_METHODS, built, steps_of


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_roof_gan_has_the_papers_size():
    method = built("roof-gan", budget="paper")
    assert (size(method.generator), size(method.critic())) == (3_671_962, 2_959_458)


def test_every_batch_has_the_datasets_mix_of_counts():
    mix = count_mix({2: 152, 3: 256, 4: 68, 5: 26}, 16)
    assert mix == [2] * 5 + [3] * 8 + [4] * 2 + [5]
    graphs = Graphs(mix, "cpu")
    assert (graphs.nodes, graphs.pairs) == (47, 51)
    assert count_mix({2: 1000, 7: 1}, 4) == [2, 2, 2, 7]


def in_float64(batch):
    real, mixing = ([one.double() for one in group] for group in (batch.real, batch.mixing))
    return batch._replace(real=real, mixing=mixing)


def assert_matches_textbook(tuned):
    """One step of each in float64, where no rounding moves an activation across its kink."""
    batch, gradients = in_float64(tuned.batches()), {}
    tuned.batches = lambda: batch
    for name, optimiser in tuned.optimisers.items():
        optimiser.working.mul_(2.2)  # fresh networks are nearly flat, which would hide a wrong penalty
        optimiser.rate.zero_()
        optimiser.update = partial(gradients.__setitem__, name)
    textbook = TextbookStep(tuned)
    expected = textbook()
    assert {name: loss.item() for name, loss in tuned().items()} == pytest.approx(expected, rel=1e-10)
    for network in ("generator", "critic"):
        for ours, (name, theirs) in zip(
            gradients[network], getattr(textbook, network).named_parameters(), strict=True
        ):
            # The floor is for the last layers' biases, whose gradients cancel to 0.
            assert (ours - theirs.grad).norm() <= 1e-9 * theirs.grad.norm() + 1e-13, (network, name)


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_losses_and_gradients_are_those_of_a_textbook_step(name):
    assert_matches_textbook(steps_of(name, dtype=torch.float64, batch=4)[-1])


def test_updates_are_those_of_a_textbook_step():
    (tuned,) = steps_of("roof-gan", dtype=torch.float64, batch=4)
    batches = [in_float64(tuned.batches()) for _ in range(3)]
    tuned.batches = iter(batches).__next__
    textbook = TextbookStep(tuned, batches=iter(batches).__next__)
    for _ in batches:  # the tuned Adam keeps its weights in fp32
        assert {name: loss.item() for name, loss in tuned().items()} == pytest.approx(textbook(), rel=1e-4)


class SmallCritic(torch.nn.Sequential):
    def forward(self, parts, context):
        return super().forward(parts[0]).flatten()


def step_with(*middle, dtype=torch.float32):
    random = Random(0, dtype=dtype)
    batch = Batch((random.normal(6, 4),), (random.uniform(6),), random.normal(6, 3))
    critic = SmallCritic(Dense(4, 8, slope=0.1), *middle, Dense(8, 1))
    return WganStep(1, CodeGenerator(3, 8, 4), critic, lambda: batch, random, 1e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_critic_whose_gradients_would_be_wrong_is_refused(dtype):
    torch.manual_seed(0)
    nn = torch.nn
    for between in (nn.Tanh(), nn.SiLU(), nn.LeakyReLU(0.2), nn.LayerNorm(8, elementwise_affine=False)):
        with pytest.raises(RoofbenchError, match=r"SmallCritic .* not piecewise linear"):
            step_with(between, dtype=dtype)()
    for layers in ([nn.Linear(8, 8)], [Dense(8, 8)] * 2):
        with pytest.raises(RoofbenchError, match=r"1\.weight must belong to a layer"):
            step_with(*layers, dtype=dtype)()
    assert step_with(nn.AvgPool1d(3, 1, 1), dtype=dtype)()["penalty"] > 0


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        self.seen.append((str(operation), getattr(result, "shape", None)))
        return result


def assert_fits_a_cuda_graph(step):
    step.kernels = Kernels()  # a GPU's are built on these, and the CPU's own may do as they like
    step()
    traces = []
    for _ in range(2):
        with Operations() as operations:
            step()
        traces.append(operations.seen)
    assert traces[0] == traces[1]
    syncing = (
        "_local_scalar_dense",
        "nonzero",
        "masked_select",
        "unique",
        "lift_fresh",
        "is_nonzero",
        "equal",
        "to_sparse",
    )
    assert not [name for name, _ in traces[0] if name.split(".")[1].endswith(syncing)]


@pytest.mark.parametrize("name", method_modules())
def test_steps_have_static_shapes_and_never_sync(name):
    steps = steps_of(name)
    assert steps or built(name).role == "control"
    for step in steps:
        assert_fits_a_cuda_graph(step)


def test_a_short_run_in_bf16_tracks_fp32():
    assert_bf16_tracks_fp32(batch=4)


def assert_bf16_tracks_fp32(**options):
    (exact,), (fast,) = (
        steps_of("roof-gan", dtype=dtype, **options) for dtype in (torch.float32, torch.bfloat16)
    )
    start = exact.optimisers["critic"].master.clone()
    for _ in range(8):
        expected, found = exact(), fast()
        assert found["penalty"].item() == pytest.approx(expected["penalty"].item(), rel=0.01)
    moves = [step.optimisers["critic"].master - start for step in (exact, fast)]
    assert torch.cosine_similarity(*moves, dim=0) > 0.9
