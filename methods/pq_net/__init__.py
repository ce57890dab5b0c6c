"""PQ-Net (Wu et al., CVPR 2020) for roofs: a sequence autoencoder, then a GAN over its codes."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from roofbench.methods.pq_net.autoencoder import Packing, SequenceAutoencoder
from roofbench.methods.shared.base import Method
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.layers import Dense, precise
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.recipe import GanSettings, gan_step
from roofbench.methods.shared.roof_batches import Picker
from roofbench.methods.shared.step import Descent, Step
from roofbench.methods.shared.vectors import ANGLES, KINDS, attributes, from_attributes
from roofbench.methods.shared.wgan import Batch
from roofbench.roofs.node_images import on_canvas
from roofbench.roofs.relations import BITS, pairs, relation_bits
from roofbench.roofs.roof import CANVAS, PIXEL, Primitive, Roof
from roofbench.roofs.snapping import snap
from roofbench.roofs.symmetry import SYMMETRIES, turned

NOISE = 128
METRES = CANVAS * PIXEL
# A step's features: the four sides and the angles, the type, then any bits with each earlier primitive.
REAL_VALUED = 4 + ANGLES
OWN = REAL_VALUED + len(KINDS)
# At 200,000 steps: 2,000 epochs of the paper's 438 x 8 roofs in batches of 64, then 100,000 GAN steps.
EPOCHS, AUTOENCODER_SHARE, GAN_SHARE = 2000, 0.55, 0.5
# Of each cross-entropy against the mean squared error. PQ-Net's code weighs its one, the stop sign's, so.
CHOICE_WEIGHT = 0.01


@dataclasses.dataclass(frozen=True)
class PqNetSettings(GanSettings):
    batch: int = 64
    width: int = 256
    autoencoder_rate: float = 1e-3
    relations: bool = False


class Mlp(nn.Module):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        *hidden, last = itertools.pairwise(sizes)
        layers = [*(Dense(*step, slope=0.01) for step in hidden), Dense(*last)]
        for layer in layers:
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
        self.layers = nn.Sequential(*layers)


class CodeGenerator(Mlp):
    def forward(self, noise: Tensor, context: None = None) -> tuple[Tensor]:
        return (precise(self.layers(noise)).tanh(),)


class CodeCritic(Mlp):
    def forward(self, parts: Sequence[Tensor], context: None = None) -> Tensor:
        return precise(self.layers(parts[0])).flatten()


class PqNet(Method):
    label = "PQ-Net"
    role = "paper"
    settings_type = PqNetSettings
    takes_count = False

    def __init__(self, settings: PqNetSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.longest = max(counts)
        self.features = OWN + (BITS * (self.longest - 1) if settings.relations else 0)
        self.autoencoder = SequenceAutoencoder(self.features, self.longest, settings.width)
        self.generator = CodeGenerator(NOISE, *[8 * settings.width] * 3, 4 * settings.width)

    def stages(self, items: Sequence[Roof], random: Random) -> Iterator[Step]:
        settings, device = self.settings, random.device
        roofs = sorted((_in_order(on_canvas(roof)) for roof in items), key=lambda roof: len(roof.primitives))
        lengths = [len(roof.primitives) for roof in roofs]
        rows = [np.concatenate([self._sequence(turned(roof, k)) for roof in roofs]) for k in SYMMETRIES]
        primitives = torch.from_numpy(np.stack(rows)).to(device)
        picker = Picker(lengths, settings.batch, random)
        packing = Packing(picker.graphs.sizes, self.longest, device)

        def decay(progress: Tensor) -> Tensor:
            return 0.999 ** (EPOCHS * progress)

        def losses(progress: Tensor) -> dict[str, Tensor]:
            nodes, _, symmetries = picker.pick()
            true = primitives[symmetries[picker.graphs.graph_of_node], nodes][packing.order]
            return self._losses(true, packing, random.uniform() < 0.5 * decay(progress), random)

        yield Descent(
            "autoencoder",
            math.ceil(settings.steps * AUTOENCODER_SHARE - 1e-6),
            Optimiser(self.autoencoder, settings.autoencoder_rate),
            losses,
            lambda progress: settings.autoencoder_rate * decay(progress),
        )

        with torch.no_grad():
            everything = Packing(lengths, self.longest, device)
            codes = torch.cat(
                [self.autoencoder.encode(one[everything.order], everything) for one in primitives]
            )

        def batches() -> Batch:
            real = codes[random.integers(len(codes), settings.batch)]
            return Batch((real,), (random.uniform(settings.batch),), random.normal(settings.batch, NOISE))

        critic = CodeCritic(4 * settings.width, *[8 * settings.width] * 3, 1)
        of_gan = dataclasses.replace(settings, steps=math.ceil(settings.steps * GAN_SHARE))
        yield gan_step(of_gan, self.generator, critic, batches, random)

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        (codes,) = self.generator(random.normal(len(counts), NOISE))
        written = self._written(codes, [len(counts)] * self.longest)
        raw, stops = (torch.stack(part, dim=1) for part in zip(*written, strict=True))
        stops[:, -1] = 1
        lengths = ((stops > 0).int().argmax(dim=1) + 1).tolist()
        return [self._primitives(rows[:length]) for rows, length in zip(raw.tolist(), lengths, strict=True)]

    def _written(
        self,
        codes: Tensor,
        sizes: Sequence[int],
        teacher: tuple[Tensor, Sequence[Tensor]] | None = None,
        random: Random | None = None,
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each step reads the last one's output, or the true one if the teacher's flag is set."""
        states, previous = list(codes.chunk(2, dim=1)), codes.new_zeros(len(codes), self.features)
        for place, size in enumerate(sizes):
            raw, stop = self.autoencoder.write(previous[:size], states, random)
            yield raw, stop
            values, kinds, bits = raw.detach().tensor_split([REAL_VALUED, OWN], dim=1)
            previous = torch.cat([values, kinds.softmax(dim=1), bits.sigmoid()], dim=1)
            if teacher is not None:
                previous = torch.where(teacher[0], teacher[1][place], previous)

    def _losses(self, true: Tensor, packing: Packing, forced: Tensor, random: Random) -> dict[str, Tensor]:
        codes = self.autoencoder.encode(true, packing, random)
        written = self._written(codes, packing.sizes, (forced, true.split(packing.sizes)), random)
        raw, stops = map(torch.cat, zip(*written, strict=True))
        return reconstruction_losses(raw, true, stops, packing.is_last)

    def _sequence(self, roof: Roof) -> np.ndarray:
        rows = np.zeros((len(roof.primitives), self.features), np.float32)
        for place, primitive in enumerate(roof.primitives):
            rows[place, :OWN] = [side / METRES for side in primitive.sides] + attributes(primitive)
        if self.settings.relations:
            for (i, j), bits in zip(pairs(len(roof.primitives)), relation_bits(roof), strict=True):
                rows[i, _bits_with(j)] = bits
        return rows

    def _primitives(self, rows: list[list[float]]) -> Sequence[Primitive]:
        kept = [place for place, row in enumerate(rows) if row[0] < row[1] and row[2] < row[3]]
        primitives = []
        for row in (rows[place] for place in kept):
            top, bottom, left, right = (side * METRES for side in row[:4])
            primitives.append(from_attributes(((left, right), (top, bottom)), row[4:OWN]))
        logits = [rows[kept[i]][_bits_with(kept[j])] for i, j in pairs(len(kept))]
        return snap(primitives, np.array(logits) > 0 if self.settings.relations else None)


