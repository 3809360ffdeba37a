"""The small picture of a pose that is rescored: the symbol's body, stretched to fill a disc."""

import numpy as np

from ridgefind.engine.arrays import Doubles, Floats
from ridgefind.engine.kernels import inlined, kernel
from ridgefind.engine.regions.vectors import splat

PATCH = 32  # pixels along its side

_REACH = 0.78  # of the body's sides: the disc holds its corners and a little more
_MOST_STRETCH = 2.5
_PEN_STEPS = np.array([-0.25, -0.12, 0, 0.15, 0.3, 0.5, 0.75, 1.0])  # edge offsets, in pens


def patch_places(shape: tuple[int, int], half: Doubles) -> Floats:
    """Where in the patch each pixel of a frame lies, given its body's half width and height."""
    reach = 2 * _REACH * np.maximum(half, half.max() / _MOST_STRETCH)
    pixels = np.indices(shape).reshape(2, -1)[::-1].T + 0.5 - np.divide(shape[::-1], 2)
    return np.ascontiguousarray(pixels / reach * (PATCH / 2) + (PATCH - 1) / 2, np.float32)


@inlined
def add_to_patch(patch: Floats, places: Floats, pixel: int, weight: float) -> None:
    """Spread a pixel of the frame over the four nearest of the patch."""
    x, y = places[pixel, 0], places[pixel, 1]
    if min(x, y) >= 0 and max(x, y) < PATCH - 1:
        splat(patch, x, y, weight)


@kernel
def patches_by_pen(distance: Floats, weight: Floats, places: Floats, pen: float) -> Floats:
    """A template's own patch in each of several pens, from its flattened maps."""
    patches = np.zeros((len(_PEN_STEPS), PATCH, PATCH), np.float32)
    for step in range(len(_PEN_STEPS)):
        edge = _PEN_STEPS[step] * pen + 0.5
        for pixel in range(len(distance)):
            if distance[pixel] < edge:
                cover = min(edge - distance[pixel], 1.0)
                add_to_patch(patches[step], places, pixel, weight[pixel] * cover)
    return patches


@inlined
def pen_step(offset: float) -> int:
    """Which of those patches has its edges nearest to this many pens farther out."""
    step = 0
    while step + 1 < len(_PEN_STEPS) and 2 * offset > _PEN_STEPS[step] + _PEN_STEPS[step + 1]:
        step += 1
    return step
