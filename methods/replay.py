"""Control: the training roofs again, each under a random symmetry. What a perfect copier scores."""

from collections.abc import Sequence

from roofbench.methods.shared.control import Control
from roofbench.methods.shared.device import Random
from roofbench.roofs.roof import Primitive
from roofbench.roofs.symmetry import SYMMETRIES, turned


class Replay(Control):
    label = "Replay"
    takes_count = False

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive]]:
        picks = random.integers(len(self.roofs) * len(SYMMETRIES), len(counts)).tolist()
        choices = (divmod(pick, len(SYMMETRIES)) for pick in picks)
        return [turned(self.roofs[roof], symmetry).primitives for roof, symmetry in choices]


METHOD = Replay
