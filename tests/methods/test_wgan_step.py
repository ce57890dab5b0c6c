import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from roofbench.benchmarks.baselines.textbook_wgan import TextbookStep
from roofbench.methods import method_modules
from roofbench.methods.kernels.plain import Kernels
from roofbench.methods.shared.graphs import Graphs, count_mix
from roofbench.methods.shared.optimiser import _flat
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


def assert_matches_textbook(tuned):
    # Fresh networks are nearly flat: that would hide a wrong penalty, and leave maxima to be decided by
    # rounding.
    for optimiser in tuned.optimisers.values():
        optimiser.master.mul_(2.2)
    # Adam's first update is the gradient's sign, which rounding flips: compare at a rate that moves nothing.
    for optimiser in tuned.optimisers.values():
        optimiser.rate.fill_(1e-12)
    textbook, draw = TextbookStep(tuned), tuned.batches
    for _ in range(20):
        batch = draw()
        tuned.batches = textbook.batches = lambda batch=batch: batch
        expected, found = textbook(), tuned()
        assert {name: loss.item() for name, loss in found.items()} == pytest.approx(
            expected, rel=1e-4, abs=1e-5
        )
        worst = max(gradient_errors(tuned, textbook))
        if worst < 1e-4:
            return
        # Where rounding puts one activation across its kink, any two fp32 gradients differ by more.
        assert worst < 5e-2
    pytest.fail("no batch gave the textbook's gradients to 1e-4")


def gradient_errors(tuned, textbook):
    """Relative, for each weight and bias."""
    for name, optimiser in tuned.optimisers.items():
        floor = 1e-2 * optimiser.gradient.norm()  # some gradients cancel to exactly 0
        for ours, theirs in zip(
            optimiser._gradient_pieces, getattr(textbook, name).parameters(), strict=True
        ):
            yield ((ours - _flat(theirs.grad)).norm() / (theirs.grad.norm() + floor)).item()


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_losses_and_gradients_are_those_of_a_textbook_step(name):
    assert_matches_textbook(steps_of(name, batch=4)[-1])


def test_updates_are_those_of_a_textbook_step():
    (tuned,) = steps_of("roof-gan")
    batches = [tuned.batches() for _ in range(3)]
    tuned.batches = iter(batches).__next__
    textbook = TextbookStep(tuned, batches=iter(batches).__next__)
    for _ in batches:
        found, expected = tuned(), textbook()
        # Not the generator's loss: the scores' biases have no gradient, so Adam moves them as rounding says.
        for name in ("distance", "penalty"):
            assert found[name].item() == pytest.approx(expected[name], rel=1e-3, abs=1e-4)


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
