"""Fused GPU versions of `Kernels`. In narrow layers, moving activations costs more than multiplying them."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from roofbench.methods.kernels.plain import Kernels, Layer, Neighbours, is_3x3, slope_of

_BACKWARD, _BIASED, _FROZEN = range(3)


class TritonKernels(Kernels):
    def forward(self, layer: Layer, x: Tensor) -> Tensor:
        return _convolve(layer, x, _BIASED) if is_3x3(layer) else super().forward(layer, x)

    def tangent(self, layer: Layer, x: Tensor, outputs: Tensor) -> Tensor:
        return _convolve(layer, x, _FROZEN, outputs) if is_3x3(layer) else super().tangent(layer, x, outputs)

    def input_gradient(self, layer: Layer, x: Tensor, delta: Tensor) -> Tensor:
        if is_3x3(layer) and min(layer.weight.shape[:2]) < 64:  # cuDNN is the faster on wide layers
            return _convolve(layer, delta, _BACKWARD)
        return super().input_gradient(layer, x, delta)

    def delta(
        self, layer: Layer, gradient: Tensor, outputs: Tensor, summed: int
    ) -> tuple[Tensor, Tensor | None]:
        if gradient.dim() != 4 or not summed:
            return super().delta(layer, gradient, outputs, summed)
        outputs = outputs.contiguous(memory_format=torch.channels_last)
        channels, delta = outputs.shape[1], torch.empty_like(outputs)
        rows = gradient.permute(0, 2, 3, 1).reshape(-1, channels)
        rows = rows if rows.stride(1) == 1 else rows.contiguous()
        width = triton.next_power_of_2(channels)
        height = max(1, min(512, 4096 // width))
        sums = rows.new_empty(min(528, triton.cdiv(len(rows), height)), channels)
        _delta[(len(sums),)](
            rows, outputs, delta, sums, len(rows), len(rows) // len(outputs) * summed, rows.stride(0),
            slope_of(layer), channels, height, width,
        )  # fmt: skip
        return delta, sums.sum(dim=0)

    def join_maximum(self, x: Tensor, neighbours: Neighbours, winners: Any = None) -> tuple[Tensor, Any]:
        frozen = winners is not None
        winners = winners[-1:] if frozen else torch.empty(x.shape, dtype=torch.int16, device=x.device)
        joined = x.new_empty(*x.shape[:3], 2 * x.shape[3])
        _over_nodes(_join_maximum, x.contiguous(), joined, winners, neighbours, frozen)
        return joined, winners

    def join_maximum_gradient(self, gradient: Tensor, neighbours: Neighbours, winners: Any) -> Tensor:
        total = gradient.new_empty(winners.shape)
        _over_nodes(_join_maximum_gradient, total, gradient.contiguous(), winners, neighbours)
        return total


def _tiles(inputs: int, outputs: int) -> tuple[int, int, int, int, int]:
    """Pixels, outputs and depth of a tile; warps; pipeline stages."""
    across = min(128, max(16, triton.next_power_of_2(outputs)))
    depth = 64 if inputs % 64 == 0 else 32 if inputs % 32 == 0 else 16
    return 128, across, depth, 4, 3


def _convolve(layer: Layer, x: Tensor, mode: int, out: Tensor | None = None) -> Tensor:
    x, weight = (tensor.contiguous(memory_format=torch.channels_last) for tensor in (x, layer.weight))
    count, inputs, height, width = x.shape
    outputs, pixels = weight.shape[1 if mode == _BACKWARD else 0], count * height * width
    out = x.new_empty(count, height, width, outputs).permute(0, 3, 1, 2) if out is None else out
    down, across, depth, warps, stages = _tiles(inputs, outputs)
    _convolution[(triton.cdiv(pixels, down), triton.cdiv(outputs, across))](
        x, weight, layer.bias, out, pixels, height, width, slope_of(layer), int(mode == _FROZEN),
        inputs, outputs, mode == _BACKWARD, down, across, depth, num_warps=warps, num_stages=stages,
    )  # fmt: skip
    return out


def _over_nodes(
    kernel: Any, x: Tensor, joined: Tensor, winners: Tensor, neighbours: Neighbours, *flags: bool
) -> None:
    copies, nodes, pixels, channels = x.shape
    kernel[(triton.cdiv(pixels * channels, 1024), nodes, copies)](
        x,
        joined,
        winners,
        neighbours.table,
        pixels * channels,
        channels,
        neighbours.table.shape[1],
        1024,
        *flags,
    )


@triton.jit(do_not_specialize=["pixels", "height", "width", "frozen"])
def _convolution(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    pixels: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    slope: tl.tensor,
    frozen: tl.tensor,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    BACKWARD: tl.constexpr,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """A product of (pixels, 9 x inputs) with (9 x inputs, outputs). Backward, the taps are mirrored."""
    pixel = tl.program_id(0) * DOWN + tl.arange(0, DOWN)[:, None]
    output = tl.program_id(1) * ACROSS + tl.arange(0, ACROSS)[None, :]
    row, column = pixel // width % height, pixel % width
    total = tl.zeros((DOWN, ACROSS), tl.float32)
    for start in range(0, 9 * INPUTS, DEPTH):
        start = tl.multiple_of(start, DEPTH)
        term, same_term = start + tl.arange(0, DEPTH)[None, :], start + tl.arange(0, DEPTH)[:, None]
        tap = start // INPUTS if INPUTS % DEPTH == 0 else term // INPUTS
        down, right = tap // 3 - 1, tap % 3 - 1
        inside = (row + down >= 0) & (row + down < height) & (column + right >= 0) & (column + right < width)
        if INPUTS % DEPTH != 0:  # the last tile may reach past the ninth tap
            inside = inside & (tap < 9)
        place = (pixel + down * width + right - tap) * INPUTS + term
        values = tl.load(x + place, inside & (pixel < pixels), 0.0)
        if BACKWARD:
            place_of_weight = (same_term % INPUTS * 9 + 8 - same_term // INPUTS) * OUTPUTS + output
        else:
            place_of_weight = output * (9 * INPUTS) + same_term
        weights = tl.load(weight + place_of_weight, (output < OUTPUTS) & (same_term < 9 * INPUTS), 0.0)
        total = tl.dot(values, weights, total)
    target, wanted = out + pixel * OUTPUTS + output, (pixel < pixels) & (output < OUTPUTS)
    if not BACKWARD:
        if frozen:
            total = tl.where(tl.load(target, wanted, 0.0) > 0, total, total * slope)
        else:
            total += tl.load(bias + output, output < OUTPUTS, 0.0)
            total = tl.where(total > 0, total, total * slope)
    tl.store(target, total, wanted)


@triton.jit(do_not_specialize=["rows", "summed"])
def _delta(
    gradient: tl.tensor,
    outputs: tl.tensor,
    delta: tl.tensor,
    sums: tl.tensor,
    rows: tl.tensor,
    summed: tl.tensor,
    stride: tl.tensor,
    slope: tl.tensor,
    CHANNELS: tl.constexpr,
    HEIGHT: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    channel = tl.arange(0, WIDTH)
    total = tl.zeros((HEIGHT, WIDTH), tl.float32)
    for start in range(tl.program_id(0) * HEIGHT, rows, tl.num_programs(0) * HEIGHT):
        row = start + tl.arange(0, HEIGHT)[:, None]
        wanted, place = (row < rows) & (channel[None, :] < CHANNELS), row * CHANNELS + channel[None, :]
        values = tl.load(gradient + row * stride + channel[None, :], wanted, 0.0).to(tl.float32)
        values = tl.where(tl.load(outputs + place, wanted, 0.0) > 0, values, values * slope)
        tl.store(delta + place, values, wanted)
        total += tl.where(row < summed, values, 0.0)
    tl.store(sums + tl.program_id(0) * CHANNELS + channel, tl.sum(total, 0), channel < CHANNELS)


@triton.jit
def _join_maximum(
    x: tl.tensor,
    joined: tl.tensor,
    winners: tl.tensor,
    table: tl.tensor,
    size: tl.tensor,
    CHANNELS: tl.constexpr,
    SLOTS: tl.constexpr,
    BLOCK: tl.constexpr,
    FROZEN: tl.constexpr,
) -> None:
    node, first = tl.program_id(1), tl.program_id(2) * tl.num_programs(1)
    value = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    wanted, own = value < size, (first + node) * size + value
    winner = tl.load(winners + own, wanted, 0) if FROZEN else tl.zeros((BLOCK,), tl.int16)
    best = tl.full((BLOCK,), float("-inf"), tl.float32)
    for slot in tl.static_range(SLOTS):
        other = tl.load(table + node * SLOTS + slot).to(tl.int32)
        rival = tl.load(x + (first + other) * size + value, wanted, 0.0).to(tl.float32)
        wins = winner == other if FROZEN else rival > best
        best, winner = tl.where(wins, rival, best), tl.where(wins, other.to(tl.int16), winner)
    place = (first + node) * 2 * size + value // CHANNELS * 2 * CHANNELS + value % CHANNELS
    tl.store(joined + place, tl.load(x + own, wanted), wanted)
    tl.store(joined + place + CHANNELS, best, wanted)
    if not FROZEN:
        tl.store(winners + own, winner, wanted)


@triton.jit
def _join_maximum_gradient(
    x: tl.tensor,
    joined: tl.tensor,
    winners: tl.tensor,
    table: tl.tensor,
    size: tl.tensor,
    CHANNELS: tl.constexpr,
    SLOTS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """A node can have won only for its own neighbours, so it gathers from them and nothing is scattered."""
    node, first = tl.program_id(1), tl.program_id(2) * tl.num_programs(1)
    value = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    wanted, place = value < size, value // CHANNELS * 2 * CHANNELS + value % CHANNELS
    total = tl.load(joined + (first + node) * 2 * size + place, wanted, 0.0).to(tl.float32)
    for slot in tl.static_range(SLOTS):
        other = tl.load(table + node * SLOTS + slot).to(tl.int32)
        is_new = wanted & ((slot == 0) | (other != tl.load(table + node * SLOTS)))
        won = tl.load(winners + (first + other) * size + value, is_new, -1) == node
        total += tl.where(
            won, tl.load(joined + (first + other) * 2 * size + place + CHANNELS, is_new, 0.0), 0.0
        )
    tl.store(x + (first + node) * size + value, total, wanted)
