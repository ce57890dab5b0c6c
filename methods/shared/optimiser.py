"""Adam over one flat fp32 copy of a network's weights, so that an update is a handful of kernels."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

_ALIGNMENT = 64  # in elements; tensor-core kernels need aligned weights
_BIAS_SIZE = 0.3


class Optimiser:
    """Takes over `network`: until `finish`, its weights are channels-last views of one buffer of `dtype`.

    `average` is the decay of a moving average of the weights, which `finish` then leaves in the network.
    With `relative`, each layer's rate is multiplied by the size of its first weights, so that wide and narrow
    layers change at one pace (the equalised rate of Karras et al., 2018).
    """

    def __init__(
        self,
        network: nn.Module,
        rate: float,
        betas: tuple[float, float] = (0.9, 0.999),
        dtype: torch.dtype = torch.float32,
        average: float = 0.0,
        weight_decay: float = 0.0,
        relative: bool = False,
    ) -> None:
        self.parameters = list(network.parameters())
        self.betas, self.decay, self.weight_decay = betas, average, weight_decay
        sizes = (-(-parameter.numel() // _ALIGNMENT) * _ALIGNMENT for parameter in self.parameters)
        *self._starts, total = itertools.accumulate(sizes, initial=0)

        device = self.parameters[0].device
        self.master, self.gradient, self.mean, self.variance = (
            torch.zeros(total, device=device) for _ in range(4)
        )
        self.rate, self.updates = torch.tensor(rate, device=device), torch.zeros((), device=device)
        torch._foreach_copy_(self._pieces(self.master), [_flat(one.detach()) for one in self.parameters])
        self._sizes = self._first_sizes() if relative else None
        self.averaged = self.master.clone() if average else self.master
        self.working = self.master.to(dtype)
        self._gradient_pieces = self._pieces(self.gradient)
        self._point_network_at(self.working)

    def minimise(self, loss: Tensor) -> None:
        self.update(torch.autograd.grad(loss, self.parameters, materialize_grads=True))

    @torch.no_grad()
    def update(self, gradients: Sequence[Tensor]) -> None:
        torch._foreach_copy_(self._gradient_pieces, [_flat(gradient) for gradient in gradients])
        moved = self.master if self._sizes is None else self.master.clone()
        adam(
            [moved], [self.gradient], [self.mean], [self.variance], [], [self.updates],
            fused=True, lr=self.rate, beta1=self.betas[0], beta2=self.betas[1], eps=1e-8, amsgrad=False,
            weight_decay=self.weight_decay, decoupled_weight_decay=True, maximize=False,
        )  # fmt: skip
        if self._sizes is not None:
            self.master.lerp_(moved, self._sizes)
        self.working.copy_(self.master)
        if self.decay:
            # A short memory at first keeps the initial weights out of the average.
            self.averaged.lerp_(self.master, (9 / (9 + self.updates)).clamp(min=1 - self.decay))

    def state(self, prefix: str) -> dict[str, Tensor]:
        names = ["master", "mean", "variance", "updates"]
        names += [name for name in ("working", "averaged") if getattr(self, name) is not self.master]
        return {f"{prefix}.{name}": getattr(self, name) for name in names}

    def finish(self) -> None:
        self._point_network_at(self.averaged)

    def resume(self) -> None:
        self._point_network_at(self.working)

    def _first_sizes(self) -> Tensor:
        sizes = torch.full_like(self.master, _BIAS_SIZE)
        for parameter, piece in zip(self.parameters, self._pieces(sizes), strict=True):
            if parameter.dim() > 1:
                piece.fill_(parameter.detach().square().mean().sqrt())
        return sizes

    def _pieces(self, buffer: Tensor) -> list[Tensor]:
        return [
            buffer[start : start + one.numel()]
            for start, one in zip(self._starts, self.parameters, strict=True)
        ]

    def _point_network_at(self, buffer: Tensor) -> None:
        for parameter, piece in zip(self.parameters, self._pieces(buffer), strict=True):
            if parameter.dim() == 4:
                parameter.data = piece.view(parameter.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
            else:
                parameter.data = piece.view(parameter.shape)


def _flat(tensor: Tensor) -> Tensor:
    return (tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor).reshape(-1)
