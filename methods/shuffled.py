"""Control: primitives shuffled between the centred training roofs. What knowing the parts alone scores."""

from collections.abc import Sequence

from roofbench.methods.shared.control import Control
from roofbench.methods.shared.device import Random
from roofbench.roofs.roof import Primitive


class Shuffled(Control):
    label = "Shuffled"

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        pool = [primitive for roof in self.roofs for primitive in roof.centred().primitives]
        picks = iter(random.integers(len(pool), sum(counts)).tolist())
        return [[pool[next(picks)] for _ in range(count)] for count in counts]


METHOD = Shuffled
