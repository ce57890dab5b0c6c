import numpy as np
from click.testing import CliRunner

from roofbench.cli import main
from roofbench.data.floorplans.procedural import procedural_plans

PLANS = procedural_plans()


def roofbench(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def lifull_entry(plan):
    """As in House-GAN's file: types as floats from 1, an array for each box, and more fields after them."""
    boxes = [np.array(box).astype(np.int64) for box in plan.boxes]
    return [[kind + 1.0 for kind in plan.types], boxes, np.zeros((3, 6)), [[0], [0, 1]], ["doors"]]


def objects(items):
    return np.fromiter(items, object)
