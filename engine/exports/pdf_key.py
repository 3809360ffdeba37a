"""The key of a marked sheet: a row for each symbol, with its colour, picture, count and name."""

import io
import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import cv2
import numpy as np
import pikepdf
from pikepdf import Dictionary, Name
from PIL import Image

from ridgefind.engine.arrays import Bytes
from ridgefind.engine.exports.pdf_markup import Markup, image_object, numbers, rgb
from ridgefind.engine.exports.views import LEFT_OUT, valid

PLAN_PIXELS = 400  # of the picture in which the emptiest place for the key is sought

# The key is laid out in units of its font's size.
_ROW, _LINE, _MARGIN, _NAMES_FROM = 2.0, 1.3, 0.7, 6.5
_LETTER = 0.56  # the width of a digit of Helvetica, and about that of any letter
_LONGEST_LINE = 48  # characters
_MOST_NOTES = 3
_FONT_SIZE = 1 / 130  # of the sheet's longer side
_LEAST_FONT = 7  # points, unless the key would then take much of the sheet
_SHRINKING = (1, 0.8, 0.65)  # it is made this much smaller if it then covers no ink
_RENDERED = 48  # pixels of the font's size, where text has to be a picture


class Row(NamedTuple):
    """One line of a key."""

    name: str
    number: int
    colour: str
    picture: Bytes | None = None


def draw(markup: Markup, title: str, rows: Sequence[Row], notes: list[str], plan: Bytes) -> None:
    """Put a key where the sheet's picture `plan` has the least ink. A reader can move it."""
    if len(notes) > _MOST_NOTES:
        notes = [*notes[:_MOST_NOTES], f"and {len(notes) - _MOST_NOTES:,} more, in left-out.txt"]
    foot = [line for note in notes and [f"{LEFT_OUT}:", *notes] for line in _wrapped(note)]
    head, names = _wrapped(title), [_wrapped(row.name) for row in rows]
    longest = max(_NAMES_FROM + _LETTER * len(line) for lines in names for line in lines)
    width = max(longest, *(_LETTER * len(line) for line in head + foot)) + 2 * _MARGIN
    lines = len(head) + len(foot) + sum(len(each) - 1 for each in names)
    height = _LINE * lines + _ROW * len(rows) + 2 * _MARGIN
    panel = _Panel(markup.document, width, height)
    panel.write(head, 0)
    for row, name in zip(rows, names, strict=True):
        panel.swatch(row.colour, row.picture)
        panel.y += (_ROW - _LINE) / 2
        number = f"{row.number:,}"
        panel.write([number], _NAMES_FROM - 0.7 - _LETTER * len(number))
        panel.y -= _LINE
        panel.write(name, _NAMES_FROM)
        panel.y += (_ROW - _LINE) / 2
    panel.write(foot, 0)

    across, down = markup.frame.size
    font = min(
        max(_FONT_SIZE * max(across, down), _LEAST_FONT), 0.45 * across / width, 0.9 * down / height
    )
    zoom = plan.shape[1] / across
    places = [
        (*_emptiest(plan, width * size * zoom, height * size * zoom), size)
        for size in (font * share for share in _SHRINKING)
    ]
    _, x, y, font = next((place for place in places if not place[0]), places[0])
    x, y = x / zoom, y / zoom
    origin, right, up = (
        np.array(markup.to_user_space(x + dx * font, y + (height - dy) * font))
        for dx, dy in ((0, 0), (1, 0), (0, 1))
    )
    form = panel.form()
    form.Matrix = [*(right - origin).tolist(), *(up - origin).tolist(), 0, 0]
    far = origin + width * (right - origin) + height * (up - origin)
    bounds = [*np.minimum(origin, far).tolist(), *np.maximum(origin, far).tolist()]
    text = "\n".join([title, *(f"{row.name}: {row.number}" for row in rows), *foot])
    markup.add(Name.Stamp, bounds, form, "Key", text)


