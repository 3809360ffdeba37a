"""What `explore` is looking at: a session, one of its lists, and a view of that list."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ridgefind import Hit, OptionError
from ridgefind.cli.explore.cursor import Cursor, Item
from ridgefind.session import Session
from ridgefind.text import TextGlob, TextHit

View = Literal["gallery", "sheet", "explanation", "sheets", "tags", "symbols", "left out", "help"]


@dataclass
class State:
    """The list is the ranking, unless it is the `labels` of a text search, or the offer."""

    session: Session
    view: View = "gallery"
    cursor: Cursor = field(default_factory=Cursor)
    zoom: int = 1
    labels: list[TextHit] | None = None
    offering: bool = False  # whether the list holds only what the marks suggest
    text: str = ""  # the pattern that found the labels, or that the listed hits' tags match
    omitted: list[str] = field(default_factory=list)  # what the index lacks, as of the last search

    @property
    def has_ranking(self) -> bool:
        """Whether the list holds candidates for a symbol."""
        return self.session.started and self.labels is None

    @property
    def left_out(self) -> list[str]:
        """A line for each thing that the count leaves out."""
        notes = self.session.takeoff.count().notes if self.session.started else ()
        return [*self.omitted, *notes]

    @property
    def item(self) -> Item:
        """What the cursor is on."""
        if not self.cursor.items:
            raise OptionError("the list is empty")
        return self.cursor.items[self.cursor.place]

    @property
    def hit(self) -> Hit:
        """The candidate that the cursor is on."""
        if not isinstance(self.item, Hit):
            raise OptionError("this is a label, not a hit; Esc goes back")
        return self.item

    def tagged(self, hits: Sequence[Hit]) -> Sequence[Hit]:
        """Those that pass the tag filter."""
        if not self.text:
            return hits
        glob = TextGlob(self.text)
        return [hit for hit in hits if glob.matches(hit.text)]

    def refresh(self) -> None:
        """Bring the list up to date, and leave everything in it where it is."""
        if self.labels is not None:
            self.cursor.update(self.labels)
        elif self.offering:
            # A suggestion that the user has settled by a mark stays in view.
            offer = self.session.offer
            spots = {each.spot for each in (*self.cursor.items, *offer.add, *offer.drop)}
            self.cursor.update([hit for hit in self.session.result.candidates if hit.spot in spots])
        elif self.session.started:
            self.cursor.update(self.tagged(self.session.result.candidates))

    def show(
        self, *, labels: list[TextHit] | None = None, offering: bool = False, text: str = ""
    ) -> None:
        """Start on a list, best first. With no argument, it is the whole ranking."""
        self.labels, self.offering, self.text = labels, offering, text
        self.cursor, self.view = Cursor(), "gallery"
        self.refresh()
