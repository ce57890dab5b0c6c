"""Ablation: Roof-GAN with no relations, so no relation critic and no enforcement."""

import dataclasses

from roofbench.methods.roof_gan import RoofGan
from roofbench.methods.roof_gan.networks import RoofGanSettings


@dataclasses.dataclass(frozen=True)
class NoRelationsSettings(RoofGanSettings):
    relations: bool = False


class RoofGanNoRelations(RoofGan):
    label = "Roof-GAN (w/o rela.)"
    settings_type = NoRelationsSettings


METHOD = RoofGanNoRelations
