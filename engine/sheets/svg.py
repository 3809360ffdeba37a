"""SVG drawings, drawn by resvg. Their unit is the CSS pixel, 96 to the inch."""

import contextlib
import io
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import resvg_py
from PIL import Image, ImageFont

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.limits import check_pixels
from ridgefind.engine.sheets.picture import to_sheet
from ridgefind.engine.sheets.sheet import DEFAULT_DPI, Sheet
from ridgefind.engine.sheets.svg_geometry import CSS_DPI, length, local_name, view_box
from ridgefind.engine.sheets.svg_text import read_labels

_NAMESPACE = "http://www.w3.org/2000/svg"
_EMBEDDED = re.compile(r"\s*data:[^,#]*,")
_BAND_PIXELS = 1 << 25  # drawn at a time, at four bytes each; every band parses the file again
# A drawing that states no size is fitted between these long sides, in pixels: from a symbol's,
# or an A4's if it has many elements, to an A0's.
_SYMBOL_SIDE, _A4_SIDE, _A0_SIDE = 128, 3508, 14043
_MANY_ELEMENTS = 100


class Svg:
    """A parsed SVG file."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._size, self._zoom = _measure(root)
        root.set("width", repr(self._size[0]))
        root.set("height", repr(self._size[1]))
        root.set("overflow", "visible")  # a clip would cost a layer as large as the sheet
        _cut_links(root)

    def __len__(self) -> int:
        return 1

    def sheet(self, page: int) -> Sheet:
        """Draw on white paper or, if nothing shows on that, on black."""
        check_pixels(self._size[0] * self._zoom, self._size[1] * self._zoom)
        picture = self._draw("#ffffff")
        if picture.min() == 255:
            picture = self._draw("#000000")
        return to_sheet(picture, self._size, DEFAULT_DPI, page, read_labels(self._root))

    def _draw(self, paper: str) -> Bytes:
        width, height = (max(1, round(side * self._zoom)) for side in self._size)
        picture = np.empty((height, width, 3), np.uint8)
        drawing = ElementTree.tostring(self._root, encoding="unicode")
        rows, step = max(1, _BAND_PIXELS // width), self._size[1] / height
        with _fallback_font() as fonts:
            for top in range(0, height, rows):
                band = picture[top : top + rows]
                window = (
                    f'<svg xmlns="{_NAMESPACE}" width="{width}" height="{len(band)}" '
                    f'viewBox="0 {top * step} {self._size[0]} {len(band) * step}" '
                    f'preserveAspectRatio="none">{drawing}</svg>'
                )
                png = resvg_py.svg_to_bytes(window, background=paper, dpi=CSS_DPI, **fonts)
                band[:] = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB"))
        return picture


@contextlib.contextmanager
def open_drawing(file: BinaryIO) -> Iterator[Svg]:
    """Parse an SVG file. The parser reads no external entity, and bounds internal ones."""
    try:
        root = ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise DrawingError(f"not an SVG, or damaged or truncated ({error})") from error
    if local_name(root.tag) != "svg":
        raise DrawingError("not an SVG: its root element is something else")
    yield Svg(root)


def _measure(root: Element) -> tuple[tuple[float, float], float]:
    """The size in CSS pixels, and how many pixels to draw for each."""
    width, height = length(root.get("width")), length(root.get("height"))
    zoom = DEFAULT_DPI / CSS_DPI
    if box := view_box(root):
        if not width and not height:
            least = _A4_SIDE if sum(1 for _ in root.iter()) > _MANY_ELEMENTS else _SYMBOL_SIDE
            zoom = min(max(zoom, least / max(box[2:])), _A0_SIDE / max(box[2:]))
        width = width or (height * box[2] / box[3] if height else box[2])
        height = height or width * box[3] / box[2]
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise DrawingError("it has no size; give it a width and a height, or a viewBox")
    return (width, height), zoom


def _cut_links(root: Element) -> None:
    """Keep only links to embedded data and to the drawing's own elements."""
    own = {f"#{element.get('id')}" for element in root.iter() if "id" in element.attrib}
    for element in root.iter():
        for name, target in list(element.attrib.items()):
            internal = target in own and local_name(element.tag) not in ("image", "feImage")
            if local_name(name) == "href" and not (internal or _EMBEDDED.match(target)):
                del element.attrib[name]


@contextlib.contextmanager
def _fallback_font() -> Iterator[dict[str, Any]]:
    """resvg's options to use Pillow's own font, without which text in a missing one vanishes."""
    font = ImageFont.load_default(size=10)
    assert isinstance(font, ImageFont.FreeTypeFont)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fallback.ttf")
        path.write_bytes(font.font_bytes)
        yield {"font_files": [str(path)], "serif_family": font.getname()[0]}
