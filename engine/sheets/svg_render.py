"""Drawing an SVG's tree with resvg."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import resvg_py
from lxml import etree
from PIL import Image, ImageFont

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.svg_style import CSS_DPI, Element

BAND_PIXELS = 1 << 25  # drawn at a time, at four bytes each; every band parses the file again

_NAMESPACE = "http://www.w3.org/2000/svg"


def render(root: Element, size: tuple[float, float], zoom: float, paper: str | None) -> Bytes:
    """So many CSS pixels from the top left corner: in RGB on paper of a colour, or else in RGBA."""
    width, height = (max(1, round(side * zoom)) for side in size)
    mode = "RGB" if paper else "RGBA"
    picture = np.empty((height, width, len(mode)), np.uint8)
    drawing = etree.tostring(root, encoding="unicode")
    rows, step = max(1, BAND_PIXELS // width), size[1] / height
    with _fallback_font() as fonts:
        for top in range(0, height, rows):
            band = picture[top : top + rows]
            window = (
                f'<svg xmlns="{_NAMESPACE}" width="{width}" height="{len(band)}" '
                f'viewBox="0 {top * step} {size[0]} {len(band) * step}" '
                f'preserveAspectRatio="none">{drawing}</svg>'
            )
            with parsing():
                png = resvg_py.svg_to_bytes(window, background=paper, dpi=CSS_DPI, **fonts)
            band[:] = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).convert(mode))
    return picture


@contextlib.contextmanager
def _fallback_font() -> Iterator[dict[str, Any]]:
    """resvg's options to use Pillow's own font, without which text in a missing one vanishes."""
    font = ImageFont.load_default(size=10)
    assert isinstance(font, ImageFont.FreeTypeFont)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fallback.ttf")
        path.write_bytes(font.font_bytes)
        yield {"font_files": [str(path)], "serif_family": font.getname()[0]}
