"""Recognising a PDF page that is only a scan, so that it is read at the scan's own resolution."""

import math
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ridgefind.engine.sheets.damage import parsing
from ridgefind.engine.sheets.pdf_frame import PageFrame, page_dictionary
from ridgefind.engine.sheets.resolution import reduction
from ridgefind.engine.sheets.sheet import POINTS_PER_INCH

_DEEPEST = 15  # forms within forms


def scan_of(loaded: pdfium.PdfPage, page: int, frame: PageFrame) -> tuple[float, bool] | None:
    """If the page shows just one image: the dpi to draw it at, and whether it is grey."""
    images: list[pdfium.PdfImage] = []
    for item in loaded.get_objects(max_depth=_DEEPEST):
        if item.type == raw.FPDF_PAGEOBJ_IMAGE and not images:
            images.append(item)
        elif item.type != raw.FPDF_PAGEOBJ_FORM and not is_invisible_text(item.raw):
            return None
    if not images:
        return None
    with parsing():
        image = form = images[0]
        matrix = image.get_matrix()
        while form := form.container:
            matrix = matrix.multiply(form.get_matrix())
        a, b, c, d, _, _ = matrix.get()
        if not abs(a * d - b * c) * frame.unit**2 >= math.prod(frame.size) / 2:
            return None
        # Scanners save room with a sharp mask of the lines over a coarse image of their colour.
        masks = _mask_sizes(page_dictionary(loaded.pdf, page, b"Mask"), _DEEPEST)
        width, height = max(image.get_px_size(), *masks, (1, 1), key=math.prod)
        is_grey = image.get_metadata().colorspace == raw.FPDF_COLORSPACE_DEVICEGRAY
    dpi = max(width / math.hypot(a, b), height / math.hypot(c, d)) * POINTS_PER_INCH / frame.unit
    return dpi / reduction(dpi, width * height), is_grey


def is_invisible_text(item: Any) -> bool:
    """Whether a raw page object is text that is never drawn, as an OCR program writes it."""
    return raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE


def _mask_sizes(holder: Any, depth: int) -> Iterator[tuple[int, int]]:
    """The pixel sizes of the masks of the images that a page or a form has, in pypdf's objects."""
    for item in _entry(_entry(holder, "/Resources"), "/XObject").values() if depth else ():
        for mask in (_entry(item.get_object(), key) for key in ("/Mask", "/SMask")):
            if "/Width" in mask and "/Height" in mask:
                yield int(mask["/Width"]), int(mask["/Height"])
        if _entry(item.get_object(), "/Resources") is not _entry(holder, "/Resources"):
            yield from _mask_sizes(item.get_object(), depth - 1)


def _entry(holder: Any, key: str) -> dict[str, Any]:
    """The dictionary under a key, or an empty one."""
    value = holder[key] if isinstance(holder, dict) and key in holder else None
    return value if isinstance(value, dict) else {}
