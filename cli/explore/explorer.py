"""What each key of `explore` does."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from rich.text import Text

from ridgefind import Example, Hit, OptionError, RidgefindError
from ridgefind.cli.explore import views
from ridgefind.cli.explore.screen import Frame, Screen, full_screen
from ridgefind.cli.graphics import graphics
from ridgefind.cli.terminal import counted, shown
from ridgefind.exports import Kind, export, file_name, plain_name
from ridgefind.session import THRESHOLDS, Query, Session

View = Literal["gallery", "sheet", "explanation", "counts", "help"]

_HINTS = "y right  n wrong  +/- threshold  enter sheet  u undo  e export  ? keys  q quit"
_SHEET_HINTS = "y right  n wrong  +/- zoom  arrows next hit  ? keys  enter back"
_EXPORTS: dict[str, Kind] = {"c": "csv", "h": "html", "m": "marked", "j": "coco"}
_THRESHOLD_STEP = 0.02  # for one key press: finer takes more presses to cross the band
_ZOOMS = (1.5, 3, 6, 12, 24, 48, 96, 400)  # the height of the sheet view, in hits


class Explorer(logging.Handler):
    """The cursor and the view over a session. It shows the library's log in its footer."""

    def __init__(self, session: Session, screen: Screen) -> None:
        super().__init__()
        self.session, self.screen = session, screen
        self.view: View = "gallery"
        self.cursor, self.zoom = 0, 1 if graphics().kind == "blocks" else 2
        self.first = 0  # the candidate at the top of the page
        self.message = ""
        self.unkept = False  # whether there are marks that are neither saved nor exported
        self.done = False

    def emit(self, record: logging.LogRecord) -> None:
        self._say(record.getMessage())

    def run(self) -> None:
        """Answer keys until the user quits."""
        if not self.session.started:
            self._attempt(self._open)
        while not self.done:
            self._draw()
            key = self.screen.key()
            if key != "resize":
                self.message = ""
            if action := self._actions().get(key):
                self._attempt(action)

    def _actions(self) -> dict[str, Callable[[], None]]:
        always: dict[str, Callable[[], None]] = {
            "o": self._open,
            "?": partial(self._toggle, "help"),
            "esc": partial(self._toggle, "gallery"),
            "q": self._quit,
        }
        if not self.session.started:
            return always
        grid, ranking = views.Grid.of(*self.screen.size), self.session.ranking
        steps = {
            ("left", "h"): -1,
            ("right", "l"): 1,
            ("up", "k"): -grid.across,
            ("down", "j"): grid.across,
            ("home", "g"): -self.cursor,
            ("end", "G"): len(ranking.candidates),
        }
        return always | {
            **{key: partial(self._move, step) for keys, step in steps.items() for key in keys},
            **dict.fromkeys(("page up", "b"), partial(self._turn, -grid.page)),
            **dict.fromkeys(("page down", " "), partial(self._turn, grid.page)),
            "t": partial(self._go_to_threshold, grid.page),
            "y": partial(self._mark, True),
            "n": partial(self._mark, False),
            "+": partial(self._adjust, 1),
            "=": partial(self._adjust, 1),
            "-": partial(self._adjust, -1),
            "T": lambda: self._set_threshold(self._hit.score),
            "enter": partial(self._toggle, "sheet"),
            "x": partial(self._toggle, "explanation"),
            "c": partial(self._toggle, "counts"),
            "s": self._search_from_hit,
            "u": self._undo,
            "w": self._save,
            "e": self._export,
        }

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (RidgefindError, OSError) as error:
            self.message = f"Sorry: {error}"

    @property
    def _hit(self) -> Hit:
        if not self.session.ranking.candidates:
            raise OptionError("nothing was found; u goes back, and o opens another example")
        return self.session.ranking.candidates[self.cursor]

    def _move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.session.ranking.candidates) - 1))

    def _turn(self, step: int) -> None:
        self._move(step)
        self.first += step

    def _go_to_threshold(self, page: int) -> None:
        self._move(len(self.session.bands["hit"]) - 1 - self.cursor)
        self.first = self.cursor - page // 2

    def _scroll(self) -> int:
        """Keep the cursor on the page, and the page full."""
        page = views.Grid.of(*self.screen.size).page
        if not self.first <= self.cursor < self.first + page:
            self.first = self.cursor - page // 2
        self.first = max(0, min(self.first, len(self.session.ranking.candidates) - page))
        return self.first

    def _toggle(self, view: View) -> None:
        self.view = "gallery" if self.view == view else view

    def _mark(self, right: bool) -> None:
        hit, before = self._hit, len(self.session.bands["hit"])
        verdict = None if self.session.verdict(hit) == right else right
        self.session.mark(hit, verdict)
        self.unkept = True
        self._move(int(verdict is True))  # a right hit rises past the cursor, and a wrong one sinks
        done = {True: "Marked right", False: "Marked wrong", None: "Unmarked"}[verdict]
        now = counted(len(self.session.bands["hit"]), "hit")
        self.message = f"{done}, and refitted: {now}, from {before:,}."

    def _adjust(self, sign: int) -> None:
        if self.view == "sheet":
            self.zoom = max(0, min(self.zoom - sign, len(_ZOOMS) - 1))
            return
        self._set_threshold(round(self.session.ranking.threshold + sign * _THRESHOLD_STEP, 2))

    def _set_threshold(self, wanted: float) -> None:
        self.session.set_threshold(max(THRESHOLDS[0], min(wanted, THRESHOLDS[1])))

    def _undo(self) -> None:
        self.session.undo()
        self._move(0)
        self.message = "Undone."

    def _search_from_hit(self) -> None:
        self._search(partial(self.session.search_from, self._hit))

    def _open(self) -> None:
        if not (name := self._ask("Example file or saved query")):
            return
        if name in self.session.saved():
            self._search(partial(self.session.open, name))
        else:
            path = Path(name).expanduser()
            self._search(partial(self.session.search, Query(path.stem, Example.load(path))))

    def _search(self, start: Callable[[], None]) -> None:
        self._say("Searching…")
        self.message = ""
        start()
        self.cursor, self.view = 0, "gallery"

    def _save(self) -> None:
        if name := self._ask("Save the query as", plain_name(self.session.query.name)):
            self.session.save(name)
            self.unkept = False
            self.message = f"Saved. Rerun it with: ridgefind search --saved {name!r}"

    def _export(self) -> None:
        kind = _EXPORTS.get(self._choose("Export: c CSV, h HTML report, m marked drawings, j COCO"))
        if kind is None:
            return
        target = self._ask("Export to", file_name(self.session.query.name, kind))
        if not target:
            return
        path = Path(target).expanduser()
        if path.is_file() and self._choose(f"Replace {target}? y/n") != "y":
            return
        self._say("Exporting…")
        self.message = ""
        export(self.session.index, {self.session.query.name: self.session.ranking}, kind, path)
        self.unkept = False
        self.message = f"Wrote {target}. {self.message}"

    def _quit(self) -> None:
        if self.view != "gallery":
            self.view = "gallery"
        else:
            question = "The marks are neither saved nor exported. Quit? y/n"
            self.done = not self.unkept or self._choose(question) in ("y", "q")

    def _choose(self, question: str) -> str:
        key = "resize"
        while key == "resize":
            self._say(question)
            key = self.screen.key()
        self.message = ""
        return key

    def _ask(self, question: str, default: str = "") -> str:
        """Read a line in the footer. Esc gives nothing, and an empty line gives the default."""
        answer, offer = "", f" [{default}]" * bool(default)
        while True:
            prompt = f"{question}{offer}: {answer}▏"
            key = self._choose(prompt[2 - self.screen.size[0] :])
            if key in ("enter", "esc"):
                return (answer.strip() or default) if key == "enter" else ""
            if key == "backspace":
                answer = answer[:-1]
            elif len(key) == 1 and key.isprintable():
                answer += key

    def _say(self, message: str) -> None:
        self.message = message
        self._draw()

    def _draw(self) -> None:
        frame, (columns, rows) = self._body(), self.screen.size
        frame.lines[0] = Text("ridgefind explore", "bold")
        if self.session.started:
            frame.lines[0] = views.header(self.session)
            if self.session.ranking.candidates:
                frame.lines[rows - 3] = views.whereabouts(self.session, self.cursor, columns)
        frame.lines[rows - 2] = Text(shown(self.message), "bold")
        frame.lines[rows - 1] = Text(_SHEET_HINTS if self.view == "sheet" else _HINTS, "dim")
        self.screen.draw(frame)

    def _body(self) -> Frame:
        session, size = self.session, self.screen.size
        if self.view == "help":
            return views.page_of([f"{keys:9} {meaning}" for keys, meaning in views.KEYS.items()])
        if not session.started:
            saved = ", ".join(session.saved()) or "none yet"
            welcome = "Press o, and name a picture of a symbol or a saved query."
            return views.page_of([welcome, "", f"Saved queries: {saved}"])
        if not session.ranking.candidates:
            return views.page_of(["Nothing like this was found. Press o to open another example."])
        try:
            if self.view == "sheet":
                return views.in_sheet(session, self._hit, _ZOOMS[self.zoom], size)
            if self.view == "explanation":
                return views.explanation(session, self._hit, size)
            if self.view == "counts":
                return views.counts(session, size)
            return views.gallery(session, self._scroll(), self.cursor, size)
        except RidgefindError as error:  # a drawing has left the index since the search
            return views.page_of([f"This cannot be shown: {error}"])


def explore(session: Session) -> None:
    """Take over the terminal until the user quits."""
    log = logging.getLogger("ridgefind")
    with full_screen() as screen:
        explorer = Explorer(session, screen)
        handlers, log.handlers = log.handlers, [explorer]
        try:
            explorer.run()
        finally:
            log.handlers = handlers
