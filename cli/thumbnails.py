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
_COLUMNS, _ROWS = 18, 9  # the cells of one thumbnail: square, and four fit in 80 columns
_BLOCK_INK = 0.3  # the cover that fills a block: less keeps thin lines, more keeps small holes


class Thumbnail(NamedTuple):
    """A grey picture, dark on light and of any size, with the lines of text to go under it."""

    picture: Grey
    caption: Sequence[str]


def show_thumbnails(thumbnails: Iterable[Thumbnail], rows: int = 1) -> None:
    """Print as many as fit in `rows` rows. In a pipe, print none and leave the iterable unread."""
    if not (sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")):
        return
    remaining, across = iter(thumbnails), max(1, (console().width + GAP) // (_COLUMNS + GAP))
    for _ in range(rows):
        if row := list(islice(remaining, across)):
            sys.stdout.write(strip(graphics(), [each.picture for each in row], _COLUMNS, _ROWS))
            for line in range(max(len(each.caption) for each in row)):
                texts = ["".join(each.caption[line : line + 1]) for each in row]
                print((" " * GAP).join(fitted(text, _COLUMNS) for text in texts).rstrip())
            print()


def fitted(text: str, cells: int) -> str:
    """Safe text of exactly this width. The end of a long name says the most, so it is kept."""
    text = shown(text)
    if cell_len(text) > cells:
        text = "…" + set_cell_size(text[::-1], cells - 1)[::-1]
    return set_cell_size(text, cells)


def strip(device: Graphics, pictures: Sequence[Grey], columns: int, rows: int) -> str:
    """Pictures side by side, each centred in `columns` × `rows` cells."""
    cell_width, cell_height = device.cell
    width, height, pitch = columns * cell_width, rows * cell_height, (columns + GAP) * cell_width
    canvas = np.full((height, len(pictures) * pitch - GAP * cell_width), 255, np.uint8)
    for place, picture in enumerate(pictures):
        tile = _shrunk(device, picture, width, height)
        top, left = (height - len(tile)) // 2, place * pitch + (width - tile.shape[1]) // 2
        canvas[top : top + len(tile), left : left + tile.shape[1]] = tile
    return device.draw(canvas)


def _shrunk(device: Graphics, picture: Grey, width: int, height: int) -> Grey:
    tallness = 2 if device.kind == "blocks" else 1  # a quadrant is twice as tall as it is wide
    zoom = min(width / picture.shape[1], tallness * height / len(picture))
    size = max(1, round(zoom * picture.shape[1])), max(1, round(zoom * len(picture) / tallness))
    tile = np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
    if device.kind == "blocks":
        limit = 255 - _BLOCK_INK * (255 - int(tile.min()))
        return np.where(tile < limit, 0, 255).astype(np.uint8)
    return tile
