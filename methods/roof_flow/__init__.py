"""Roof-Flow, which is not from the paper: flow matching over a roof's primitives, given their number.

A point runs in a straight line from noise at time 0 to a roof's vectors at time 1, and a transformer
learns its velocity. The vectors say which relations hold, and a projection then makes those exact.
"""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from roofbench.methods.roof_flow.muon import Muon
from roofbench.methods.roof_flow.network import Velocity
from roofbench.methods.roof_flow.relations import REACHES, Array, aligned
from roofbench.methods.roof_flow.vectors import FEATURES, decoded, variants
from roofbench.methods.shared.base import Method, Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Descent, Step
from roofbench.roofs.roof import Primitive, Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned
from roofbench.roofs.validity import is_valid

_ROOFS_IN_A_ROW = 6
_MOST_VARIANT_PRIMITIVES = 700_000
_WARM_UP, _COOLING = 0.03, 0.8
_TIME_LOGIT_MEAN, _TIME_LOGIT_SPREAD = 0.2, 1.5


@dataclasses.dataclass(frozen=True)
class FlowSettings(Settings):
    steps: int = 12_000
    width: int = 96
    depth: int = 4
    rows: int = 24
    """The batch: each row holds about seven roofs."""
    rate: float = 6e-3
    weight_decay: float = 0.05
    average: float = 0.998
    stretch: float = 0.03
    """The standard deviation of the log of the factor by which each gap in a training roof is scaled."""
    shift: float = 0.02
    """The standard deviation of each side's own move, as a share of the roof's long side."""
    part_share: float = 0.01
    """The weight of a training roof less one primitive, where the whole roof's is 1."""
    solver_steps: int = 48


class RoofFlow(Method):
    label = "Roof-Flow"
    settings_type = FlowSettings

    def __init__(self, settings: FlowSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.velocity = Velocity(FEATURES, settings.width, settings.depth)

    def stages(self, items: Sequence[Roof], random: Random) -> Iterator[Step]:
        settings = self.settings
        batches = _Batches(items, self.counts, settings, random)

        def losses(_progress: Tensor) -> dict[str, Tensor]:
            roofs, time = batches.draw()
            noise = random.normal(*roofs.shape)
            velocity = self.velocity(noise.lerp(roofs, time), time, batches.same_roof)
            return {"flow": (velocity - (roofs - noise)).square().mean()}

        def rate(progress: Tensor) -> Tensor:
            """Warm up, hold, and fall to 0."""
            share = (progress / _WARM_UP + 0.01).minimum((1 - progress) / _COOLING)
            return settings.rate * share.clamp(max=1)

        # Always fp32: bf16 is too coarse for the sides, and a network this small gains nothing from it.
        matrices = self.velocity.hidden_matrices()
        optimiser = Muon(self.velocity, matrices, settings.rate, settings.average, settings.weight_decay)
        yield Descent("flow", settings.steps, optimiser, losses, rate)

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        solved = {
            count: iter(self._solve(counts.count(count), count, random)) for count in sorted(set(counts))
        }
        symmetries = random.integers(len(SYMMETRIES), len(counts)).tolist()
        return [_finished(next(solved[count]), k) for count, k in zip(counts, symmetries, strict=True)]

    def _solve(self, number: int, count: int, random: Random) -> Array:
        """Follow the flow from noise to (number, count, FEATURES) vectors."""
        points = random.normal(number, count, FEATURES)
        same_roof, steps = points.new_ones(count, count), self.settings.solver_steps
        for now, then in pairwise(step / steps for step in range(steps + 1)):
            velocity = self.velocity(points, points.new_full((number, count, 1), now), same_roof)
            roofs, noise = points + (1 - now) * velocity, points - now * velocity
            # Ancestral sampling: new noise mends earlier errors.
            renewed = 1 - (now * (1 - then) / (then * (1 - now))) ** 2
            noise = math.sqrt(1 - renewed) * noise + math.sqrt(renewed) * random.normal(*points.shape)
            points = noise.lerp(roofs, then)
        return points.cpu().double().numpy()


def _finished(vectors: Array, symmetry: int) -> Sequence[Primitive]:
    """A valid roof, or no primitives, which the sampler counts and draws again."""
    raw, claims = decoded(vectors)
    for reach in REACHES if _are_boxes(raw) else ():
        primitives = aligned(raw, claims, reach)
        # An end that had to be steepened is no longer coplanar with its neighbours.
        if _are_boxes(primitives) and all(one.pitches == one.raw_pitches for one in primitives):
            roof = turned(Roof("", tuple(primitives)).centred(), symmetry)
            if is_valid(roof):
                return roof.primitives
    return ()


def _are_boxes(primitives: Sequence[Primitive]) -> bool:
    return all(one.width > 0 and one.length > 0 for one in primitives)


class _Batches:
    """Every row of a batch holds the same mix of counts, so shapes are static and nothing is padded."""

    def __init__(
        self, roofs: Sequence[Roof], counts: Mapping[int, int], settings: FlowSettings, random: Random
    ) -> None:
        self.rows, self.random = settings.rows, random
        size = min(_MOST_VARIANT_PRIMITIVES // sum(counts), settings.steps * settings.rows)
        seed = random.generator.initial_seed()
        pools = variants(roofs, size, settings.stretch, settings.shift, settings.part_share, seed)
        self.pools = [
            torch.tensor(pool, dtype=torch.float32, device=random.device) for pool in pools.values()
        ]
        self.shares = [max(1, round(_ROOFS_IN_A_ROW * counts.get(count, 0) / len(roofs))) for count in pools]
        row = [count for count, share in zip(pools, self.shares, strict=True) for _ in range(share)]
        self.roof_of = torch.repeat_interleave(torch.tensor(row)).to(random.device)
        self.same_roof = (self.roof_of[:, None] == self.roof_of).float()

    def draw(self) -> tuple[Tensor, Tensor]:
        """Vectors (rows, primitives, FEATURES), and a time for each roof as (rows, primitives, 1)."""
        roofs = [
            pool[self.random.integers(len(pool), self.rows, share)].flatten(1, 2)
            for pool, share in zip(self.pools, self.shares, strict=True)
        ]
        logits = self.random.normal(self.rows, sum(self.shares), 1) * _TIME_LOGIT_SPREAD + _TIME_LOGIT_MEAN
        return torch.cat(roofs, 1), logits.sigmoid().index_select(1, self.roof_of)


METHOD = RoofFlow
