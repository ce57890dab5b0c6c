"""A plan as the image that FID sees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from roofbench.floorplans.plan import CANVAS, Plan

COLOURS = ("brown", "magenta", "orange", "gray", "red", "blue", "cyan", "green", "salmon", "yellow")
"""For each room type, a CSS colour."""

IMAGE_SIZE, OUTLINE = 299, 3


def plan_image(plan: Plan) -> NDArray[np.uint8]:
    """(299, 299, 3): on white, the largest room first, each filled by type and outlined in black."""
    image = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE), "white")
    pen = ImageDraw.Draw(image)
    rooms = [(box, kind) for box, kind in zip(plan.boxes, plan.types, strict=True) if box]
    rooms.sort(key=lambda room: (-(room[0][2] - room[0][0]) * (room[0][3] - room[0][1]), room))
    for box, kind in rooms:
        x0, y0, x1, y1 = (round(edge * IMAGE_SIZE / CANVAS) for edge in box)
        # The outline is centred on the wall, so that neighbours share one line.
        out = OUTLINE // 2
        pen.rectangle((x0 - out, y0 - out, x1 + out, y1 + out), COLOURS[kind], "black", OUTLINE)
    return np.asarray(image)
