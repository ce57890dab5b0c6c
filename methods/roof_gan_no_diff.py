"""Ablation: Roof-GAN with the vectoriser and enforcement left out of training."""

import dataclasses

from roofbench.methods.roof_gan import RoofGan
from roofbench.methods.roof_gan.networks import RoofGanSettings


@dataclasses.dataclass(frozen=True)
class NoDiffSettings(RoofGanSettings):
    differentiable: bool = False


class RoofGanNoDiff(RoofGan):
    label = "Roof-GAN (w/o diff.)"
    settings_type = NoDiffSettings


METHOD = RoofGanNoDiff
