"""A list of hits with a cursor, in an order that holds still while the user marks them."""

from collections.abc import Sequence

from ridgefind import Hit
from ridgefind.text import TextHit

Item = Hit | TextHit


class Cursor:
    """The items that are shown, the one that is chosen, and the first one on the page."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.place = self.first = 0

    def update(self, items: Sequence[Item]) -> None:
        """Take the latest form of each item. Known spots keep their order, and new ones follow."""
        order = {item.spot: number for number, item in enumerate(self.items)}
        self.items = sorted(items, key=lambda item: order.get(item.spot, len(order)))
        self.move(0)

    def move(self, step: int) -> None:
        """Go forward or back, but not past either end."""
        self.place = max(0, min(self.place + step, len(self.items) - 1))

    def turn(self, step: int) -> None:
        """Move the page along with the cursor."""
        self.move(step)
        self.first += step

    def centre_on(self, place: int, page: int) -> None:
        """Go to an item, and put it in the middle of a page of so many."""
        self.move(place - self.place)
        self.first = self.place - page // 2

    def on_page(self, page: int) -> list[Item]:
        """The items of a page of so many. It is scrolled to hold the cursor, and to be full."""
        if not self.first <= self.place < self.first + page:
            self.first = self.place - page // 2
        self.first = max(0, min(self.first, len(self.items) - page))
        return self.items[self.first : self.first + page]