def reconstruction_losses(raw: Tensor, true: Tensor, stops: Tensor, is_last: Tensor) -> dict[str, Tensor]:
    """Each argument has a row for each primitive."""
    values, kinds, bits = raw.tensor_split([REAL_VALUED, OWN], dim=1)
    true_values, true_kinds, true_bits = true.tensor_split([REAL_VALUED, OWN], dim=1)
    binary = functional.binary_cross_entropy_with_logits
    choices = {
        "type": -(kinds.log_softmax(dim=1) * true_kinds).sum(dim=1).mean(),
        "stop": binary(stops, is_last),
    } | ({"relations": binary(bits, true_bits)} if bits.numel() else {})
    weighted = {name: CHOICE_WEIGHT * loss for name, loss in choices.items()}
    return {"box": functional.mse_loss(values, true_values)} | weighted


def _bits_with(earlier: int) -> slice:
    return slice(OWN + BITS * earlier, OWN + BITS * (earlier + 1))


def _in_order(roof: Roof) -> Roof:
    """Section 6.1: the largest primitive, then the others by falling distance from it."""
    largest, *others = sorted(roof.primitives, key=lambda primitive: -primitive.area)
    others.sort(key=lambda other: -math.hypot(sum(other.x) - sum(largest.x), sum(other.y) - sum(largest.y)))
    return Roof(roof.id, (largest, *others))


METHOD = PqNet
