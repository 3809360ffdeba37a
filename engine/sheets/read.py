"""From a file, or a picture in memory, to sheets.

A `DrawingError` is a reader's refusal of the file's content, and will recur until the file changes.
Any other failure may pass: a `ReadError`, an `OSError`, a lack of memory or a fault of ours.
"""

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ridgefind.engine.errors import DrawingError, ReadError
from ridgefind.engine.sheets.limits import check_pages
from ridgefind.engine.sheets.sheet import Folders, Options, Sheet

_RASTERS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
_READERS = {".pdf": "pdf", ".dxf": "dxf", ".dwg": "dxf", ".svg": "svg"}
_READERS |= dict.fromkeys(_RASTERS, "raster")
_STARTS = {
    ".pdf": rb"\s*%PDF",
    ".svg": rb"(\xef\xbb\xbf|\xff\xfe)?\s*<",
    ".dxf": rb"AC10|AutoCAD Binary DXF|\s*(0\s+SECTION|999\s)",
}
_REMEDIES = {
    "export it from your CAD program as DXF or PDF": ".dwt .dgn .slddrw .idw .catdrawing",
    "print it to PDF from its viewer": ".dwf .dwfx .xps",
    "convert it to PDF or TIFF": ".hpgl .hpg .hgl .hp2 .plt .cgm .eps .ps .wmf .emf",
    "export it as PDF or SVG": ".vsd .vsdx .odg .cdr .drawio .kicad_sch .schdoc .qet",
    "convert it to TIFF or PNG": ".cal .cals .cg4 .djvu .jp2 .pcx .heic",
    "unpack it to SVG": ".svgz",
}

SUFFIXES = frozenset(_READERS)
UNREADABLE = {suffix: remedy for remedy, group in _REMEDIES.items() for suffix in group.split()}


class Drawing(Protocol):
    """An open file. Each format's module has a context, `open_drawing`, that gives one."""

    def __len__(self) -> int:
        """The number of pages."""

    def sheet(self, page: int) -> Sheet:
        """One page, counted from 1."""


def is_drawing(name: str) -> bool:
    """Whether a name ends like a drawing's, readable or not."""
    suffix = Path(name).suffix.lower()
    return suffix in SUFFIXES or suffix in UNREADABLE


def refusal(suffix: str) -> str | None:
    """What to tell the user, if this lower-case suffix is that of a format with no reader."""
    remedy = UNREADABLE.get(suffix)
    return remedy and f"{suffix[1:].upper()} cannot be read; {remedy}"


def count_pages(path: str | os.PathLike[str], folders: Folders = ()) -> int:
    """How many sheets `read_sheets` gives, a DXF's block definitions included."""
    with _opened(Options(Path(path), folders)) as drawing:
        return len(drawing)


def read_sheets(
    path: str | os.PathLike[str],
    pages: range | None = None,
    folders: Folders = (),
    *,
    enlarge: bool = False,
) -> Iterator[Sheet]:
    """Each sheet in turn, or those of `pages` (counted from 1) that the drawing has.

    An external reference is followed only to a file that is one of `folders` or lies in one. With
    `enlarge`, a small image whose strokes are one pixel wide gets three pixels for each of its own.
    """
    with _opened(Options(Path(path), folders, enlarge)) as drawing:
        for page in range(1, len(drawing) + 1):
            if pages is None or page in pages:
                yield drawing.sheet(page)


def read_image(image: NDArray[Any] | bytes | Image.Image, *, enlarge: bool = False) -> Sheet:
    """An image file's bytes, a PIL image, or an array: bool with True as ink, grey, RGB or RGBA."""
    from ridgefind.engine.sheets import raster

    if isinstance(image, Image.Image):
        return raster.from_image(image, enlarge)
    if isinstance(image, np.ndarray):
        return raster.from_array(image, enlarge)
    with raster.open_drawing(io.BytesIO(image), Options(enlarge=enlarge)) as drawing:
        return drawing.sheet(1)


def suffix_of(data: bytes) -> str:
    """A suffix under which a file's bytes go to the right reader."""
    return next((suffix for suffix, start in _STARTS.items() if re.match(start, data)), ".tif")


@contextlib.contextmanager
def _opened(options: Options) -> Iterator[Drawing]:
    suffix = options.path.suffix.lower()
    if cause := refusal(suffix):
        raise DrawingError(cause)
    reader = importlib.import_module(f"{__package__}.{_READERS.get(suffix, 'raster')}")
    with _open_file(options.path) as file, reader.open_drawing(file, options) as drawing:
        check_pages(len(drawing))
        yield cast(Drawing, drawing)


def _open_file(path: Path) -> BinaryIO:
    try:
        size = path.stat().st_size
        if not path.is_file():  # opening a pipe would wait for ever
            raise DrawingError("not a regular file")
        if size == 0:
            raise DrawingError("the file is empty")
        return path.open("rb")
    except OSError as error:
        raise ReadError(f"cannot be opened: {(error.strerror or '').lower()}") from error
