"""The gradient of `wgan.critic_losses`, without a second derivative.

A critic made of `Layer`s, maxima and other linear steps is piecewise linear. With g its gradient at the mixed
input and v the penalty's derivative in g, the penalty's gradient in the weights is that of J v: the critic
applied to v with no biases and every activation and maximum frozen. So a critic update is three passes:

1. forward on real, fake and mixed rows together (`Recording`);
2. backward on all of them, to each layer's output;
3. forward on v (`Tangent`), which takes the mixed rows' place in each layer's one weight gradient.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from roofbench.methods.kernels.plain import Kernels
from roofbench.methods.kernels.tape import COPIES, Recording, Tangent


def critic_gradients(
    kernels: Kernels, critic: nn.Module, parts: Sequence[Tensor], context: Any, penalty_weight: float
) -> tuple[Tensor, Tensor, dict[Tensor, Tensor]]:
    """The distance, the penalty, and each parameter's gradient. A part's rows are real, fake, then mixed."""
    with Recording(kernels).active() as recording:
        scores = critic([part.requires_grad_() for part in parts], context)
    on_real, on_fake, on_mixed = scores.view(COPIES, -1)
    distance = (on_real - on_fake).mean()
    slopes = torch.autograd.grad(on_mixed.sum() - distance, [*parts, *recording.constants])[: len(parts)]

    with torch.no_grad(), Tangent(recording).active() as tangent:
        found = (_penalty(slope.chunk(COPIES)[-1], penalty_weight) for slope in slopes)
        penalties, directions = zip(*found, strict=True)
        critic(directions, context)
        return distance.detach(), torch.stack(penalties).sum(), tangent.gradients


def _penalty(slope: Tensor, weight: float) -> tuple[Tensor, Tensor]:
    """`weight` x mean((|slope| - 1)^2) over the rows, and its derivative in `slope`."""
    dtype = torch.promote_types(slope.dtype, torch.float32)
    norm = torch.linalg.vector_norm(slope, dim=tuple(range(1, slope.dim())), keepdim=True, dtype=dtype)
    excess = norm - 1
    factor = excess / norm.clamp(min=1e-12) * (2 * weight / len(slope))
    return weight * excess.square().mean(), (slope * factor).to(slope.dtype)
