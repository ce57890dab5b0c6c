"""The fused kernels against the plain ones: on a GPU if there is one, or else in Triton's interpreter."""

import os

import pytest
import torch

from roofbench.methods.kernels.plain import Kernels
from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.layers import Conv

DEVICE, DTYPE = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton")
from roofbench.methods.kernels.triton import TritonKernels  # noqa: E402


def volume(*shape):
    return torch.randn(shape).to(DEVICE, DTYPE, memory_format=torch.channels_last)


def assert_agree(use):
    for found, expected in zip(use(TritonKernels()), use(Kernels()), strict=True):
        assert found.shape == expected.shape
        assert (found - expected).float().norm() <= (
            1e-2 if DEVICE == "cuda" else 1e-5
        ) * expected.float().norm()


@torch.no_grad()
@pytest.mark.parametrize(
    ("inputs", "outputs", "bare"),
    [(6, 16, False), (16, 256, False), (64, 32, False), (128, 3, True), (1, 16, False)],
)
def test_convolutions(inputs, outputs, bare):
    torch.manual_seed(0)
    layer = Conv(inputs, outputs, bare=bare).to(DEVICE, DTYPE, memory_format=torch.channels_last)
    x, y, gradient = (
        volume(3, inputs, 8, 8),
        volume(3, outputs, 8, 8),
        volume(3, 2 * outputs, 8, 8)[:, outputs:],
    )
    assert_agree(
        lambda kernels: [
            kernels.forward(layer, x),
            kernels.tangent(layer, x, y.clone()),
            kernels.input_gradient(layer, x, y),
            *kernels.delta(layer, gradient, y, 2),
        ]
    )


@pytest.mark.parametrize("relation", ["others", "whole"])
def test_maxima(relation):
    torch.manual_seed(0)
    neighbours = getattr(Graphs([2, 1, 5, 3], DEVICE), relation)
    x, direction, gradient = (
        volume(*shape).contiguous() for shape in [(2, 11, 4, 16), (1, 11, 4, 16), (2, 11, 4, 32)]
    )

    def use(kernels):
        joined, winners = kernels.join_maximum(x.round(), neighbours)  # rounded, so that there are ties
        frozen, _ = kernels.join_maximum(direction, neighbours, winners)
        return joined, frozen, kernels.join_maximum_gradient(gradient, neighbours, winners)

    assert_agree(use)
