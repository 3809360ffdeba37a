"""Rows of captioned pictures on a terminal."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from rich.cells import cell_len, set_cell_size

from ridgefind.cli.graphics import Graphics, Grey, graphics
from ridgefind.cli.terminal import console, shown

GAP = 2  # cells between thumbnails
COLUMNS, _ROWS = 18, 9  # the cells of one thumbnail: square, and four fit in 80 columns


class Thumbnail(NamedTuple):
    """A grey picture, dark on light and of any size, with the lines of text to go under it."""

    picture: Grey
    caption: Sequence[str]


def show_thumbnails(thumbnails: Iterable[Thumbnail], rows: int = 1) -> None:
    """Print as many as fit in `rows` rows. In a pipe, print none and leave the iterable unread."""
    if not (sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")):
        return
    remaining, across = iter(thumbnails), max(1, (console().width + GAP) // (COLUMNS + GAP))
    for _ in range(rows):
        if row := list(islice(remaining, across)):
            sys.stdout.write(strip(graphics(), [each.picture for each in row], COLUMNS, _ROWS))
            for line in range(max(len(each.caption) for each in row)):
                texts = ["".join(each.caption[line : line + 1]) for each in row]
                print((" " * GAP).join(fitted(text, COLUMNS) for text in texts).rstrip())
            print()


def fitted(text: str, cells: int) -> str:
    """Safe text of exactly this width. The end of a long name says the most, so it is kept."""
    text = shown(text)
    if cell_len(text) > cells:
        text = "…" + set_cell_size(text[::-1], cells - 1)[::-1]
    return set_cell_size(text, cells)


def strip(device: Graphics, pictures: Sequence[Grey], columns: int, rows: int) -> str:
    """Pictures side by side, each centred in `columns` × `rows` cells."""
    width, height = columns * device.cell[0], rows * device.cell[1]
    return device.draw([_tile(device, picture, width, height) for picture in pictures], GAP)


def _tile(device: Graphics, picture: Grey, width: int, height: int) -> Grey:
    tallness = 2 if device.kind == "blocks" else 1  # a quadrant is twice as tall as it is wide
    zoom = min(width / picture.shape[1], tallness * height / len(picture))
    size = max(1, round(zoom * picture.shape[1])), max(1, round(zoom * len(picture) / tallness))
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    tile = np.full((height, width), 255, np.uint8)
    left, top = (width - size[0]) // 2, (height - size[1]) // 2
    tile[top : top + size[1], left : left + size[0]] = cv2.resize(
        picture, size, interpolation=method
    )
    return tile
