"""From a file, or a picture in memory, to sheets. Every failure is a `DrawingError`."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

from numpy.typing import NDArray

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.limits import check_pages
from ridgefind.engine.sheets.sheet import Sheet

_RASTERS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
_READERS = {".pdf": "pdf", ".dxf": "dxf", ".svg": "svg"} | dict.fromkeys(_RASTERS, "raster")
_REMEDIES = {
    "export it from your CAD program as DXF or PDF": ".dwg .dwt .dgn .slddrw .idw .catdrawing",
    "print it to PDF from its viewer": ".dwf .dwfx .xps",
    "convert it to PDF or TIFF": ".hpgl .hpg .hgl .hp2 .plt .cgm .eps .ps .wmf .emf",
    "export it as PDF or SVG": ".vsd .vsdx .odg .cdr .drawio .kicad_sch .schdoc .qet",
    "convert it to TIFF or PNG": ".cal .cals .cg4 .djvu .jp2 .pcx .heic",
    "unpack it to SVG": ".svgz",
}

SUFFIXES = frozenset(_READERS)
UNREADABLE = {suffix: remedy for remedy, group in _REMEDIES.items() for suffix in group.split()}


class Drawing(Protocol):
    """An open file. Each format's module offers `open_drawing(file)`, a context that gives one."""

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


def count_pages(path: str | os.PathLike[str]) -> int:
    """How many sheets `read_sheets` gives, a DXF's block definitions included."""
    with _opened(Path(path)) as drawing:
        return len(drawing)


def read_sheets(path: str | os.PathLike[str], pages: range | None = None) -> Iterator[Sheet]:
    """Each sheet in turn, or those of `pages` (counted from 1) that the drawing has."""
    with _opened(Path(path)) as drawing:
        for page in range(1, len(drawing) + 1):
            if pages is None or page in pages:
                yield drawing.sheet(page)


def read_image(image: NDArray[Any] | bytes) -> Sheet:
    """An image file's bytes, or an array: bool with True as ink, grey, RGB or RGBA."""
    from ridgefind.engine.sheets import raster

    with _causes():
        return raster.from_bytes(image) if isinstance(image, bytes) else raster.from_array(image)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Drawing]:
    suffix = path.suffix.lower()
    if cause := refusal(suffix):
        raise DrawingError(cause)
    reader = importlib.import_module(f"{__package__}.{_READERS.get(suffix, 'raster')}")
    with _causes(), _open_file(path) as file, reader.open_drawing(file) as drawing:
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
        raise DrawingError(f"cannot be opened: {(error.strerror or '').lower()}") from error


@contextlib.contextmanager
def _causes() -> Iterator[None]:
    """Parsers raise all kinds of exception on damaged input: turn each into one line."""
    try:
        yield
    except (DrawingError, MemoryError):
        raise
    except RecursionError as error:
        raise DrawingError("its parts are nested too deeply") from error
    except Exception as error:
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise DrawingError(f"damaged or truncated ({detail})") from error
