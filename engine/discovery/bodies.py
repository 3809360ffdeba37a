"""Cut a sheet into bodies: pieces of ink that may each be one whole symbol.

No one way of cutting suits every symbol, so a sheet is cut in several: with all its ink and with
each pen's alone, and with more or fewer of its lines taken for wires. Repetition decides later.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.arrays import Bytes, Doubles, Flags, Floats, Ink, Ints
from ridgefind.engine.discovery.network import WIDEST_GAP, Network, network_of
from ridgefind.engine.regions import runs as rle
from ridgefind.engine.regions.parts import Parts
from ridgefind.engine.sheets.pens import FAMILY
from ridgefind.engine.sheets.sheet import DEFAULT_DPI
from ridgefind.engine.text.glyphs import Lettering
from ridgefind.engine.text.lines import chains

ALL_PENS = -1
_SIDES = 16
_OUTLINE = 8  # numbers that describe a body whatever its pose; see `_describe`
BODY = np.dtype(
    [
        ("sheet", "i4"),
        ("box", "f4", 4),  # in pixels
        ("hull", "f4", _SIDES),  # how far it reaches in each of so many directions
        ("pen", "i1"),  # a family of pens, or ALL_PENS
        ("cut", "i1"),  # its place in CUTS
        ("ways", "i1"),  # how many ways of cutting gave it
        ("lettered", "?"),
        ("length", "f4"),  # of its strokes
        ("figure", "f4"),  # of those that cannot be wires
        ("strokes", "f4"),  # how many straight lines it has
        ("wires", "f4"),  # how many wires come close to it
        ("blackness", "f4"),  # the share of its box that is ink
        ("text", "f4"),  # the share of that ink that is letters, or lies under a label
        ("outline", "f4", _OUTLINE),
    ]
)
Bodies = NDArray[Any]  # records of BODY, in order of sheet

# Lengths are in pixels at 300 dpi.
_SIZES = (16.0, 1300.0)
_BOLD = 0.13  # of the square of its size; a large letter inks more, and a symbol seldom does
_CELL = 4  # pixels to a cell of the maps in which ink is totalled
_LONG_FIGURE = 500.0  # a body with this much that cannot be wire may have any amount that can
_TOUCHING = 5.0
_MOST_LETTERS = 400  # of a sheet's, that are described
_LEAST_PEN = 300  # pixels of ink; a pen with fewer is only the fringe of another


class Cut(NamedTuple):
    """A way of cutting. A level or upright line is a wire unless it borders a small enough face."""

    longest: float  # straight line that a symbol may have
    face: float  # infinite if only the long lines are wires
    gap: float  # between the strokes of one body


CUTS = (
    Cut(np.inf, np.inf, _TOUCHING),
    Cut(170, np.inf, _TOUCHING),
    Cut(420, 420, _TOUCHING),
    Cut(170, 170, WIDEST_GAP),
    Cut(170, 75, WIDEST_GAP),
    Cut(170, 75, _TOUCHING),
    Cut(260, np.inf, WIDEST_GAP),
    Cut(170, 170, _TOUCHING),
)
_PEN_CUTS = (0, 1, 6)  # lines of other pens leave gaps in a symbol, so it has no closed faces


def find_bodies(ink: Ink, pens: Bytes | None, labels: Doubles, dpi: float) -> Bodies:
    """A sheet's bodies. `labels` are the boxes of its text, in pixels."""
    lettering = Lettering.of(ink)
    parts, letters = lettering.parts, _letters(lettering, labels)
    found, zoom = [np.zeros(0, BODY)], float(np.clip(dpi / DEFAULT_DPI, 2 / 3, 2))
    for pen, network in _networks(parts, ~letters, pens, zoom):
        for number in range(len(CUTS)) if pen == ALL_PENS else _PEN_CUTS:
            found.append(_describe(network, *_body_strokes(network, CUTS[number])))
            found[-1]["pen"], found[-1]["cut"] = pen, number
    # Some letters are bodies too, so that a lone one is known by its likes.
    sampled = np.cumsum(letters) % (1 + letters.sum() // _MOST_LETTERS) == 0
    sampled = letters & (sampled | (parts.sizes > 1.5 * lettering.height))
    for pen, network in _networks(parts, sampled, None, zoom):
        sets = np.unique(parts.at(network.pixels), return_inverse=True)[1]
        found.append(_describe(network, np.arange(len(sets)), sets))
        found[-1]["pen"], found[-1]["lettered"] = pen, True
    bodies = np.concatenate(found)
    keys = np.column_stack([bodies["box"] / 3, 12 * np.log(bodies["length"])]).round()
    _, first, ways = np.unique(keys, axis=0, return_index=True, return_counts=True)
    bodies = bodies[first]
    bodies["ways"] = ways.clip(max=100)
    everything = np.ones(len(parts.sizes), bool)
    inked = _ink_within(parts, everything, bodies["box"], None)
    bodies["blackness"] = inked / (bodies["box"][:, 2:] - bodies["box"][:, :2] + 2 * _CELL).prod(
        axis=1
    )
    bodies["text"] = _ink_within(parts, letters, bodies["box"], labels) / np.maximum(inked, 1)
    return bodies


def windings(bodies: Bodies) -> Floats:
    """Length over radius of gyration: 3.5 for a line, 6.3 for a circle, and more for the richer."""
    return bodies["length"] / np.exp(bodies["outline"][:, 1] / 2)


def _ink_within(parts: Parts, chosen: Flags, boxes: Floats, also: Doubles | None) -> Doubles:
    """About how many pixels of some parts lie in each box, with any ink in the boxes `also`."""
    height, width = (side // _CELL + 3 for side in parts.canvas_shape)
    y, x = np.divmod(rle.pixels_of(parts.runs, parts.canvas_shape[1]), parts.canvas_shape[1])
    y, x = (y - rle.BORDER).clip(0) // _CELL, (x - rle.BORDER).clip(0) // _CELL
    counted = np.repeat(chosen[parts.of_run], parts.runs[:, 2] - parts.runs[:, 1])
    if also is not None:
        under = np.zeros((height, width), bool)
        for x0, y0, x1, y1 in (also / _CELL).round().clip(0, max(height, width)).astype(int):
            under[y0:y1, x0:x1] = True
        counted |= under[y, x]
    cells = np.bincount((y * width + x)[counted], minlength=height * width).astype(np.uint8)
    sums = cv2.integral(cells.reshape(height, width))
    x0, y0, x1, y1 = (boxes / _CELL + (-0.4, -0.4, 1.4, 1.4)).clip(0).astype(int).T
    return (sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]).astype(np.float64)


def _networks(
    parts: Parts, chosen: Flags, pens: Bytes | None, zoom: float
) -> Iterator[tuple[int, Network]]:
    """The network of some parts and then, if they are in several colours, that of each."""
    pixels = rle.pixels_of(parts.runs[chosen[parts.of_run]], parts.canvas_shape[1])
    views = {ALL_PENS: pixels}
    if pens is not None:
        y, x = np.divmod(pixels, parts.canvas_shape[1])
        last = np.array(pens.shape) - 1
        families = FAMILY[
            pens[(y - rle.BORDER).clip(0, last[0]), (x - rle.BORDER).clip(0, last[1])]
        ]
        used = np.flatnonzero(np.bincount(families) >= _LEAST_PEN).tolist()
        views |= {pen: pixels[families == pen] for pen in used if len(used) > 1}
    for pen, own in views.items():
        canvas = np.zeros(parts.canvas_shape, np.uint8)
        canvas.reshape(-1)[own] = 1
        if network := network_of(canvas, own, zoom):
            yield pen, network


def _body_strokes(network: Network, cut: Cut) -> tuple[Ints, Ints]:
    """The strokes that a cut leaves, and the number of each one's body."""
    kept = (network.runs <= cut.longest) & ~_wires(network, cut.face)
    linked = kept[network.pairs[0]] & kept[network.pairs[1]] & (network.gaps <= cut.gap)
    chosen = np.flatnonzero(kept)
    sets = chains(network.pairs[:, linked].T, len(kept))[chosen]
    return chosen, np.unique(sets, return_inverse=True)[1]


def _wires(network: Network, face: float) -> Flags:
    return network.square & (network.faces > face) & ~network.bar


def _letters(lettering: Lettering, labels: Doubles) -> Flags:
    """The parts that stand in words or lie within a label. Large ones in rows may be symbols."""
    parts = lettering.parts
    bold = parts.moments[:, 0] > _BOLD * parts.sizes**2
    letters = lettering.in_word & ((parts.sizes < 2.5 * lettering.height) | bold)
    centres = parts.moments[:, 1:3] - rle.BORDER
    order = np.argsort(centres[:, 0])
    spans = np.searchsorted(centres[order, 0], labels[:, ::2])
    for (x0, y0, x1, y1), (start, stop) in zip(labels.tolist(), spans.tolist(), strict=True):
        near = order[start:stop]
        small = parts.sizes[near] < 1.5 * min(x1 - x0, y1 - y0)
        letters[near[small & (centres[near, 1] > y0) & (centres[near, 1] < y1)]] = True
    return letters


def _describe(network: Network, chosen: Ints, sets: Ints) -> Bodies:
    """The bodies that some strokes form, less those too small, too large or too plain.

    The outline holds the logarithms of the strokes' length and radius of gyration, then the sizes
    of their complex moments of orders 2 to 4, their radial kurtosis, and two harmonics of their
    directions. None changes when the body is turned or mirrored.
    """
    if not len(chosen):
        return np.zeros(0, BODY)
    ends = network.ends[chosen]
    spans = ends[:, 1] - ends[:, 0]
    lengths = abs(spans)
    total = np.bincount(sets, lengths)

    def mean(values: NDArray[Any]) -> NDArray[Any]:
        weighted = lengths * values
        return (np.bincount(sets, weighted.real) + 1j * np.bincount(sets, weighted.imag)) / total

    middles = ends[:, 0] + spans / 2
    # Two-point Gauss quadrature along each stroke.
    points = middles - mean(middles)[sets] + np.outer((-1, 1), spans) / np.sqrt(12)
    radii = np.sqrt(mean((abs(points) ** 2).mean(axis=0)).real)
    points /= radii[sets]
    moments = [abs(mean((points**order).mean(axis=0))) / (order - 1) for order in (2, 3, 4)]
    kurtosis = np.log(mean((abs(points) ** 4).mean(axis=0)).real)
    harmonics = [abs(mean((spans / lengths) ** order)) for order in (2, 4)]
    bodies = np.zeros(len(total), BODY)
    sizes = np.log(total), 2 * np.log(radii)
    outline = [*sizes, *moments, kurtosis, harmonics[0] / 1.5, harmonics[1] / 3]
    bodies["outline"], bodies["length"] = np.column_stack(outline), total
    bodies["figure"] = np.bincount(sets, lengths * ~_wires(network, 170)[chosen])
    line_lengths = network.runs * network.zoom
    bodies["strokes"] = np.bincount(
        sets, (lengths / line_lengths[chosen]) * (line_lengths[chosen] > 3)
    )
    body_of = np.full(len(network.ends), -1)
    body_of[chosen] = sets
    sides = body_of[network.pairs]
    bodies["wires"] = np.bincount(
        sides.max(axis=0)[(sides[0] < 0) != (sides[1] < 0)], minlength=len(total)
    )
    order = np.argsort(sets, kind="stable")
    turned = (ends[order, :, None] * np.exp(-2j * np.pi * np.arange(_SIDES) / _SIDES)).real
    starts = np.flatnonzero(np.diff(sets[order], prepend=-1))
    hulls = np.maximum.reduceat(np.maximum(turned[:, 0], turned[:, 1]), starts)
    low, high = -hulls[:, [_SIDES // 2, 3 * _SIDES // 4]], hulls[:, [0, _SIDES // 4]]
    bodies["hull"], bodies["box"] = hulls, np.hstack([low, high])
    sides = high - low
    fits = (sides.max(axis=1) >= _SIZES[0]) & (sides.max(axis=1) <= _SIZES[1])
    plain = (bodies["strokes"] < 1.7) | ((moments[0] > 0.97) & (bodies["strokes"] < 6))
    blade = (sides.min(axis=1) > 6) & (bodies["wires"] >= 2)  # of a switch: one slanting stroke
    drawn = bodies["figure"] >= np.minimum(0.3 * total, _LONG_FIGURE)
    return bodies[fits & drawn & (~plain | blade)]