def _wrapped(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in valid(text))
    return textwrap.wrap(printable, _LONGEST_LINE, max_lines=5) or [""]


def _emptiest(plan: Bytes, width: float, height: float) -> tuple[int, int, int]:
    """The least ink that a box can cover, and the corner of the roomiest box that covers it."""
    w, h = min(int(width) + 1, plan.shape[1]), min(int(height) + 1, len(plan))
    sums = cv2.integral((plan < 250).astype(np.uint8))
    ink = sums[h:, w:] - sums[:-h, w:] - sums[h:, :-w] + sums[:-h, :-w]
    least = np.pad(ink == ink.min(), 1).astype(np.uint8)
    room = cv2.distanceTransform(least, cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = divmod(int(room.argmax()), room.shape[1])
    return int(ink.min()), column, row


class _Panel:
    """A white box that is filled from the top down. `y` is how far that has come."""

    def __init__(self, document: pikepdf.Pdf, width: float, height: float) -> None:
        self.document, self.width, self.height, self.y = document, width, height, _MARGIN
        self.steps = [f"1 g 0.4 G 0.1 w 0 0 {width:f} {height:f} re B 0 g"]
        self.images: dict[str, pikepdf.Object] = {}

    def write(self, lines: Sequence[str], x: float) -> None:
        """Text is in a font that every viewer has or, in other scripts, a picture of itself."""
        for line in lines:
            self.y += _LINE
            left, bottom = x + _MARGIN, self.height - self.y
            try:
                text = line.encode("cp1252").hex()
                self.steps.append(f"BT /Font 1 Tf {left:f} {bottom + 0.3:f} Td <{text}> Tj ET")
            except UnicodeEncodeError:
                picture = _rendered(line)
                natural = picture.shape[1] / _RENDERED
                self._place(picture, left, bottom, min(natural, self.width - _MARGIN - left), _LINE)

    def swatch(self, colour: str, picture: Bytes | None) -> None:
        """A frame in a colour, with the symbol in it."""
        side, bottom = _ROW - 0.3, self.height - self.y - _ROW + 0.15
        if picture is not None:
            width, height = (
                n * (side - 0.3) / max(picture.shape[:2]) for n in picture.shape[1::-1]
            )
            x, y = _MARGIN + (side - width) / 2, bottom + (side - height) / 2
            self._place(picture, x, y, width, height)
        frame = numbers([_MARGIN, bottom, side, side])
        self.steps.append(f"{numbers(rgb(colour))} RG 0.15 w {frame} re S")

    def form(self) -> pikepdf.Object:
        """The finished panel."""
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type1,
            BaseFont=Name.Helvetica,
            Encoding=Name.WinAnsiEncoding,
        )
        return pikepdf.Stream(
            self.document,
            "\n".join(self.steps).encode(),
            Subtype=Name.Form,
            BBox=[0, 0, self.width, self.height],
            Resources=Dictionary(Font=Dictionary(Font=font), XObject=Dictionary(self.images)),
        )

    def _place(self, picture: Bytes, x: float, y: float, width: float, height: float) -> None:
        label = f"/Picture{len(self.images)}"
        self.images[label] = image_object(self.document, picture)
        self.steps.append(f"q {numbers([width, 0, 0, height, x, y])} cm {label} Do Q")


def _rendered(line: str) -> Bytes:
    """A line of text in the fonts of this machine, cut off after its last letter."""
    import resvg_py

    width, height = _RENDERED * (len(line) + 1), round(_RENDERED * _LINE)
    families = "Arial, Helvetica, Liberation Sans, DejaVu Sans, Noto Sans, sans-serif"
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        f'<text y="{_RENDERED}" font-size="{_RENDERED}" font-family="{families}">{escape(line)}'
        "</text></svg>"
    )
    png = resvg_py.svg_to_bytes(svg_string=svg, background="white")
    grey = np.array(Image.open(io.BytesIO(bytes(png))).convert("L"))
    return grey[:, : np.flatnonzero(grey.min(axis=0) < 255).max(initial=0) + 2]
