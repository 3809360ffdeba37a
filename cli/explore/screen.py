"""The full-screen terminal, on prompt_toolkit's input and output: frames go out and keys come in.

prompt_toolkit's own layouts are not used, since they redraw by cell and would erase the pictures.
"""

import signal
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import Output, create_output
from rich.text import Text

from ridgefind.cli.graphics import Picture, graphics
from ridgefind.cli.terminal import console

_POLL_SECONDS = 0.025  # also the wait for the rest of an arrow key's code, which delays Esc
_NAMES = {"c-m": "enter", "c-j": "enter", "c-h": "backspace", "c-i": "tab"}


@dataclass
class Frame:
    """What is on the screen, by row from 0. A picture is many rows tall."""

    lines: dict[int, Text] = field(default_factory=dict)
    pictures: dict[int, Picture] = field(default_factory=dict)

    def has_pictures_of(self, other: "Frame") -> bool:
        """Whether both frames have the very same pictures in the same places."""
        return self.pictures.keys() == other.pictures.keys() and all(
            picture is other.pictures[row] for row, picture in self.pictures.items()
        )


class Screen:
    """A terminal that `full_screen` has taken over."""

    def __init__(self, keyboard: Input, output: Output) -> None:
        self._keyboard, self._output = keyboard, output
        self._typed: deque[str] = deque()
        self._shown: Frame | None = None
        self.size = self._measure()  # columns and rows

    def _measure(self) -> tuple[int, int]:
        rows, columns = self._output.get_size()
        return columns, rows

    def draw(self, frame: Frame) -> None:
        """Send only what differs, so that moving the cursor does not send the pictures again."""
        output, before = self._output, self._shown
        if before is None or not before.has_pictures_of(frame):
            output.write_raw(graphics().erase)
            output.erase_screen()
            for row, picture in frame.pictures.items():
                output.cursor_goto(row + 1, 1)
                output.write_raw(graphics().draw(picture))
            before = Frame()
        for row in sorted(frame.lines | before.lines):
            line = frame.lines.get(row, Text())
            if 0 <= row < self.size[1] and line != before.lines.get(row):
                output.cursor_goto(row + 1, 1)
                output.erase_end_of_line()
                output.write_raw(self._styled(line))
        output.flush()
        self._shown = frame

    def key(self) -> str:
        """Wait for a character, or a name such as 'left', 'enter', 'escape' or 'resize'."""
        while not self._typed:
            if (size := self._measure()) != self.size:
                self.size, self._shown = size, None
                return "resize"
            if not (presses := self._keyboard.read_keys()):
                time.sleep(_POLL_SECONDS)
                presses = self._keyboard.read_keys() or self._keyboard.flush_keys()
            for press in presses:
                if press.key == Keys.BracketedPaste:
                    self._typed += press.data
                else:
                    self._typed.append(getattr(press.key, "value", press.key))
            if self._keyboard.closed and not self._typed:
                raise KeyboardInterrupt
        if (key := self._typed.popleft()) == Keys.ControlC:
            raise KeyboardInterrupt
        return _NAMES.get(key, key)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let Ctrl+C stop a long job. Other keys are echoed meanwhile, so all is redrawn after."""
        try:
            with self._keyboard.cooked_mode():
                yield
        finally:
            self._shown = None

    def _styled(self, line: Text) -> str:
        cut = line.copy()
        cut.truncate(self.size[0] - 1, overflow="ellipsis")
        with console().capture() as captured:
            console().print(cut, end="", soft_wrap=True)
        return captured.get()


@contextmanager
def full_screen() -> Iterator[Screen]:
    """Switch to the alternate screen, with keys arriving one at a time."""
    graphics()  # the terminal must answer its questions before any key is read
    keyboard, output = create_input(), create_output()
    on_end = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with keyboard.raw_mode():
            output.enter_alternate_screen()
            output.hide_cursor()
            yield Screen(keyboard, output)
    finally:
        output.write_raw(graphics().erase)
        output.show_cursor()
        output.quit_alternate_screen()
        output.flush()
        signal.signal(signal.SIGTERM, on_end)
