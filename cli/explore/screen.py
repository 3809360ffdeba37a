"""The full-screen terminal: frames out, keys in, and everything put back at the end."""

import codecs
import os
import re
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.text import Text

from ridgefind.cli.graphics import graphics
from ridgefind.cli.terminal import console

_KEY = re.compile(r"\x1b\[[\d;]*[A-Za-z~]|\x1bO[A-Z]|.", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(\[[\d;]*|O)?")
_ESCAPE_SECONDS = 0.05  # the wait for the rest of an arrow key's code, which also delays Esc
_NAMES = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end"},
    **{"1~": "home", "4~": "end", "5~": "page up", "6~": "page down"},
}
_CONTROLS = {"\r": "enter", "\n": "enter", "\x1b": "esc", "\x7f": "backspace", "\b": "backspace"}


@dataclass
class Frame:
    """What is on the screen, by row from 0. A picture is ready-made output, many rows tall."""

    lines: dict[int, Text] = field(default_factory=dict)
    pictures: dict[int, str] = field(default_factory=dict)


class Screen:
    """A terminal that `full_screen` has taken over."""

    def __init__(self, resized: int) -> None:
        self._resized = resized  # a pipe that is written to when the window changes size
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._typed = ""
        self._shown: Frame | None = None

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        columns, rows = os.get_terminal_size(sys.stdout.fileno())
        return columns or 80, rows or 24

    def draw(self, frame: Frame) -> None:
        """Send only what differs, so that moving the cursor does not send pictures again."""
        output, before = [], self._shown
        if before is None or before.pictures != frame.pictures:
            output.append(graphics().erase + "\x1b[2J")
            output += [f"\x1b[{row + 1}H{picture}" for row, picture in frame.pictures.items()]
            before = Frame()
        for row in sorted(frame.lines | before.lines):
            line = frame.lines.get(row, Text())
            if row < self.size[1] and line != before.lines.get(row):
                output.append(f"\x1b[{row + 1}H\x1b[K{self._styled(line)}")
        sys.stdout.write("".join(output))
        sys.stdout.flush()
        self._shown = frame

    def key(self) -> str:
        """The next character, or a name such as 'left', 'enter' or 'resize'."""
        keyboard = sys.stdin.fileno()
        while not self._typed or _UNFINISHED.fullmatch(self._typed):
            patience = _ESCAPE_SECONDS if self._typed else None
            ready = select.select([keyboard, self._resized], [], [], patience)[0]
            if self._resized in ready:
                os.read(self._resized, 1024)
                self._shown = None
                return "resize"
            if not ready:
                break
            if not (data := os.read(keyboard, 1024)):
                raise KeyboardInterrupt  # the terminal has gone
            self._typed += self._decoder.decode(data)
        key = next(_KEY.finditer(self._typed))[0]
        self._typed = self._typed[len(key) :]
        return _NAMES.get(key[2:], "") if len(key) > 1 else _CONTROLS.get(key, key)

    def _styled(self, line: Text) -> str:
        cut = line.copy()
        cut.truncate(self.size[0] - 1, overflow="ellipsis")
        with console().capture() as captured:
            console().print(cut, end="", soft_wrap=True)
        return captured.get()


@contextmanager
def full_screen() -> Iterator[Screen]:
    """Switch to the alternate screen, with keys arriving one at a time."""
    erase, keyboard = graphics().erase, sys.stdin.fileno()
    modes = termios.tcgetattr(keyboard)
    resized, notify = os.pipe()
    os.set_blocking(notify, False)
    on_resize = signal.signal(signal.SIGWINCH, lambda *_: os.write(notify, b"."))
    on_end = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        tty.setcbreak(keyboard, termios.TCSANOW)
        print("\x1b[?1049h\x1b[?25l", end="")
        yield Screen(resized)
    finally:
        print(f"{erase}\x1b[?25h\x1b[?1049l", end="", flush=True)
        termios.tcsetattr(keyboard, termios.TCSANOW, modes)
        signal.signal(signal.SIGWINCH, on_resize)
        signal.signal(signal.SIGTERM, on_end)
        os.close(resized)
        os.close(notify)
