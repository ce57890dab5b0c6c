import itertools

import numba
import pytest
import torch

from roofbench.methods.kernels import kernels_for
from roofbench.methods.kernels.cpu.kernels import CpuKernels
from roofbench.methods.kernels.plain import Kernels
from roofbench.methods.shared.layers import Conv


@torch.no_grad()
def assert_equals_pytorch(layer, images, size):
    torch.manual_seed(0)
    x = torch.randn(images, size, size, layer.in_channels).permute(0, 3, 1, 2)
    y, gradient = (torch.randn_like(layer(x), memory_format=torch.channels_last) for _ in range(2))

    def pieces(kernels):
        return [
            kernels.forward(layer, x),
            kernels.tangent(layer, x, y.clone()),
            kernels.input_gradient(layer, x, y),
            kernels.weight_gradient(layer, x, y),
            *kernels.delta(layer, gradient, y, max(1, images - 1)),
        ]

    tuned = kernels_for(torch.device("cpu"), torch.float32)
    assert isinstance(tuned, CpuKernels)
    for found, expected in zip(pieces(tuned), pieces(Kernels()), strict=True):
        assert (found - expected).norm() <= 1e-5 * expected.norm(), (layer, images, size)


@pytest.mark.parametrize(
    ("inputs", "outputs", "images", "size", "bare"),
    [(16, 32, 7, 32, False), (64, 16, 3, 12, True), (16, 16, 2, 4, False)],
)
def test_winograds_convolutions_equal_pytorchs(inputs, outputs, images, size, bare):
    assert_equals_pytorch(Conv(inputs, outputs, bare=bare), images, size)


@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (4, 2)])
def test_direct_convolutions_equal_pytorchs(kernel, stride):
    channels = [(1, 1), (2, 3), (6, 4), (3, 8), (26, 12), (16, 40), (33, 2)]
    for (inputs, outputs), (images, size) in itertools.product(channels, [(3, 32), (1, 8), (29, 4), (5, 2)]):
        assert_equals_pytorch(Conv(inputs, outputs, kernel, stride, bare=inputs == 2), images, size)


@pytest.mark.parametrize("layer", [Conv(6, 12, 4, 2), Conv(16, 16)], ids=["direct", "winograd"])
def test_the_images_are_shared_among_as_many_threads_as_torch_has_now(layer):
    before = torch.get_num_threads()
    try:
        for threads, images in itertools.product((1, 2, 1), (1, 9)):
            torch.set_num_threads(threads)
            assert_equals_pytorch(layer, images, 16)
            assert torch.get_num_threads() == threads
            assert numba.get_num_threads() == min(threads, numba.config.NUMBA_NUM_THREADS)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("kernel", "stride", "size"),
    [(3, 1, 7), (3, 1, 20), (3, 2, 7), (3, 2, 1), (4, 2, 6), (5, 1, 8), (1, 1, 4), (3, 3, 9)],
)
def test_shapes_that_only_other_methods_have_are_right_too(kernel, stride, size):
    for channels in ((16, 16), (3, 2)):
        assert_equals_pytorch(Conv(*channels, kernel, stride), 3, size)


@torch.no_grad()
def test_images_need_not_be_square_but_must_have_the_layers_channels():
    layer, x = Conv(16, 16), torch.randn(2, 16, 8, 12)
    torch.testing.assert_close(CpuKernels().forward(layer, x), layer(x))
    with pytest.raises(RuntimeError, match="16 channels"):
        CpuKernels().forward(layer, torch.randn(2, 8, 8, 8))


@pytest.mark.parametrize("share", [0, 0.02, 0.3, 1])
def test_a_sparse_product_and_its_gradient_equal_the_dense_ones(share):
    torch.manual_seed(0)
    weights = torch.randn(7, 9) * (torch.rand(7, 9) < share)
    x, gradient = torch.randn(3, 9, 50, requires_grad=True), torch.randn(3, 7, 50)
    found, expected = (kernels.sparse_product(weights, x) for kernels in (CpuKernels(), Kernels()))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, gradient) for y in (found, expected)))
