"""Control: the training roofs again, each under a random symmetry. What a perfect copier scores."""

from collections.abc import Sequence

from roofbench.methods.shared.control import Control
from roofbench.methods.shared.device import Random
from roofbench.roofs.roof import Primitive
from roofbench.roofs.surface import Surface
from roofbench.roofs.symmetry import SYMMETRIES, turned


class Replay(Control):
    label = "Replay"
    takes_count = False
    takes_meshes = True

    def draw(self, counts: Sequence[int], random: Random) -> list[Sequence[Primitive] | Surface]:
        picks = random.integers(len(self.roofs) * len(SYMMETRIES), len(counts)).tolist()
        choices = (divmod(pick, len(SYMMETRIES)) for pick in picks)
        shapes = (turned(self.roofs[roof], symmetry) for roof, symmetry in choices)
        return [shape if isinstance(shape, Surface) else shape.primitives for shape in shapes]


METHOD = Replay
