import pytest
import torch

from roofbench.methods.shared.kernels import Kernels, kernels_for
from roofbench.methods.shared.layers import Conv
from roofbench.methods.shared.winograd import WinogradKernels


@torch.no_grad()
@pytest.mark.parametrize(
    ("inputs", "outputs", "images", "height", "width", "bare"),
    [(16, 32, 7, 32, 32, False), (64, 16, 3, 8, 12, True), (16, 16, 2, 4, 4, False), (6, 16, 2, 8, 8, False)],
)
def test_every_piece_equals_the_direct_convolution(inputs, outputs, images, height, width, bare):
    torch.manual_seed(0)
    layer = Conv(inputs, outputs, bare=bare)
    x, y, gradient = (
        torch.randn(images, height, width, channels).permute(0, 3, 1, 2)
        for channels in (inputs, outputs, outputs)
    )

    def pieces(kernels):
        return [
            kernels.forward(layer, x),
            kernels.tangent(layer, x, y.clone()),
            kernels.input_gradient(layer, x, y),
            kernels.weight_gradient(layer, x, y),
            *kernels.delta(layer, gradient, y, images - 1),
        ]

    tuned = kernels_for(torch.device("cpu"), torch.float32)
    assert isinstance(tuned, WinogradKernels)
    for found, expected in zip(pieces(tuned), pieces(Kernels()), strict=True):
        assert (found - expected).norm() <= 1e-5 * expected.norm()
