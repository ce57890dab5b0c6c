import pytest
import torch

from roofbench.methods.roof_gan.vectoriser import aligned, boundaries, enforce
from roofbench.methods.shared.graphs import Graphs

PAIR = Graphs([2], "cpu")


def boxes(*windows):
    images = torch.zeros(len(windows), 4, 32, 32)
    for image, (top, bottom, left, right) in zip(images, windows, strict=True):
        image[0, top : bottom + 1, left : right + 1] = 1
    images[:, 2], images[:, 3] = 1 - images[:, 0], 0.8 * images[:, 0]
    return images


def pixels(images):
    return (boundaries(1 - images[:, 2]) + 1) * 15.5


def test_boundaries_are_the_first_and_last_rows_and_columns():
    windows = [(4, 20, 7, 12), (0, 31, 0, 31)]
    torch.testing.assert_close(pixels(boxes(*windows)), torch.tensor(windows).float(), atol=1e-3, rtol=0)


def test_sides_are_averaged_with_weight_2p_minus_1():
    sides = torch.tensor([[0.0] * 4, [0.6] * 4])
    moved = aligned(sides, torch.tensor([[1, 0.75, 0.5, 0.1]]), PAIR)
    torch.testing.assert_close(moved, torch.tensor([[0.3, 0.2, 0, 0], [0.3, 0.4, 0.6, 0.6]]))


def test_enforcement_moves_only_the_colinear_sides():
    images = boxes((4, 20, 7, 12), (8, 26, 3, 25))
    torch.testing.assert_close(enforce(images, torch.zeros(1, 6), PAIR), images, atol=1e-4, rtol=0)
    enforced = enforce(images, torch.tensor([[1.0, 0, 0, 0, 1, 1]]), PAIR)
    assert pixels(enforced).flatten().tolist() == pytest.approx([6, 20, 7, 12, 6, 26, 3, 25], abs=0.2)
    torch.testing.assert_close(enforced[:, :3].sum(dim=1), torch.ones(2, 32, 32))


def test_gradients_reach_the_masks_and_the_relations():
    images = boxes((4, 20, 7, 12), (8, 26, 3, 25)).requires_grad_()
    relations = torch.full((1, 6), 0.8, requires_grad=True)
    torch.manual_seed(0)
    (enforce(images, relations, PAIR)[0] * torch.rand(4, 32, 32)).sum().backward()
    # The second node reaches the first one's image through its vectorised sides alone.
    assert images.grad[1, 2].abs().sum() > 0
    assert (relations.grad[0, :4] != 0).all()
