"""The line at the foot of `explore`, where it reports and asks."""

import logging
from collections.abc import Callable

from ridgefind.cli.explore.screen import Screen


class Footer(logging.Handler):
    """Holds the message that the next frame shows. The library's log goes there too."""

    def __init__(self, screen: Screen, draw: Callable[[], None]) -> None:
        super().__init__()
        self._screen, self._draw = screen, draw
        self.message = ""

    def emit(self, record: logging.LogRecord) -> None:
        """Keep a line of the log for the next frame. It may come from a search's own thread."""
        self.message = record.getMessage()

    def say(self, message: str) -> None:
        """Show a message at once."""
        self.message = message
        self._draw()

    def choose(self, question: str) -> str:
        """Ask for one key."""
        key = "resize"
        while key == "resize":
            self.say(question)
            key = self._screen.key()
        self.message = ""
        return key

    def ask(self, question: str, default: str = "") -> str | None:
        """Ask for a line. An empty one gives the default, and Esc gives None."""
        answer, offer = "", f" [{default}]" * bool(default)
        while True:
            key = self.choose(f"{question}{offer}: {answer}▏"[2 - self._screen.size[0] :])
            if key == "escape":
                return None
            if key == "enter":
                return answer.strip() or default
            if key == "backspace":
                answer = answer[:-1]
            elif len(key) == 1 and key.isprintable():
                answer += key
