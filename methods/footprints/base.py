"""The interface of a method that puts roofs on footprints."""

from abc import abstractmethod
from collections.abc import Sequence

from roofbench.footprints.footprint import Footprint
from roofbench.methods.shared.base import Model
from roofbench.methods.shared.device import Random
from roofbench.roofs.surface import Surface


class FootprintMethod(Model[Surface]):
    """It trains on true roofs; `footprint_of` gives their footprints."""

    @abstractmethod
    def draw(self, footprints: Sequence[Footprint], answers: int, random: Random) -> list[list[Surface]]:
        """For each footprint, at most `answers` different roofs that stand on it, the likeliest first."""
