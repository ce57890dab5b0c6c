"""The plain straight skeleton: hips all round, at the training roofs' median pitch."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from roofbench.footprints.building import USUAL_PITCH, built
from roofbench.footprints.facets import FLAT_DEGREES, STEEPEST_DEGREES, plane_of
from roofbench.footprints.footprint import Footprint
from roofbench.methods.footprints.base import FootprintMethod
from roofbench.methods.footprints.rules import hips
from roofbench.methods.shared.base import Settings
from roofbench.methods.shared.device import Random
from roofbench.methods.shared.step import Step
from roofbench.roofs.surface import Surface


class Skeleton(FootprintMethod):
    label = "Straight skeleton"
    role = "control"
    rule = staticmethod(hips)
    pitch: Tensor

    def __init__(self, settings: Settings, counts: Mapping[int, int]) -> None:
        super().__init__(settings, counts)
        self.register_buffer("pitch", torch.tensor(USUAL_PITCH))

    def stages(self, items: Sequence[Surface], random: Random) -> Iterator[Step]:
        planes = np.array([plane for roof in items for facet in roof.facets if (plane := plane_of(facet))])
        pitches = np.degrees(np.arctan(np.hypot(planes[:, 0], planes[:, 1])))
        if len(sloped := pitches[(pitches > FLAT_DEGREES) & (pitches < STEEPEST_DEGREES)]):
            self.pitch.fill_(np.median(sloped))
        yield from ()

    def draw(self, footprints: Sequence[Footprint], answers: int, random: Random) -> list[list[Surface]]:
        return [built(one, self.rule(one, float(self.pitch)), answers) for one in footprints]


METHOD = Skeleton
