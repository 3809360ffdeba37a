"""What every view of a count needs: pictures, and a list of what it left out."""

import io
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ridgefind.engine.arrays import Box, Bytes
from ridgefind.engine.search.hit import Spot
from ridgefind.engine.takeoff.count import Count

if TYPE_CHECKING:
    from ridgefind.engine.store.omissions import Omission
    from ridgefind.engine.store.snapshot import Snapshot, StoredSheet

REVIEW_COLOUR = "#d97706"
LEFT_OUT = "Left out, or changed since it was indexed"

_SURROUNDINGS = 1.3  # a thumbnail's side, to its hit's: enough to show a part that lies outside
_FADED = 0.35  # the darkness of the ink there: plain to see, and plainly not what matched
_LONGEST_PAGE = 10_000  # pixels of an exported sheet: A1 at 300 dpi, and 200 MB while it is made


class Archive(Protocol):
    """The part of an index that exports use."""

    def snapshot(self) -> "Snapshot": ...

    def sheets(self) -> "list[StoredSheet]": ...

    def omissions(self) -> "list[Omission]": ...

    def picture(
        self,
        path: str,
        page: int,
        box: Box | None = None,
        longest: int = 256,
        *,
        colour: bool = False,
    ) -> Bytes: ...


def left_out(index: Archive, count: Count | None = None) -> list[str]:
    """A line for each thing that a count leaves out, or took from a drawing that has changed."""
    unread = [f"{each.path}: {each.cause}" for each in index.omissions()]
    return [*unread, *(count.notes if count else ())]


def close_up(
    index: Archive, spot: Spot, times: float, longest: int, wideness: float = 1
) -> tuple[Bytes, tuple[int, int, int, int]]:
    """A picture centred on a spot and `times` its size in height, and the spot's box in it."""
    path, page, (x0, y0, x1, y1) = spot
    x, y, half = (x0 + x1) / 2, (y0 + y1) / 2, times * max(x1 - x0, y1 - y0) / 2
    left, top, right = max(x - wideness * half, 0), max(y - half, 0), x + wideness * half
    picture = index.picture(path, page, (left, top, right, y + half), longest, colour=True)
    sheet = index.snapshot().find(path, page)
    zoom = picture.shape[1] / ((min(right, sheet.size[0]) if sheet else right) - left)
    x0, y0, x1, y1 = (round(zoom * side) for side in (x0 - left, y0 - top, x1 - left, y1 - top))
    return picture, (x0, y0, x1, y1)


def thumbnail(index: Archive, spot: Spot, longest: int = 160) -> Bytes:
    """A picture of a hit's spot in its tones, with a little of what is round it, faded."""
    picture, (x0, y0, x1, y1) = close_up(index, spot, _SURROUNDINGS, longest)
    inside = slice(max(y0 - 2, 0), y1 + 2), slice(max(x0 - 2, 0), x1 + 2)
    faded = (255 - _FADED * (255 - picture)).astype(np.uint8)
    faded[inside] = picture[inside]
    return faded


def whole_page(index: Archive, sheet: "StoredSheet") -> Bytes:
    """A sheet at the resolution of its stored ink, unless that is huge."""
    return index.picture(
        sheet.path, sheet.page, None, min(max(sheet.pixels), _LONGEST_PAGE), colour=True
    )


def to_utf8(text: str) -> bytes:
    """Encode text that may hold a file name which is not UTF-8."""
    return text.encode(errors="backslashreplace")


def valid(text: str) -> str:
    """The same text, with escapes for any bytes of a file name that are not UTF-8."""
    return to_utf8(text).decode()


def to_png(picture: Bytes) -> bytes:
    """Encode a grey or RGB picture."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=3)
    return file.getvalue()
