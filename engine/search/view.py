"""A sheet as it looks in the template's frame, with the wires that cross it marked."""

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Ints
from ridgefind.engine.bitmap import copy_tiles
from ridgefind.engine.kernels import borrowing, kernel, put
from ridgefind.engine.layers import Layers
from ridgefind.engine.search.poses import ACROSS, DOWN, X, Y, axes
from ridgefind.engine.search.window import Window, corner_for, mark_along, side_for
from ridgefind.engine.template.frame import Template

# The bits of a view's pixels. The first three are the sheet's layers, in their order.
LINEWORK, LETTERING, SHADE, EXPLAINED, SEEN, WIRE = 1, 2, 4, 8, 16, 32
INK = LINEWORK | LETTERING

_SAMPLE_STEP = 2.2  # pixels of the sheet: wider is faster, and lets thin lines slip between
_MOST_ENTRIES = 16  # lines that enter the frame and are followed
_WIDEST_WIRE = 5.0  # pens, along the frame's edge, which it may cross at a slant
_OWN_STROKE = 0.5  # a line that follows the template's ink for this share of the way is no wire


@kernel
def view_at(pose: Doubles, shape: tuple[int, int], layers: Layers) -> tuple[Bytes, Ints]:
    """The view, inside a blank rim, and a list of its inked and shaded pixels."""
    view = np.zeros(shape, np.uint8)
    side = side_for(np.hypot(shape[0], shape[1]) / 2 * max(pose[ACROSS], pose[DOWN]))
    column, row = corner_for(pose[X], pose[Y], side)
    for layer in range(len(layers)):
        tiles = np.zeros(side * side, np.uint64)
        if copy_tiles(layers[layer], column, row, side, side, tiles):
            _draw(view, 1 << layer, pose, Window(layers.shade, tiles, side, 8 * column, 8 * row))
    flat, listed, count = view.reshape(-1), np.empty(view.size, np.int64), 0
    for pixel in range(len(flat)):
        listed[np.uint64(count)] = pixel
        count += flat[pixel] > 0
    return view, listed[:count]


@borrowing
def _draw(view: Bytes, bit: int, pose: Doubles, window: Window) -> None:
    """Set a bit wherever the window has ink."""
    a, b, c, d = axes(pose)
    height, width = view.shape
    samples = int(max(pose[ACROSS], pose[DOWN]) / _SAMPLE_STEP) + 1
    for row in range(1, height - 1):
        line = view[row, 1:-1]
        for n in range(samples * samples):
            u = (n % samples + 0.5) / samples - width / 2 + 1
            v = (n // samples + 0.5) / samples - height / 2 + row
            x, y = pose[X] - window.left + a * u + b * v, pose[Y] - window.top + c * u + d * v
            mark_along(window, x, y, a, c, bit, line)


@kernel
def mark_wires(view: Bytes, template: Template) -> int:
    """Mark the straight lines that cross the whole frame, and count those through the body."""
    entries = np.empty((_MOST_ENTRIES, 3))
    wires = 0
    for one in range(_find_entries(view, template.pen, entries)):
        for other in range(one):
            wires += _follow(view, template, entries[one], entries[other])
    return wires


@borrowing
def _find_entries(view: Bytes, pen: float, entries: Doubles) -> int:
    """Fill in the (x, y, width) of each unexplained line at the frame's edge; return how many."""
    height, width = view.shape
    count = 0
    for side in range(4):
        level, run = side < 2, 0
        fixed = 1 if side % 2 == 0 else (height if level else width) - 2
        for along in range(1, width if level else height):
            bits = view[fixed, along] if level else view[along, fixed]
            if bits & (LINEWORK | EXPLAINED) == LINEWORK:
                run += 1
                continue
            if 0 < run <= _WIDEST_WIRE * pen and count < len(entries):
                x, y = (along - run / 2, fixed + 0.5) if level else (fixed + 0.5, along - run / 2)
                put(entries, count, (x, y, float(run)))
                count += 1
            run = 0
    return count


@borrowing
def _follow(view: Bytes, template: Template, start: Doubles, stop: Doubles) -> bool:
    """Mark the wire between two entries, if there is one, and say whether it meets the body."""
    height, width = view.shape
    dx, dy = stop[0] - start[0], stop[1] - start[1]
    steps = int(max(abs(dx), abs(dy))) + 1
    gaps = shared = through = 0
    for step in range(steps):
        row, column = int(start[1] + dy * step / steps), int(start[0] + dx * step / steps)
        gaps += not view[row, column] & INK
        shared += template.distance[row, column] < 0.5
        through += template.outside[row, column] == 0
        if gaps > 1 + steps / 16:
            return False
    if shared > _OWN_STROKE * through + 3 * template.pen or steps < 4 * template.pen:
        return False
    half = int(min(start[2], stop[2]) / 2 + 1.5)
    for step in range(steps + 1):
        row, column = int(start[1] + dy * step / steps), int(start[0] + dx * step / steps)
        for y in range(max(row - half, 0), min(row + half + 1, height)):
            for x in range(max(column - half, 0), min(column + half + 1, width)):
                view[y, x] |= WIRE
    return through > shared
