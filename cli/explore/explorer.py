"""What each key of `explore` does."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ridgefind import Example, Hit, OptionError, RidgefindError
from ridgefind.cli.explore import views
from ridgefind.cli.explore.footer import Footer
from ridgefind.cli.explore.gallery import ZOOMS, Grid
from ridgefind.cli.explore.screen import Screen, full_screen
from ridgefind.cli.explore.state import State, View
from ridgefind.cli.graphics import graphics
from ridgefind.cli.terminal import counted
from ridgefind.exports import Kind, check_target, export, file_name, left_out
from ridgefind.session import THRESHOLDS, Query, Session
from ridgefind.text import TextGlob, find_text, unsearched_note

Action = Callable[[], None]

_EXPORTS: dict[str, Kind] = {"x": "xlsx", "c": "csv", "h": "html", "m": "marked", "j": "coco"}
_THRESHOLD_STEP = 0.02  # for one key press: finer takes more presses to cross the review band


class Explorer:
    """Answers keys by changing a session, or the view of it."""

    def __init__(self, session: Session, screen: Screen) -> None:
        self.session, self.screen = session, screen
        self.state = State(session, zoom=1 if graphics().kind == "blocks" else 2)
        self.footer = Footer(screen, self._draw)
        self._unkept = False  # whether there are marks that are neither saved nor exported
        self._done = False

    def run(self, text: str | None) -> None:
        """Answer keys until the user quits. With no search to show, start on the labels `text`."""
        self.state.omitted = left_out(self.session.index)
        if self.session.started:
            self.state.show()
        else:
            self._attempt(partial(self._find, text) if text else self._open)
        while not self._done:
            self._draw()
            key = self.screen.key()
            if key != "resize":
                self.footer.message = ""
            if action := self._actions().get(key):
                self._attempt(action)

    def _draw(self) -> None:
        self.screen.draw(views.frame(self.state, self.footer.message, self.screen.size))

    def _attempt(self, action: Action) -> None:
        try:
            action()
            self.state.refresh()
        except (RidgefindError, OSError) as error:
            self.footer.message = f"Sorry: {error}"

    def _actions(self) -> dict[str, Action]:
        cursor, grid = self.state.cursor, Grid.of(*self.screen.size)
        steps = {
            ("left", "h"): -1,
            ("right", "l"): 1,
            ("up", "k"): -grid.across,
            ("down", "j"): grid.across,
            ("home", "g"): -cursor.place,
            ("end", "G"): len(cursor.items),
        }
        always: dict[str, Action] = {
            **{key: partial(cursor.move, step) for keys, step in steps.items() for key in keys},
            **dict.fromkeys(("pageup", "b"), partial(cursor.turn, -grid.page)),
            **dict.fromkeys(("pagedown", " "), partial(cursor.turn, grid.page)),
            **dict.fromkeys("+=", partial(self._adjust, 1)),
            "-": partial(self._adjust, -1),
            "enter": partial(self._toggle, "sheet"),
            "!": partial(self._toggle, "left out"),
            "?": partial(self._toggle, "help"),
            "f": lambda: self._find(self.footer.ask("Find the labels that match")),
            "o": self._open,
            "escape": self._go_back,
            "q": self._quit,
        }
        if not self.state.has_ranking:
            return always
        return always | {
            "t": partial(self._go_to_threshold, grid.page),
            "y": partial(self._mark, True),
            "n": partial(self._mark, False),
            "Y": partial(self._mark_page, grid.page),
            "m": self._give,
            "v": self._view_offer,
            "a": self._take_offer,
            "r": partial(self.state.show, text=self.state.text),
            "T": lambda: self._set_threshold(self.state.hit.score),
            "tab": partial(self._next_symbol, 1),
            "s-tab": partial(self._next_symbol, -1),
            "/": self._filter,
            "x": partial(self._toggle, "explanation"),
            "c": partial(self._toggle, "sheets"),
            "C": partial(self._toggle, "tags"),
            "L": partial(self._toggle, "symbols"),
            "s": lambda: self._search(partial(self.session.search_from, self.state.hit)),
            "u": self._undo,
            "w": self._save,
            "e": self._export,
        }

    def _toggle(self, view: View) -> None:
        self.state.view = "gallery" if self.state.view == view else view

    def _go_back(self) -> None:
        if self.state.view != "gallery":
            self.state.view = "gallery"
        elif self.state.text or self.state.offering:
            self.state.show()

    def _go_to_threshold(self, page: int) -> None:
        accepted = {hit.spot for hit in self.session.result.hits}
        self.state.show(text=self.state.text)
        cursor = self.state.cursor
        places = (n for n, each in enumerate(cursor.items) if each.spot in accepted)
        cursor.centre_on(max(places, default=0), page)

    def _change(self, change: Action, done: str) -> None:
        """Make a change that could alter the count, and say whether it did."""
        before = len(self.session.result.hits)
        change()
        self._unkept = True
        now = len(self.session.result.hits)
        self.footer.message = (
            f"{done}: {counted(now, 'hit')}{f', from {before:,}' * (now != before)}."
        )

    def _mark(self, right: bool) -> None:
        hit = self.state.hit
        verdict = None if self.session.verdict(hit) == right else right
        done = {True: "Marked right", False: "Marked wrong", None: "Unmarked"}[verdict]
        self._change(partial(self.session.mark, hit, verdict), done)
        self.state.cursor.move(int(verdict is not None))

    def _mark_page(self, page: int) -> None:
        result, items = self.session.result, self.state.cursor.on_page(page)
        hits = [each for each in items if isinstance(each, Hit) and result.status(each) == "hit"]
        mark = partial(self.session.takeoff.mark, result.name, hits, True)
        self._change(mark, f"Marked {len(hits)} right")
        self.state.cursor.turn(page)

    def _give(self) -> None:
        hit, view = self.state.hit, self.state.view
        names = [symbol.name for symbol in self.session.takeoff.plan.symbols]
        if len(names) < 2:
            raise OptionError("this take-off has no other symbol")
        self.state.view = "symbols"
        answer = self.footer.ask("Give the hit to the symbol with this number or name")
        self.state.view = view
        if answer:
            name = {str(n): name for n, name in enumerate(names, 1)}.get(answer, answer)
            self._change(partial(self.session.give, hit, name), f"Gave it to {name}")
            self.state.cursor.move(1)

    def _next_symbol(self, step: int) -> None:
        names = [symbol.name for symbol in self.session.takeoff.plan.symbols]
        self.session.choose(names[(names.index(self.session.symbol.name) + step) % len(names)])
        view = self.state.view
        self.state.show(text=self.state.text)
        self.state.view = view

    def _require_offer(self) -> None:
        if not views.offer_in_words(self.session):
            raise OptionError("the marks suggest nothing; mark a few hits near the threshold")

    def _view_offer(self) -> None:
        if not self.state.offering:
            self._require_offer()
        self.state.show(offering=not self.state.offering)

    def _take_offer(self) -> None:
        self._require_offer()
        self._change(self.session.take_offer, "Accepted")
        if self.state.offering:
            self.state.show()

    def _adjust(self, sign: int) -> None:
        if self.state.view == "sheet":
            self.state.zoom = max(0, min(self.state.zoom - sign, len(ZOOMS) - 1))
        elif self.state.has_ranking:
            self._set_threshold(round(self.session.ranking.threshold + sign * _THRESHOLD_STEP, 2))

    def _set_threshold(self, wanted: float) -> None:
        self.session.set_threshold(max(THRESHOLDS[0], min(wanted, THRESHOLDS[1])))

    def _undo(self) -> None:
        example = self.session.symbol.example
        self.session.undo()
        if self.session.symbol.example is not example:
            self.state.show()
        self.footer.message = "Undone."

    def _filter(self) -> None:
        glob = self.footer.ask("Show the hits whose tag matches (nothing shows all)")
        if glob:
            TextGlob(glob)  # refuses a bad pattern
            self.footer.message = unsearched_note(self.session.index) or ""
        if glob is not None:
            self.state.show(text=glob)

    def _find(self, glob: str | None) -> None:
        if glob:
            self.state.show(labels=find_text(self.session.index, glob), text=glob)
            self.footer.message = unsearched_note(self.session.index) or ""

    def _open(self) -> None:
        if not (name := self.footer.ask("Example file, take-off or saved query")):
            return
        if name in self.session.saved():
            self._search(partial(self.session.open, name))
        else:
            path = Path(name).expanduser()
            self._search(partial(self.session.search, Query(path.stem, Example.load(path))))

    def _search(self, start: Action) -> None:
        self._at_length("Searching…", start)
        self.state.omitted = left_out(self.session.index)
        self.state.show()

    def _at_length(self, message: str, job: Callable[[], object]) -> None:
        self.footer.say(message)
        self.footer.message = ""
        with self.screen.interruptible():
            job()

    @property
    def _name(self) -> str:
        return self.session.takeoff.name or self.session.symbol.name

    def _save(self) -> None:
        if self.session.takeoff.name:
            self.footer.message = f"Each change is already saved in {self._name}."
        elif name := self.footer.ask("Save as", self._name):
            self.session.save(name)
            self.footer.message = f"Saved. Rerun it with: ridgefind search --saved {name!r}"

    def _export(self) -> None:
        key = self.footer.choose("Export: x workbook, c CSV, h HTML, m marked drawings, j COCO")
        kind = _EXPORTS.get(key)
        if not (kind and (target := self.footer.ask("Export to", file_name(self._name, kind)))):
            return
        path, count = Path(target).expanduser(), self.session.takeoff.count()
        check_target(kind, path)
        if path.is_file() and self.footer.choose(f"Replace {target}? y/n") != "y":
            return
        self._at_length("Exporting…", partial(export, self.session.index, count, kind, path))
        self._unkept = False
        unfiltered = ", with the hits of every tag" * bool(self.state.text)
        self.footer.message = f"Wrote {target}{unfiltered}. {self.footer.message}"

    def _quit(self) -> None:
        state = self.state
        if state.view != "gallery" or (self.session.started and (state.text or state.offering)):
            self._go_back()
        elif self._unkept and not self.session.takeoff.name:
            question = "The marks are neither saved nor exported. Quit? y/n"
            self._done = self.footer.choose(question) in ("y", "q")
        else:
            self._done = True


def explore(session: Session, text: str | None = None) -> None:
    """Take over the terminal until the user quits."""
    log = logging.getLogger("ridgefind")
    with full_screen() as screen:
        explorer = Explorer(session, screen)
        handlers, log.handlers = log.handlers, [explorer.footer]
        try:
            explorer.run(text)
        finally:
            log.handlers = handlers
