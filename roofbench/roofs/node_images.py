"""Each primitive as a 4 x 32 x 32 image (section 3 of the paper), and the way back.

Channels: top/bottom facet, left/right facet, background, cosine of the pitch.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.roof import CANVAS, CANVAS_SIDE, HEIGHT_TIE, PIXEL, Primitive, Roof

SIZE = CANVAS // 2
BACKGROUND, COSINE = 2, 3
FEWEST_PIXELS = 10
SMALLEST_HIP_SHARE = 0.05
PITCH_RANGE = (1.0, 85.0)

Image = NDArray[np.float32]
Box = tuple[tuple[float, float], tuple[float, float]]


def on_canvas(roof: Roof) -> Roof:
    """Centred, and scaled down if it would not fit."""
    return roof.centred(scale=min(1.0, CANVAS_SIDE / roof.long_side))


def encode(roof: Roof) -> Image:
    """Shape (primitives, 4, 32, 32)."""
    return np.stack([_draw(primitive) for primitive in on_canvas(roof).primitives])


def turned_image(image: NDArray, symmetry: int) -> NDArray:
    """The (..., 4, 32, 32) image of the primitive under a symmetry."""
    image = image[..., ::-1] if symmetry & 1 else image
    image = image[..., ::-1, :] if symmetry & 2 else image
    return image[..., [1, 0, 2, 3], :, :].swapaxes(-1, -2) if symmetry & 4 else image


def decode(image: Image) -> Primitive | None:
    """Invert `encode` without bias. None if the image is nearly empty."""
    mask = 1 - image[BACKGROUND]
    across, along, background = (_enlarged(channel) for channel in image[:3])
    part = _largest_part(np.maximum(across, along) >= background)
    if part is None:
        return None
    pixels, window = part
    x, y = _box(mask, window)
    share = float(np.mean(across[pixels] >= along[pixels]))

    # Edge pixels blend with the background's 0, so the cosines are fitted and not averaged.
    facets = image[:2, window[0], window[1]].reshape(2, -1).T
    is_hip = min(share, 1 - share) >= SMALLEST_HIP_SHARE
    coverage = facets if is_hip else facets.sum(axis=1, keepdims=True)
    cosines = np.linalg.lstsq(coverage, image[COSINE][window].ravel(), rcond=1e-3)[0]
    beside, end = cosines[[0, -1]] if share >= 0.5 else cosines[[-1, 0]]
    return Primitive("x" if share >= 0.5 else "y", x, y, pitch_of(beside), pitch_of(end) if is_hip else None)


def decode_box(mask: Image) -> Box | None:
    """The x and y spans of the largest part of a 32 x 32 mask with values from 0 to 1."""
    part = _largest_part(_enlarged(mask) >= 0.5)
    return None if part is None else _box(mask, part[1])


def pitch_of(cosine: float) -> float:
    pitch = math.degrees(math.acos(min(max(cosine, 0.0), 1.0)))
    return min(max(pitch, PITCH_RANGE[0]), PITCH_RANGE[1])


def _draw(primitive: Primitive) -> Image:
    points = np.arange(CANVAS) * PIXEL
    inside, heights, cosines = [], [], []
    for (low, high), pitch in zip((primitive.y, primitive.x), primitive.pitches[::2], strict=True):
        distance = np.minimum(points - low, high - points)
        inside.append(distance > 1e-6 * PIXEL)
        heights.append(np.full(CANVAS, np.inf) if pitch is None else distance * math.tan(math.radians(pitch)))
        cosines.append(0.0 if pitch is None else math.cos(math.radians(pitch)))
    mask = inside[0][:, None] & inside[1]
    top_or_bottom = heights[0][:, None] <= heights[1] + HEIGHT_TIE
    across, along = (
        cv2.resize((mask & facet).astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        for facet in (top_or_bottom, ~top_or_bottom)
    )
    return np.stack([across, along, 1 - across - along, across * cosines[0] + along * cosines[1]])


def _enlarged(channel: Image) -> NDArray:
    return cv2.resize(channel, (CANVAS, CANVAS), interpolation=cv2.INTER_LINEAR)


def _largest_part(foreground: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], tuple[slice, slice]] | None:
    """The largest connected part at 64 px, and the rows and columns that it reaches at 32 px."""
    if np.count_nonzero(foreground) < FEWEST_PIXELS:
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats(foreground.view(np.uint8))
    largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    left, top, width, height = stats[largest, :4].tolist()
    return labels == largest, (
        slice(top // 2, (top + height + 1) // 2),
        slice(left // 2, (left + width + 1) // 2),
    )


def _box(mask: Image, window: tuple[slice, slice]) -> Box:
    rows, columns = window
    return _span(mask[rows].sum(axis=0), columns), _span(mask[:, columns].sum(axis=1), rows)


def _span(profile: Image, window: slice) -> tuple[float, float]:
    """Each boundary to sub-pixel, from how fully the two pixels around it are covered."""
    cover = [0.0, *(profile / profile[window].max()).clip(0, 1).tolist(), 0.0]
    first, last = window.start + 1, window.stop
    low = first - cover[first] - cover[first - 1]
    high = last - 1 + cover[last] + cover[last + 1]
    return (2 * low - 0.5) * PIXEL, (2 * high - 0.5) * PIXEL
