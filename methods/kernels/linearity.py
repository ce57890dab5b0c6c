"""Refuses a critic for which the shortcut in `critic` would give wrong gradients."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from roofbench.errors import RoofbenchError
from roofbench.methods.kernels.plain import Kernels, Layer, Neighbours
from roofbench.methods.kernels.tape import Tuned


class _Skeleton(Tuned):
    """The critic without all that `Tangent` freezes or drops. What is left must be linear."""

    def __init__(self) -> None:
        super().__init__(Kernels())
        self.uses: Counter[Tensor] = Counter()

    def layer(self, layer: Layer, x: Tensor) -> Tensor:
        self.uses.update((layer.weight, layer.bias))
        return layer.affine(x, None)

    def join_maximum(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        return torch.cat([x, x.index_select(1, neighbours.table[:, 0])], dim=3)

    def constant(self, x: Tensor) -> Tensor:
        return torch.zeros_like(x)


@torch.no_grad()
def check_piecewise_linear(critic: nn.Module, parts: Sequence[Tensor], context: Any) -> None:
    """A linear map commutes with a factor of -1024. A kink, a curve or an offset does not."""
    critic, parts = copy.deepcopy(critic).double(), [part.double() for part in parts]
    with _Skeleton().active() as skeleton:
        expected = -1024 * critic(parts, context)
    with _Skeleton().active():
        found = critic([-1024 * part for part in parts], context)
    refusal = f"the critic {type(critic).__name__} cannot be trained by WganStep"
    for name, parameter in critic.named_parameters():
        if skeleton.uses[parameter] != 1:
            raise RoofbenchError(
                f"{refusal}: {name} must belong to a layer of roofbench.methods.shared.layers that is "
                "called exactly once"
            )
    if (found - expected).norm() > 1e-6 * expected.norm():
        raise RoofbenchError(
            f"{refusal}: it is not piecewise linear in the way that its gradients need. Between its layers "
            "use only linear steps, with no activation, normalisation or added constant"
        )
