"""PQ-Net-Relation: each step of PQ-Net also carries its relations with the earlier primitives."""

import dataclasses

from roofbench.methods.pq_net import PqNet, PqNetSettings


@dataclasses.dataclass(frozen=True)
class RelationSettings(PqNetSettings):
    relations: bool = True


class PqNetRelation(PqNet):
    label = "PQ-Net-Relation"
    settings_type = RelationSettings


METHOD = PqNetRelation
