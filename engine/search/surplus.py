"""The ink at a pose that the template lacks: which of it is clutter, and which is another symbol."""

import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Floats, Ints
from ridgefind.engine.kernels import borrowing, kernel
from ridgefind.engine.search.poses import ACROSS, DOWN, PEN, X, Y, axes, scale_of
from ridgefind.engine.template.frame import Template
from ridgefind.engine.template.patch import PATCH, add_to_patch, pen_step
from ridgefind.engine.search.window import INK, LETTERING, LINEWORK, SHADE, Window, sample

INSIDE, ATTACHED, FOREIGN, LOOSE_INSIDE, LOOSE_OUTSIDE, TEXT, WORD, WIRES, LETTER_OUTSIDE, SLANTED, DASHES, PEN_STEP = range(12)
SURPLUS_MEASURES = 12

_EXPLAINED, _SEEN, _WIRE = 8, 16, 32  # further bits of a view's pixels
_SLACK_PIXELS, _SLACK = 0.9, 0.025  # ink this near the template's, plus this share of its size, is it
_DASH = 0.1
_MOST_ENTRIES = 16  # wires that enter the frame and are followed


@kernel
def measure_surplus(
    pose: Doubles, template: Template, window: Window, measures: Doubles, patch: Floats
) -> None:
    """Fill in the measures, and draw the patch, less what is forgiven."""
    scale = scale_of(pose)
    view, inked = _view(pose, template.distance.shape, window)
    flat, distance = view.reshape(-1), template.distance.reshape(-1)
    weight, width = template.ink_weight.reshape(-1), view.shape[1]
    slack = max((pose[PEN] + _SLACK_PIXELS) / scale, 0.5) + _SLACK * template.size
    letters = core = 0.0
    for pixel in inked:
        if distance[pixel] <= slack:
            flat[pixel] |= _EXPLAINED
            add_to_patch(patch, template.to_patch, pixel, weight[pixel])
            if weight[pixel] > 0.9:
                core += 1
                letters += flat[pixel] & INK == LETTERING
    measures[PEN_STEP] = step = pen_step(pose[PEN] / scale / template.pen)
    _limit(patch, template.patches[step])
    measures[WIRES] = _mark_wires(view, template)
    stack, outside = np.empty(len(inked), np.int64), template.outside.reshape(-1)
    neighbours = 0.0
    for pixel in inked:
        if flat[pixel] & (_EXPLAINED | _SEEN | _WIRE):
            continue
        if flat[pixel] & LINEWORK:
            _judge(flat, width, pixel, stack, template, measures, patch)
        elif outside[pixel] == 0:
            measures[TEXT] += template.extra_weight.reshape(-1)[pixel] / (template.pen * template.size)
        else:
            neighbours += 1
    measures[WORD] = letters / max(core, 1.0) * min(neighbours / (0.5 * template.pen * template.size) + 0.3, 1.0)


@borrowing
def _limit(patch: Floats, reference: Floats) -> None:
    """Let no stroke be much heavier than the template's, as one that runs along a wall would be."""
    for y in range(1, PATCH - 1):
        for x in range(1, PATCH - 1):
            beside = max(reference[y, x - 1], reference[y, x + 1], reference[y - 1, x], reference[y + 1, x])
            patch[y, x] = min(patch[y, x], 1.1 * max(reference[y, x], 0.8 * beside) + 0.3 * patch[y, x])


@kernel
def _view(pose: Doubles, shape: tuple[int, int], window: Window) -> tuple[Bytes, Ints]:
    """The sheet in the template's frame, inside a blank rim, and a list of its inked pixels."""
    a, b, c, d = axes(pose)
    height, width = shape
    view = np.zeros(shape, np.uint8)
    samples = int(max(pose[ACROSS], pose[DOWN]) / 2.2) + 1  # so that no thin line slips between
    for row in range(1, height - 1):
        for i in range(samples):
            for j in range(samples):
                u, v = (j + 0.5) / samples - width / 2, row + (i + 0.5) / samples - height / 2
                x, y = pose[X] - window.left + a * u + b * v, pose[Y] - window.top + c * u + d * v
                for column in range(1, width - 1):
                    view[np.uint64(row), np.uint64(column)] |= sample(window, x + a * column, y + c * column)
    inked, count, flat = np.empty(view.size, np.int64), 0, view.reshape(-1)
    for pixel in range(len(flat)):
        inked[np.uint64(count)] = pixel
        count += flat[pixel] & INK > 0
    return view, inked[:count]


