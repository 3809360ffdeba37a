"""The views of `explore` that have pictures. Each leaves the last rows to the footer."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
from rich.cells import set_cell_size
from rich.text import Text

from ridgefind import Example, Hit
from ridgefind.cli.explore.cursor import Item
from ridgefind.cli.explore.screen import Frame
from ridgefind.cli.explore.state import State
from ridgefind.cli.graphics import Picture, graphics
from ridgefind.cli.terminal import shown
from ridgefind.cli.thumbnails import GAP, fitted, strip
from ridgefind.exports import close_up, thumbnail
from ridgefind.session import Session

Size = tuple[int, int]  # columns and rows
Spot = tuple[str, int, tuple[float, float, float, float]]

TOP, FOOTER = 1, 3  # rows kept free at the head and the foot of the screen
ZOOMS = (1.5, 3, 6, 12, 24, 48, 96, 400)  # the height of the sheet view, in hits

_COLOURS = {"hit": "green", "review": "yellow", "miss": "bright_black", "wrong": "red"}
_CAPTION = 2  # rows under each thumbnail
_HEIGHTS = (8, 12)  # rows of a thumbnail: with fewer, block characters cannot tell near twins apart
_BAR = 30  # cells of a score of 1


@dataclass(frozen=True)
class Grid:
    """How thumbnails fill a window. The example has the first place on every page."""

    across: int
    down: int
    height: int  # of a thumbnail in rows; it is twice as many columns wide
    pitch: int  # rows from one to the next below

    @classmethod
    def of(cls, columns: int, rows: int) -> "Grid":
        """The grid for a window."""
        room = rows - TOP - FOOTER
        down = max(1, room // (_CAPTION + _HEIGHTS[0]))
        pitch = room // down
        spare = pitch > _CAPTION + _HEIGHTS[0] or graphics().kind != "blocks"  # for a blank row
        height = max(2, min(pitch - _CAPTION - spare, _HEIGHTS[1], (columns - GAP) // 8))
        return cls(max(2, (columns + GAP - 1) // (2 * height + GAP)), down, height, pitch)

    @property
    def page(self) -> int:
        """The hits on one page."""
        return self.across * self.down - 1


def gallery(state: State, size: Size) -> Frame:
    """The page of the list that holds the cursor."""
    grid, frame, cursor = Grid.of(*size), Frame(), state.cursor
    width, items = 2 * grid.height, cursor.on_page(grid.page)
    shapes: list[Example | Spot] = [item.spot for item in items]
    captions = [
        _caption(state.session, item, number == cursor.place, width)
        for number, item in enumerate(items, cursor.first)
    ]
    if state.has_ranking:
        shapes.insert(0, state.session.symbol.example)
        captions.insert(0, (Text(fitted(" example", width), "bold"), Text(" " * width)))
    for row, start in enumerate(range(0, len(shapes), grid.across)):
        top, part = TOP + row * grid.pitch, slice(start, start + grid.across)
        frame.pictures[top] = _strip(state.session, tuple(shapes[part]), grid.height)
        for line, texts in enumerate(zip(*captions[part], strict=True)):
            frame.lines[top + grid.height + line] = Text(" " * GAP).join(texts)
    return frame


def in_sheet(state: State, size: Size) -> Frame:
    """The chosen item, framed, in a piece of its sheet."""
    cells = max(2, size[0] - 1), max(2, size[1] - TOP - FOOTER)
    return Frame(pictures={TOP: _surroundings(state.session, state.item.spot, state.zoom, cells)})


def explanation(state: State, size: Size) -> Frame:
    """The chosen hit beside the example, and what went into its score."""
    session, hit = state.session, state.hit
    weights = {name: w for name, w in session.ranking.weights.items() if name in hit.measures}
    height = min(_HEIGHTS[1], size[1] - TOP - FOOTER - len(weights) - 3, (size[0] - GAP) // 4)
    frame, top = Frame(), TOP
    if height >= 4:
        frame.pictures[top] = _strip(session, (session.symbol.example, hit.spot), height)
        top += height + 1
    width = max(map(len, ["measure", *weights]))
    rows = [Text(f"{'measure':{width}}  weight  score", "bold")]
    for name, weight in weights.items():
        score = hit.measures[name]
        rows.append(Text(f"{name:{width}}  {weight:6.2f}  {score:5.2f}  "))
        rows[-1].append("━" * round(_BAR * score), "cyan")
    source = "fused" if session.verdict(hit) is None else "marked"
    rows.append(Text(f"{source:{width}}          {hit.score:5.2f}", "bold"))
    frame.lines = dict(enumerate(rows, top))
    return frame


def _caption(session: Session, item: Item, chosen: bool, width: int) -> tuple[Text, Text]:
    title, colour, below = item.text, "cyan", f"{Path(item.path).name} p{item.page}"
    if isinstance(item, Hit):
        word, colour = _standing(session, item)
        title, below = f"{item.score:.2f} {word}", item.text or below
    title = set_cell_size(shown(f"{'▶' if chosen else ' '}{title}"), width)
    return Text(title, colour + " reverse bold" * chosen), Text(f" {fitted(below, width - 1)}")


def _standing(session: Session, hit: Hit) -> tuple[str, str]:
    """A word for what has become of a candidate, and its colour."""
    result, offer = session.result, session.offer
    status, verdict = result.status(hit), session.verdict(hit)
    if verdict is not None:
        return "✓ right" if verdict else "✗ wrong", _COLOURS[status]
    if hit.spot in result.rivals:
        return f"→ {result.rivals[hit.spot]}", _COLOURS[status]
    for suggestion, hits in (("add?", offer.add), ("drop?", offer.drop)):
        if any(hit.spot == each.spot for each in hits):
            return suggestion, "magenta"
    return status, _COLOURS[status]


# Pictures are cached so that the screen, which compares them by identity, sends them only once.
@lru_cache(maxsize=16)
def _strip(session: Session, shapes: tuple[Example | Spot, ...], rows: int) -> Picture:
    longest = max(160, rows * graphics().cell[1])
    pictures = [
        shape.picture() if isinstance(shape, Example) else thumbnail(session.index, shape, longest)
        for shape in shapes
    ]
    return strip(pictures, 2 * rows, rows)


@lru_cache(maxsize=1)
def _surroundings(session: Session, spot: Spot, zoom: int, cells: Size) -> Picture:
    columns, rows = cells
    longest, wideness = max(600, columns * graphics().cell[0]), columns / rows / 2
    picture, (x0, y0, x1, y1) = close_up(session.index, spot, ZOOMS[zoom], longest, wideness)
    pen, gap = longest // 200, longest // 50
    cv2.rectangle(picture, (x0 - gap, y0 - gap), (x1 + gap, y1 + gap), (220, 30, 30), pen)
    return strip([picture], columns, rows)
