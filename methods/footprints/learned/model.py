"""Three small networks, trained on the structures that explain true roofs: cuts, slopes and heights."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from roofbench.errors import RoofbenchError
from roofbench.footprints.building import built
from roofbench.footprints.facets import Facets
from roofbench.footprints.footprint import Footprint, footprint_of
from roofbench.methods.footprints.base import FootprintMethod
from roofbench.methods.footprints.learned.cut_numbers import CUT_MIRRORED, CUT_SIZE
from roofbench.methods.footprints.learned.labels import Lessons, lessons_of
from roofbench.methods.footprints.learned.outline import PART_SIZE
from roofbench.methods.footprints.learned.search import Search, networks_of
from roofbench.methods.footprints.learned.slopes import RUNS, SIDE_MIRRORED, SIDE_SIZE
from roofbench.methods.shared.base import Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.optimiser import Optimiser
from roofbench.methods.shared.step import Descent, Step
from roofbench.roofs.surface import Surface


@dataclasses.dataclass(frozen=True)
class LearnedSettings(Settings):
    steps: int = 4000
    width: int = 96
    batch: int = 256
    """Sides in a step, which also takes twice as many cuts."""
    rate: float = 4e-3
    weight_decay: float = 0.25
    blur: float = 0.12
    """Noise on the networks' inputs in training, in standard deviations."""
    outlines: int = 9000
    """The most footprints to learn from. While there is room, each roof's comes twice more, with noise."""
    shake: float = 0.05
    """Metres of noise on the corners of those copies."""


class Perceptron(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, width: int, outputs: int, mirrored: int = 0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Linear(*pair) for pair in itertools.pairwise((inputs, width, width // 2, outputs))
        )
        self.mirrored = mirrored
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))

    def standardised(self, rows: np.ndarray) -> Tensor:
        """The rows and their mirror images, (2, rows, inputs). It keeps the scale for sampling."""
        plain, size = torch.as_tensor(rows, dtype=torch.float32, device=self.mean.device), self.mirrored
        both = torch.stack(
            (plain, torch.cat((plain[:, size : 2 * size], plain[:, :size], plain[:, 2 * size :]), 1))
        )
        self.mean, self.spread = both.mean((0, 1)), both.std((0, 1)).clamp(min=0.1)
        return both.sub_(self.mean).div_(self.spread)

    def forward(self, rows: Tensor) -> Tensor:
        first, second, last = self.layers
        return last(second(first(rows).relu()).relu())


class Learned(FootprintMethod):
    label = "Learned structure (ours)"
    settings_type = LearnedSettings

    def __init__(self, settings: LearnedSettings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.cuts = Perceptron(CUT_SIZE, settings.width, 2, CUT_MIRRORED)
        self.slopes = Perceptron(SIDE_SIZE, settings.width, len(RUNS), SIDE_MIRRORED)
        self.heights = Perceptron(PART_SIZE, 32, 2)

    def stages(self, items: Sequence[Surface], random: Random) -> Iterator[Step]:
        generator = np.random.default_rng(random.generator.initial_seed())
        chosen = generator.permutation(len(items))[: self.settings.outlines]
        pairs = [(footprint_of(items[index]), Facets.of(items[index]).counted()) for index in chosen]
        again = (2 * pairs)[: self.settings.outlines - len(pairs)]
        pairs += [(footprint.shaken(self.settings.shake, generator), facets) for footprint, facets in again]
        lessons = list(filter(None, itertools.starmap(lessons_of, pairs)))
        yield self.step([lessons[index] for index in generator.permutation(len(lessons))], random)

    def step(self, lessons: Sequence[Lessons], random: Random) -> Step:
        settings, device = self.settings, random.device
        if not any(one.cuts for one in lessons) or not any(one.slopes for one in lessons):
            raise RoofbenchError(
                "the training roofs hold nothing to learn from: all are flat, or have courtyards"
            )
        tables = {}
        for name in ("cuts", "slopes", "heights"):
            rows, wanted = zip(*(pair for one in lessons for pair in getattr(one, name)), strict=True)
            stack = np.vstack if name == "heights" else np.concatenate
            tables[name] = (
                getattr(self, name).standardised(stack(rows)),
                torch.as_tensor(stack(wanted), device=device),
            )
        sizes = torch.tensor([len(rows) for one in lessons for rows, _ in one.cuts], device=device)
        decision_of, firsts = torch.repeat_interleave(sizes), sizes.cumsum(0) - sizes
        window = torch.arange(max(2 * settings.batch, int(sizes.max()) + 1), device=device)

        def seen(name: str, rows: Tensor) -> tuple[Tensor, Tensor]:
            inputs, wanted = tables[name]
            inputs = inputs[random.integers(2, len(rows)), rows]
            return getattr(self, name)(inputs + settings.blur * random.normal(*inputs.shape)), wanted[rows]

        def cut_loss() -> Tensor:
            """Any right cut will do. The rows are whole decisions, but for the last."""
            rows = (firsts[random.integers(len(firsts), 1)] + window) % len(decision_of)
            decision = (firsts[decision_of[rows]] == rows).cumsum(0) - 1
            logits, right = seen("cuts", rows)
            odds = logits.clamp(-30, 30).exp()
            sums = odds.new_full((len(rows), 2), 1e-20)
            sums = sums.index_add(0, decision, torch.stack((odds.sum(1), (odds * right).sum(1)), 1)).log()
            return ((sums[:, 0] - sums[:, 1]) * (window < decision[-1])).sum() / decision[-1]

        def losses(_: Tensor) -> dict[str, Tensor]:
            logits, choices = seen("slopes", random.integers(len(tables["slopes"][1]), settings.batch))
            heights, wanted = seen(
                "heights", random.integers(len(tables["heights"][1]), settings.batch // 4 + 1)
            )
            errors = (heights - wanted.nan_to_num().float()).abs() * wanted.isfinite()
            return {
                "cuts": cut_loss(),
                "slopes": functional.cross_entropy(logits, choices),
                "heights": errors.mean(),
            }

        def rate(progress: Tensor) -> Tensor:
            return (
                settings.rate * (progress * 30 + 0.01).clamp(max=1) * (1 + torch.cos(math.pi * progress)) / 2
            )

        optimiser = Optimiser(self, settings.rate, weight_decay=settings.weight_decay)
        return Descent("structure", settings.steps, optimiser, losses, rate)

    def draw(self, footprints: Sequence[Footprint], answers: int, random: Random) -> list[list[Surface]]:
        search = Search(networks_of({name: value.cpu().numpy() for name, value in self.state_dict().items()}))
        return [built(footprint, search.structures(footprint), answers) for footprint in footprints]


METHOD = Learned
