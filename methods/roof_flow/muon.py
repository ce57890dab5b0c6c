"""Muon (Jordan et al., 2024): a matrix moves along its momentum, with the singular values evened out.

PyTorch's own Muon computes in bf16, which most CPUs emulate slowly, and takes one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from roofbench.methods.shared.optimiser import Optimiser

_MOMENTUM = 0.9
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 3
_ADAM_STEP = 0.2
"""The usual root mean square of Adam's step over its rate. Muon's is scaled to it, so one rate serves."""


class Muon(Optimiser):
    """Muon for the `matrices` of `network`, and AdamW for its other parameters, all in fp32."""

    def __init__(
        self, network: nn.Module, matrices: Sequence[Tensor], rate: float, average: float, weight_decay: float
    ) -> None:
        super().__init__(network, rate, (0.9, 0.99), torch.float32, average, weight_decay)
        by_shape = defaultdict(list)
        for index, parameter in enumerate(self.parameters):
            if any(parameter is matrix for matrix in matrices):
                by_shape[parameter.shape].append(index)
        self.groups = list(by_shape.values())
        self.momenta = [self.master.new_zeros(len(group), *shape) for shape, group in by_shape.items()]

    @torch.no_grad()
    def update(self, gradients: Sequence[Tensor]) -> None:
        gradients = list(gradients)
        for group, momentum in zip(self.groups, self.momenta, strict=True):
            stacked = torch.stack([gradients[index] for index in group])
            moves = orthogonalised(stacked.lerp(momentum.lerp_(stacked, 1 - _MOMENTUM), _MOMENTUM))
            moves *= self.rate * _ADAM_STEP * max(moves.shape[1:]) ** 0.5
            for index, move in zip(group, moves, strict=True):
                self.parameters[index].sub_(move)
                gradients[index] = torch.zeros_like(move)  # so that AdamW only decays this matrix
        super().update(gradients)

    def state(self, prefix: str) -> dict[str, Tensor]:
        momenta = {f"{prefix}.momentum{index}": one for index, one in enumerate(self.momenta)}
        return super().state(prefix) | momenta


def orthogonalised(matrices: Tensor) -> Tensor:
    """(n, rows, columns), with all but the smallest singular values brought near 1 by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _QUINTIC
    gram = matrices @ matrices.mT
    bound = torch.linalg.matrix_norm(gram, keepdim=True) + 1e-20  # of the largest singular value, squared
    matrices, gram = matrices / bound.sqrt(), gram / bound
    for iteration in range(_ITERATIONS):
        gram = matrices @ matrices.mT if iteration else gram
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
