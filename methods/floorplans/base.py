"""The interface of a floorplan method."""

from abc import abstractmethod
from collections.abc import Sequence

from torch import Tensor

from roofbench.floorplans.plan import Diagram, Plan
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random


class PlanMethod(Model[Plan]):
    @abstractmethod
    def draw(self, diagrams: Sequence[Diagram], random: Random) -> list[Plan]:
        """One layout for each diagram, with its id and its rooms in its order."""

    @staticmethod
    def layouts(diagrams: Sequence[Diagram], boxes: Tensor) -> list[Plan]:
        """Deals a (rooms, 4) stack of boxes back to the diagrams."""
        parts = boxes.cpu().split([len(diagram.types) for diagram in diagrams])
        return [Plan.of(diagram, part.tolist()) for diagram, part in zip(diagrams, parts, strict=True)]
