"""Grey pictures as terminal output: the kitty protocol, sixels, or block characters.

The terminal itself is asked what it can show, so the choice is also right over SSH.
"""

import base64
import os
import re
import select
import struct
import sys
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ridgefind.cli.terminal import console

Grey = NDArray[np.uint8]

_QUADRANTS = np.array(list(" ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"))
_BLOCK_INK = 0.22  # the cover that fills a quadrant: less keeps thin lines, more keeps small holes
_SIXEL_GREYS = 4  # more would smooth the lines and lengthen the output
_KITTY_CHUNK = 4096  # the protocol's limit
_ANSWER_SECONDS = 1.0  # long enough for a slow link; only a terminal that never answers waits
# Can you show kitty images? How large is a cell? What are you (which every terminal answers)?
_QUESTIONS = "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[16t\x1b[c\r\x1b[K"


@dataclass(frozen=True)
class Graphics:
    """A way to draw on the terminal, and the width and height of a cell in its pixels."""

    kind: Literal["kitty", "sixel", "blocks"] = "blocks"
    cell: tuple[int, int] = (2, 2)

    @property
    def erase(self) -> str:
        """The code that removes the pictures which erasing the text would leave."""
        return "\x1b_Ga=d,d=A,q=2\x1b\\" if self.kind == "kitty" else ""

    def draw(self, tiles: Sequence[Grey], gap: int) -> str:
        """Draw tiles of one size in a row, `gap` cells apart, and go to the line below them."""
        if self.kind == "blocks":
            lines = zip(*map(_blocks, tiles), strict=True)
            return "".join((" " * gap).join(line) + "\n" for line in lines)
        rows, pitch = len(tiles[0]) // self.cell[1], tiles[0].shape[1] // self.cell[0] + gap
        encode = _kitty if self.kind == "kitty" else _sixels
        images = (f"\x1b[{n * pitch + 1}G{encode(tile)}\x1b8" for n, tile in enumerate(tiles))
        return "\n" * rows + f"\x1b[{rows}A\x1b7{''.join(images)}\x1b[{rows}B"


@cache
def graphics() -> Graphics:
    """The best that this terminal offers."""
    if console().no_color or console().is_dumb_terminal:
        return Graphics()
    answer = _ask_terminal()
    features = re.search(r"\x1b\[\?\d+;([\d;]*)c", answer)
    has_kitty, has_sixels = "_Gi=1;OK" in answer, features and "4" in features[1].split(";")
    if (has_kitty or has_sixels) and all(cell := _cell_size(answer)):
        return Graphics("kitty" if has_kitty else "sixel", cell)
    return Graphics()


def _cell_size(answer: str) -> tuple[int, int]:
    """From the terminal's answer or, since some refuse that question, from its window's size."""
    import fcntl
    import termios

    if told := re.search(r"\x1b\[6;(\d+);(\d+)t", answer):
        return int(told[2]), int(told[1])
    window = fcntl.ioctl(sys.stdin, termios.TIOCGWINSZ, bytes(8))
    rows, columns, width, height = struct.unpack("4H", window)
    return width // max(columns, 1), height // max(rows, 1)


def _ask_terminal() -> str:
    if sys.platform == "win32" or not sys.stdin.isatty():
        return ""
    import termios
    import tty

    keyboard = sys.stdin.fileno()
    try:
        if os.tcgetpgrp(keyboard) != os.getpgrp():  # a background job would be stopped
            return ""
    except OSError:
        return ""
    before, answer = termios.tcgetattr(keyboard), b""
    try:
        tty.setcbreak(keyboard, termios.TCSANOW)
        print(_QUESTIONS, end="", flush=True)
        while not re.search(rb"\x1b\[\?[\d;]*c", answer):
            ready = select.select([keyboard], [], [], _ANSWER_SECONDS)[0]
            if not ready or not (more := os.read(keyboard, 1)):
                break
            answer += more
    finally:
        termios.tcsetattr(keyboard, termios.TCSANOW, before)
    return answer.decode("latin-1")


def _blocks(picture: Grey) -> list[str]:
    ink = picture < 255 - _BLOCK_INK * (255 - int(picture.min()))
    codes = ink[::2, ::2] + 2 * ink[::2, 1::2] + 4 * ink[1::2, ::2] + 8 * ink[1::2, 1::2]
    form = "{}" if console().no_color else "\x1b[38;5;16;48;5;231m{}\x1b[m"  # black on white
    return [form.format("".join(row)) for row in _QUADRANTS[codes]]


def _kitty(picture: Grey) -> str:
    data = base64.b64encode(zlib.compress(np.repeat(picture, 3).tobytes())).decode()
    header = f"a=T,f=24,o=z,C=1,s={picture.shape[1]},v={len(picture)},"
    return "".join(
        f"\x1b_G{'' if start else header}q=2,m={int(start + _KITTY_CHUNK < len(data))};"
        f"{data[start : start + _KITTY_CHUNK]}\x1b\\"
        for start in range(0, len(data), _KITTY_CHUNK)
    )


def _sixels(picture: Grey) -> str:
    height, width = picture.shape
    levels = np.full((-(-height // 6) * 6, width), -1)
    levels[:height] = picture // (256 // _SIXEL_GREYS)
    palette = "".join(
        f"#{level};2" + f";{100 * level // (_SIXEL_GREYS - 1)}" * 3 for level in range(_SIXEL_GREYS)
    )
    bands = [
        "$".join(f"#{level}{_sixel_row(band == level)}" for level in range(_SIXEL_GREYS))
        for band in levels.reshape(-1, 6, width)
    ]
    return f'\x1bP0;1q"1;1;{width};{height}{palette}{"-".join(bands)}\x1b\\'


def _sixel_row(flags: NDArray[np.bool_]) -> str:
    text = (np.packbits(flags, axis=0, bitorder="little") + 63).tobytes().decode()
    return re.sub(r"(.)\1{3,}", lambda run: f"!{len(run[0])}{run[1]}", text)
