"""Pictures as terminal output: by the kitty protocol, as sixels, or in block characters.

The terminal itself is asked what it can show, so the choice is also right over SSH. Windows gets
block characters.

textual-image 0.12 is not used, because importing it asks the terminal and waits only 0.1 s. When
the answer took 0.15 s, it missed sixel support and left the answer behind as typed keys.
"""

import base64
import os
import re
import select
import struct
import sys
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ridgefind.cli.terminal import console

Picture = NDArray[np.uint8]  # dark on light, as (rows, columns) of grey or (rows, columns, RGB)

_QUADRANTS = np.array(list(" ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"))
_BLOCK_INK = 0.22  # the cover that fills a quadrant: less keeps thin lines, more keeps small holes
_GREYS = 4  # in sixels: more would smooth the lines and lengthen the output
_RED, _GREEN = _GREYS, _GREYS + 1  # the only other colours, numbered after the greys
_SIXEL_PALETTE = ["0;0;0", "33;33;33", "66;66;66", "100;100;100", "86;12;12", "0;59;16"]
_TINT = 60  # a pixel is red or green if those two channels differ by more than this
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

    def draw(self, picture: Picture) -> str:
        """The output that shows an RGB picture of whole cells, and moves to the line below it."""
        if self.kind == "blocks":
            return _blocks(picture)
        rows, encode = len(picture) // self.cell[1], _kitty if self.kind == "kitty" else _sixels
        return "\n" * rows + f"\x1b[{rows}A\r\x1b7{encode(picture)}\x1b8\x1b[{rows}B"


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


def _colours(picture: Picture) -> NDArray[np.int16]:
    """Each pixel's number in the palette."""
    redness = picture[..., 0].astype(np.int16) - picture[..., 1]
    greys = picture.min(axis=2).astype(np.int16) // (256 // _GREYS)
    return np.where(redness > _TINT, _RED, np.where(redness < -_TINT, _GREEN, greys))


def _blocks(picture: Picture) -> str:
    grey = picture.min(axis=2)
    ink = grey < 255 - _BLOCK_INK * (255 - int(grey.min()))
    codes = ink[::2, ::2] + 2 * ink[::2, 1::2] + 4 * ink[1::2, ::2] + 8 * ink[1::2, 1::2]
    if console().no_color:
        return "".join("".join(row) + "\n" for row in _QUADRANTS[codes])
    tints = _colours(picture).reshape(len(codes), 2, -1, 2).max(axis=(1, 3))
    pens = np.select([tints == _RED, tints == _GREEN], [160, 28], 16)  # in xterm's 256 colours
    parts = []
    for row, own in zip(_QUADRANTS[codes], pens, strict=True):
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        runs = zip(own[starts], np.split(row, starts[1:]), strict=True)
        parts += [*(f"\x1b[38;5;{pen};48;5;231m{''.join(run)}" for pen, run in runs), "\x1b[m\n"]
    return "".join(parts)


def _kitty(picture: Picture) -> str:
    data = base64.b64encode(zlib.compress(picture.tobytes())).decode()
    header = f"a=T,f=24,o=z,C=1,s={picture.shape[1]},v={len(picture)},"
    return "".join(
        f"\x1b_G{'' if start else header}q=2,m={int(start + _KITTY_CHUNK < len(data))};"
        f"{data[start : start + _KITTY_CHUNK]}\x1b\\"
        for start in range(0, len(data), _KITTY_CHUNK)
    )


def _sixels(picture: Picture) -> str:
    height, width = picture.shape[:2]
    colours = np.full((-(-height // 6) * 6, width), -1)
    colours[:height] = _colours(picture)
    palette = "".join(f"#{number};2;{shares}" for number, shares in enumerate(_SIXEL_PALETTE))
    bands = [
        "$".join(f"#{colour}{_sixel_row(band == colour)}" for colour in np.unique(band[band >= 0]))
        for band in colours.reshape(-1, 6, width)
    ]
    return f'\x1bP0;1q"1;1;{width};{height}{palette}{"-".join(bands)}\x1b\\'


def _sixel_row(flags: NDArray[np.bool_]) -> str:
    text = (np.packbits(flags, axis=0, bitorder="little") + 63).tobytes().decode()
    return re.sub(r"(.)\1{3,}", lambda run: f"!{len(run[0])}{run[1]}", text)
