"""An SVG's lines of text, as labels.

Their boxes are read off a picture of the text alone, with each line in a colour of its own. So they
are true whatever fonts, styles and transforms place them.
"""

import copy
import math

import numpy as np
from lxml import etree

from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.sheets.svg_render import BAND_PIXELS, render
from ridgefind.engine.sheets.svg_style import Element, length, local_name, restyle, setting
from ridgefind.engine.sheets.svg_tree import SHAPES, unshare

_SPANS = ("tspan", "textPath", "a")
# Transparent text is a label too: CAD programs lay it over the letters that they draw as strokes.
_OPAQUE = {"opacity": "1", "mask": "none", "filter": "none", "mix-blend-mode": "normal"}
_FLAT = {"fill-opacity": "1", "stroke": "none", "text-rendering": "optimizeSpeed"}  # no blending


def read_labels(root: Element, size: tuple[float, float], zoom: float) -> tuple[Label, ...]:
    """Each line of text that is displayed on a sheet of a size, drawn at a zoom."""
    if next(root.iter("{*}text"), None) is None:
        return ()
    root, lines = copy.deepcopy(root), [""]
    unshare(root, lambda element: local_name(element.tag) == "text")
    for element in list(root.iter()):
        name = local_name(element.tag)
        if name == "text":
            _paint_lines(element, lines)
        elif name in SHAPES or name == "image":
            if local_name(element.getparent().tag) != "clipPath":
                restyle(element, {"visibility": "hidden", "marker": "none"})
        elif any(setting(element, key) for key in _OPAQUE):
            restyle(element, _OPAQUE)
    zoom = min(zoom, math.sqrt(BAND_PIXELS / math.prod(size)))
    pixels = render(root, size, zoom, None).view("<u4")[..., 0]
    y, x = np.nonzero(pixels >= 0xFF000000)
    line = np.minimum(pixels[y, x] & 0xFFFFFF, len(lines))
    low, high = np.full((len(lines) + 1, 2), math.inf), np.zeros((len(lines) + 1, 2))
    np.minimum.at(low, line, np.column_stack([x, y]))
    np.maximum.at(high, line, np.column_stack([x, y]) + 1)
    boxes = np.hstack([low, high]) * np.tile(np.divide(size, pixels.shape[::-1]), 2)
    return tuple(
        Label(" ".join(text.split()), (x0, y0, x1, y1))
        for text, (x0, y0, x1, y1) in zip(lines, boxes.tolist(), strict=False)
        if x0 < x1 and text.strip()
    )


def _paint_lines(text: Element, lines: list[str]) -> None:
    """Add a text's lines to a list, and fill each with its place there as a little-endian RGB."""
    for span in list(text.iterdescendants()):
        if span.tail:  # it may belong to another line than the element that holds it
            holder = etree.Element(text.tag.removesuffix("text") + "tspan")
            holder.text, span.tail = span.tail, None
            span.addnext(holder)
    lines.append("")
    level = text.get("y")
    for span in (text, *(it for it in text.iterdescendants() if local_name(it.tag) in _SPANS)):
        moves = span.get("y", level) != level or (length(span.get("dy")) and "x" in span.attrib)
        if moves and lines[-1].strip():
            lines.append("")
        level = span.get("y", level)
        if setting(span, "display") != "none":
            lines[-1] += span.text or ""
        colour = (len(lines) - 1).to_bytes(3, "little").hex()
        restyle(span, _OPAQUE | _FLAT | {"fill": f"#{colour}"})
