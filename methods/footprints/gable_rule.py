"""The control for the best of five: the skeleton, with gables on its shortest ends."""

from roofbench.methods.footprints.rules import gables
from roofbench.methods.footprints.skeleton import Skeleton


class GableRule(Skeleton):
    label = "Gable rule"
    rule = staticmethod(gables)


METHOD = GableRule
