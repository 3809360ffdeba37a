"""SVG drawings: their size, and the scale to draw them at. Their unit is the CSS pixel."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import tinycss2
from lxml import etree
from tinycss2.color4 import parse_color

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Options, Sheet
from ridgefind.engine.sheets.svg_render import render
from ridgefind.engine.sheets.svg_style import (
    CSS_DPI,
    Element,
    apply_css,
    length,
    local_name,
    restyle,
    setting,
)
from ridgefind.engine.sheets.svg_text import read_labels
from ridgefind.engine.sheets.svg_tree import cut_links, fix_strokes, strokes, view_box

# A drawing with no size on paper is fitted between these long sides, in pixels: from a symbol's,
# or an A4's if it has many elements, to an A0's.
_SYMBOL_SIDE, _A4_SIDE, _A0_SIDE = 128, 3508, 14043
_MANY_ELEMENTS = 100
_STROKE = 2.5  # pixels, for the thinner strokes of such a drawing
_LARGEST_PAPER = 2 * _A0_SIDE**2  # pixels; anything larger is a plan at its real size
_PAPER_UNIT = re.compile(r"(mm|cm|in|pt|pc)\s*$")
_WINDOW = (1200.0, 900.0)  # what a size of 100% stands for
_FARTHEST, _PROBE = 32768.0, 1024  # a drawing's extent is sought this far, in this many pixels


class Svg:
    """A parsed SVG file."""

    def __init__(self, root: Element) -> None:
        self._root = root
        apply_css(root)
        cut_links(root)
        on_paper = any(_PAPER_UNIT.search(root.get(side, "")) for side in ("width", "height"))
        self._size = _measure(root)
        fix_strokes(root)
        self._zoom = _zoom(root, self._size, on_paper)

    def __len__(self) -> int:
        return 1

    def sheet(self, page: int) -> Sheet:
        """Draw on the root's background or on white. If nothing shows, draw on black."""
        root, size, zoom = self._root, self._size, self._zoom
        picture = render(root, size, zoom, _background(root) or "#ffffff")
        if picture.min() == 255:
            picture = render(root, size, zoom, "#000000")
        return to_sheet(picture, size, DEFAULT_DPI, page, read_labels(root, size, zoom))


@contextlib.contextmanager
def open_drawing(file: BinaryIO, options: Options) -> Iterator[Svg]:
    """Parse an SVG file. The parser reads no external entity, and bounds internal ones."""
    parser = etree.XMLParser(
        resolve_entities="internal", huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(file.read(), parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise DrawingError("its parts are nested too deeply") from error
        detail = " ".join(error.msg.split())[:120]
        raise DrawingError(f"not an SVG, or damaged or truncated ({detail.lower()})") from error
    if local_name(root.tag) != "svg":
        raise DrawingError("not an SVG: its root element is something else")
    yield Svg(root)


def _measure(root: Element) -> tuple[float, float]:
    """The size in CSS pixels. The root is given that size, or a window's if it states none."""
    width, height = (
        length(root.get(side)) or length(setting(root, side)) for side in ("width", "height")
    )
    if box := view_box(root):
        width = width or (height * box[2] / box[3] if height else box[2])
        height = height or width * box[3] / box[2]
    root.set("width", repr(width or _WINDOW[0]))
    root.set("height", repr(height or _WINDOW[1]))
    restyle(root, {"overflow": "visible"})  # a clip would cost a layer as large as the sheet
    if not (width and height):
        right, bottom = _extent(root, max(_extent(root, _FARTHEST)))
        width, height = width or right, height or bottom
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise DrawingError("it has no size; give it a width and a height, or a viewBox")
    return width, height


def _extent(root: Element, side: float) -> tuple[float, float]:
    """How far the drawing reaches to the right and down within a square, with a margin."""
    if not side:
        return 0, 0
    y, x = np.nonzero(render(root, (side, side), _PROBE / side, None)[..., 3])
    step = side / _PROBE
    return (float(x.max() + 4) * step, float(y.max() + 4) * step) if len(x) else (0, 0)


def _zoom(root: Element, size: tuple[float, float], on_paper: bool) -> float:
    """The pixels for each CSS pixel: 300 dpi if it has a size on paper, or else what suits it."""
    zoom = DEFAULT_DPI / CSS_DPI
    fits = math.prod(size) * zoom**2 <= _LARGEST_PAPER
    if on_paper and fits:
        return zoom
    widths = [width * scale for _, width, scale in strokes(root) if 0 < width * scale < math.inf]
    wanted = _STROKE / float(np.quantile(widths, 0.25)) if widths else zoom
    is_sheet = not fits or sum(1 for _ in root.iter()) > _MANY_ELEMENTS
    least = (_A4_SIDE if is_sheet else _SYMBOL_SIDE) / max(size)
    # An icon's hairlines do not make it a sheet.
    most = (_A0_SIDE if is_sheet or max(size) * zoom > _A4_SIDE else _A4_SIDE) / max(size)
    return min(max(wanted, least, zoom if fits else 0), most)


def _background(root: Element) -> str | None:
    """The colour that a browser paints behind the drawing, as it looks on white."""
    text = setting(root, "background-color") or setting(root, "background") or ""
    for colour in map(parse_color, tinycss2.parse_component_value_list(text)):
        if getattr(colour, "space", None) in ("srgb", "hsl", "hwb") and colour.alpha:
            shown = 1 - colour.alpha * (
                1 - np.clip([it or 0 for it in colour.to("srgb").coordinates], 0, 1)
            )
            return "#" + bytes(np.round(255 * shown).astype(np.uint8)).hex()
    return None
