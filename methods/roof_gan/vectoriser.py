"""Differentiable vectorisation (section 4.2 of the paper) and enforcement of colinearity (section 4.3)."""

import torch
from torch import Tensor
from torch.nn import functional

from roofbench.methods.shared.graphs import Graphs
from roofbench.methods.shared.layers import join
from roofbench.roofs.node_images import BACKGROUND, COSINE, SIZE

_SMALLEST_BOX = 1e-4


def boundaries(mask: Tensor) -> Tensor:
    """(nodes, 32, 32) masks to (nodes, 4) sides from -1 to 1: the mean place of the rises or falls."""
    rises = functional.pad(torch.stack([mask, mask.mT], dim=1), (0, 0, 1, 1)).diff(dim=2)
    weights = torch.stack([rises[:, :, :-1], -rises[:, :, 1:]], dim=2).relu().sum(dim=-1).flatten(1, 2)
    return (weights * _places(mask)).sum(dim=-1) / (weights.sum(dim=-1) + 1e-6)


def aligned(sides: Tensor, colinear: Tensor, graphs: Graphs) -> Tensor:
    """Each side as the mean over its roof, with weight 1 for itself and ReLU(2p - 1) for the others."""
    touches = (graphs.ends[..., None] == torch.arange(graphs.nodes, device=sides.device)).to(sides.dtype)
    signed, unsigned = touches[:, 0] - touches[:, 1], touches.sum(dim=1)
    weights = (2 * colinear - 1).relu()
    return sides - signed.T @ (weights * (signed @ sides)) / (1 + unsigned.T @ weights)


def enforce(images: Tensor, relations: Tensor, graphs: Graphs) -> Tensor:
    """Warp (nodes, 4, 32, 32) images so that the sides which (pairs, 6) `relations` call colinear are."""
    sides = boundaries(1 - images[:, BACKGROUND])
    low, high = sides.view(-1, 2, 2, 1).unbind(dim=2)
    new_low, new_high = aligned(sides, relations[:, :4], graphs).view(-1, 2, 2, 1).unbind(dim=2)
    stretch = (high - low).clamp(min=_SMALLEST_BOX) / (new_high - new_low).clamp(min=_SMALLEST_BOX)
    rows, columns = (low + (_places(images) - new_low) * stretch).unbind(dim=1)
    grid = torch.stack(torch.broadcast_tensors(columns[:, None, :], rows[:, :, None]), dim=-1)
    warped = functional.grid_sample(images, grid, align_corners=True)
    facets, _, cosine = warped.split([BACKGROUND, 1, images.shape[1] - COSINE], dim=1)
    return join(facets, 1 - facets.sum(dim=1, keepdim=True), cosine)


def _places(like: Tensor) -> Tensor:
    return torch.linspace(-1, 1, SIZE, device=like.device, dtype=like.dtype)