@kernel
def _mark_wires(view: Bytes, template: Template) -> int:
    """Mark the straight lines that cross the whole frame without following the template's ink."""
    height, width = view.shape
    entries, count = np.empty((_MOST_ENTRIES, 3)), 0
    for side in range(4):
        run, length = 0, width if side < 2 else height
        for along in range(1, length):
            fixed = 1 if side % 2 == 0 else (height if side < 2 else width) - 2
            bits = view[fixed, along] if side < 2 else view[along, fixed]
            if bits & LINEWORK and not bits & _EXPLAINED:
                run += 1
            elif run:
                if count < _MOST_ENTRIES and run <= 4 * template.pen:
                    middle, across = along - run / 2, fixed + 0.5
                    entries[count, 0], entries[count, 1] = (middle, across) if side < 2 else (across, middle)
                    entries[count, 2] = run
                    count += 1
                run = 0
    wires = 0
    for one in range(count):
        for other in range(one):
            x, y = entries[one, 0], entries[one, 1]
            dx, dy = entries[other, 0] - x, entries[other, 1] - y
            steps = int(max(abs(dx), abs(dy))) + 1
            gaps = shared = through = 0
            for step in range(steps):
                row, column = int(y + dy * step / steps), int(x + dx * step / steps)
                gaps += not view[row, column] & INK
                shared += template.distance[row, column] < 0.5
                through += template.outside[row, column] == 0
                if gaps > 1 + steps / 16:
                    break
            else:
                if shared > 0.5 * through + 3 * template.pen or steps < 4 * template.pen:
                    continue
                wires += through > shared
                half = int(min(entries[one, 2], entries[other, 2]) / 2 + 1.5)
                for step in range(steps + 1):
                    row, column = int(y + dy * step / steps), int(x + dx * step / steps)
                    for i in range(max(row - half, 0), min(row + half + 1, height)):
                        for j in range(max(column - half, 0), min(column + half + 1, width)):
                            view[i, j] |= _WIRE
    return wires


@borrowing
def _judge(
    flat: Bytes, width: int, seed: int, members: Ints, template: Template, measures: Doubles, patch: Floats
) -> None:
    """Flood one piece of surplus linework, and charge it by where it lies and what it touches."""
    outside, weights = template.outside.reshape(-1), template.extra_weight.reshape(-1)
    height = len(flat) // width
    members[0], count, done = seed, 1, 0
    flat[seed] |= _SEEN
    attached = leaves = False
    inside = beyond = far = sx = sy = xx = xy = yy = 0.0
    while done < count:
        pixel = members[done]
        done += 1
        row, column = divmod(pixel, width)
        leaves |= min(row, column) == 1 or row == height - 2 or column == width - 2
        exposed = 0
        sx, sy = sx + column, sy + row
        xx, xy, yy = xx + column * column, xy + column * row, yy + row * row
        for step in (-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1):
            bits = flat[pixel + step]
            attached |= bits & _EXPLAINED > 0 and bits & LINEWORK > 0
            leaves |= bits & _WIRE > 0
            exposed += not bits & (INK | SHADE) and (abs(step) == 1 or abs(step) == width)
            if bits & (LINEWORK | _EXPLAINED | _SEEN | _WIRE) == LINEWORK:
                flat[pixel + step] |= _SEEN
                members[count] = pixel + step
                count += 1
        if outside[pixel] == 0:
            inside += weights[pixel] * max(exposed / 2, 0.7 / template.pen)
        else:
            beyond += weights[pixel] * exposed / 2
            far += min(8 * weights[pixel], 1.0) * exposed / 2
    inside, beyond = inside / template.size, beyond / template.size
    if attached or leaves:
        measures[INSIDE] += inside
        shown = (1.0, 0.0 if leaves else 1.0)
        if attached:
            measures[FOREIGN if leaves else ATTACHED] += beyond
        else:
            shown = (1.0, 0.0)
    else:
        measures[LOOSE_INSIDE] += inside
        xx, xy, yy = xx - sx * sx / count, xy - sx * sy / count, yy - sy * sy / count
        spread = np.sqrt((xx + yy) / count)
        thin = xx * yy - xy * xy < _DASH * (xx + yy) ** 2
        if spread > 0.3 * template.size:
            measures[LOOSE_OUTSIDE] += beyond
        elif abs(xy) > 0.5 * np.sqrt(xx * yy) and not thin:
            measures[SLANTED] += far / template.size
        elif thin and spread < 3 * template.pen:
            measures[DASHES] += beyond > 0
        else:
            measures[LETTER_OUTSIDE] += beyond
        shown = (0.6, 0.0)
    for pixel in members[:count]:
        add_to_patch(patch, template.to_patch, pixel, min(weights[pixel], 1.0) * shown[int(outside[pixel] > 0)])
