"""Rows of captioned pictures on a terminal."""

import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from rich.cells import cell_len, set_cell_size

from ridgefind.cli.graphics import Picture, graphics
from ridgefind.cli.terminal import console, shown

GAP = 2  # cells between thumbnails
COLUMNS, _ROWS = 18, 9  # the cells of one thumbnail: square, and four fit in 80 columns


class Thumbnail(NamedTuple):
    """A grey or RGB picture of any size, with the lines of text to go under it."""

    picture: Picture
    caption: Sequence[str]


def show_thumbnails(thumbnails: Iterable[Thumbnail], rows: int = 1) -> None:
    """Print as many as fit in `rows` rows. In a pipe, print none and leave the iterable unread."""
    if not (sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")):
        return
    remaining, across = iter(thumbnails), max(1, (console().width + GAP) // (COLUMNS + GAP))
    for _ in range(rows):
        if row := list(islice(remaining, across)):
            pictures = strip([each.picture for each in row], COLUMNS, _ROWS)
            sys.stdout.write(graphics().draw(pictures))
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


def strip(pictures: Sequence[Picture], columns: int, rows: int) -> Picture:
    """Pictures side by side for `Graphics.draw`, each centred in `columns` × `rows` cells."""
    across, down = graphics().cell
    width, height, pitch = columns * across, rows * down, (columns + GAP) * across
    tallness = 2 if graphics().kind == "blocks" else 1  # a quadrant is twice as tall as it is wide
    row = np.full((height, pitch * len(pictures) - GAP * across, 3), 255, np.uint8)
    for number, picture in enumerate(pictures):
        zoom = min(width / picture.shape[1], tallness * height / len(picture))
        w, h = max(1, round(zoom * picture.shape[1])), max(1, round(zoom * len(picture) / tallness))
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(picture, (w, h), interpolation=method)
        left, top = number * pitch + (width - w) // 2, (height - h) // 2
        row[top : top + h, left : left + w] = resized.reshape(h, w, -1)
    return row
