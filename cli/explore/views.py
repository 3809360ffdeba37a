"""The frames that `explore` shows. Each leaves the last three rows to the footer."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
from rich.cells import set_cell_size
from rich.text import Text

from ridgefind import Example, Hit
from ridgefind.cli.explore.screen import Frame
from ridgefind.cli.graphics import Grey, graphics
from ridgefind.cli.terminal import counted, shown
from ridgefind.cli.thumbnails import GAP, fitted, strip
from ridgefind.exports import band, close_up, tally, thumbnail
from ridgefind.session import Session

FOOTER = 3  # rows kept free at the foot of the screen
KEYS = {
    "arrows": "move; also h j k l",
    "space, b": "next page, previous page",
    "g, t, G": "go to the best hit, to the threshold, to the end",
    "y, n": "mark right, mark wrong: the ranking refits. Again takes the mark away",
    "+, -": "raise or lower the threshold",
    "T": "put the threshold at this hit",
    "enter": "show the hit in its sheet, where + and - zoom",
    "x": "explain the score",
    "c": "counts by sheet",
    "s": "search again, with this hit as the example",
    "o": "open another example, or a saved query",
    "u": "undo",
    "w": "save the query and its marks under a name",
    "e": "export: CSV, HTML report, marked drawings or COCO",
    "q": "go back, or quit",
}
_COLOURS = {"hit": "green", "review": "yellow", "miss": "bright_black", "wrong": "red"}
_TOP = 1  # rows above the pictures
_CAPTION = 2  # rows under each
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
        room = rows - _TOP - FOOTER
        down = max(1, room // (_CAPTION + _HEIGHTS[0]))
        pitch = room // down
        spare = pitch > _CAPTION + _HEIGHTS[0] or graphics().kind != "blocks"  # for a blank row
        height = max(2, min(pitch - _CAPTION - spare, _HEIGHTS[1], (columns - GAP) // 8))
        return cls(max(2, (columns + GAP - 1) // (2 * height + GAP)), down, height, pitch)

    @property
    def page(self) -> int:
        """The hits on one page."""
        return self.across * self.down - 1


def header(session: Session) -> Text:
    """The query's name and its totals."""
    ranking = session.ranking
    hits, review = session.bands["hit"], session.bands["review"]
    line = Text.assemble(
        (shown(session.query.name), "bold"),
        (f"  {counted(len(hits), 'hit')} on {counted(len(tally(hits)), 'sheet')}", "green"),
        (f"  {len(review):,} to review", "yellow"),
        f"  threshold {ranking.threshold:.2f}",
    )
    if ranking.right or ranking.wrong:
        line.append(f"  ✓{len(ranking.right)} ✗{len(ranking.wrong)}")
    return line


def whereabouts(session: Session, cursor: int, columns: int) -> Text:
    """The sheet and pose of the hit under the cursor."""
    hit = session.ranking.candidates[cursor]
    pose = f"{'mirrored ' * hit.mirrored}{round(hit.angle) % 360}° ×{hit.scale:.2f}"
    rank = f"{cursor + 1:,} of {len(session.ranking.candidates):,}"
    start = f"{rank}  {pose}  page {hit.page} of "
    return Text(start + fitted(hit.path, max(1, columns - len(start) - 1)))


def gallery(session: Session, first: int, cursor: int, size: tuple[int, int]) -> Frame:
    """A page of the ranking, from its `first` candidate."""
    grid, frame = Grid.of(*size), Frame()
    width = 2 * grid.height
    hits = session.ranking.candidates[first : first + grid.page]
    shapes: list[Example | Hit] = [session.query.example, *hits]
    captions = [(Text(fitted(" example", width), "bold"), Text(" " * width))]
    captions += [_caption(session, hit, n == cursor, width) for n, hit in enumerate(hits, first)]
    for row, start in enumerate(range(0, len(shapes), grid.across)):
        top, part = _TOP + row * grid.pitch, slice(start, start + grid.across)
        frame.pictures[top] = _strip(session, tuple(shapes[part]), width, grid.height)
        for line, texts in enumerate(zip(*captions[part], strict=True)):
            frame.lines[top + grid.height + line] = Text(" " * GAP).join(texts)
    return frame


def in_sheet(session: Session, hit: Hit, times: float, size: tuple[int, int]) -> Frame:
    """A hit, framed, in a piece of its sheet that is `times` as tall."""
    columns, rows = max(2, size[0] - 1), max(2, size[1] - _TOP - FOOTER)
    longest = max(600, columns * graphics().cell[0])
    picture, (x0, y0, x1, y1) = close_up(
        session.index, hit.spot, times, longest, columns / rows / 2
    )
    pen, gap = longest // 200, longest // 50
    cv2.rectangle(picture, (x0 - gap, y0 - gap), (x1 + gap, y1 + gap), 0, pen)
    return Frame(pictures={_TOP: strip(graphics(), [picture], columns, rows)})


def explanation(session: Session, hit: Hit, size: tuple[int, int]) -> Frame:
    """The hit beside the example, and what went into its score."""
    weights = session.ranking.weights
    height = min(_HEIGHTS[1], size[1] - _TOP - FOOTER - len(weights) - 3)
    frame, top = Frame(), _TOP
    if height >= 4:
        frame.pictures[top] = _strip(session, (session.query.example, hit), 2 * height, height)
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


def counts(session: Session, size: tuple[int, int]) -> Frame:
    """The sheets with the most hits."""
    sheets = sorted(tally(session.bands["hit"]).items(), key=lambda item: -item[1])
    room = max(1, size[1] - _TOP - FOOTER - 3)
    lines = [
        f"{hits:6,}  {page:4}  {fitted(path, max(1, size[0] - 15))}"
        for (path, page), hits in sheets[:room]
    ]
    if len(sheets) > room:
        lines.append(f"… and {counted(len(sheets) - room, 'sheet')} more, which an export lists")
    return page_of(["  hits  page  file", *lines])


def page_of(lines: list[str]) -> Frame:
    """Plain text."""
    return Frame({row: Text(shown(line)) for row, line in enumerate(lines, _TOP + 1)})


def _caption(session: Session, hit: Hit, chosen: bool, width: int) -> tuple[Text, Text]:
    kind = band(session.ranking, hit)
    word = {True: "✓ right", False: "✗ wrong", None: kind}[session.verdict(hit)]
    style = _COLOURS[kind] + " reverse bold" * chosen
    title = set_cell_size(f"{'▶' if chosen else ' '}{hit.score:.2f} {word}", width)
    place = hit.text or f"{Path(hit.path).name} p{hit.page}"
    return Text(title, style), Text(f" {fitted(place, width - 1)}")


@lru_cache(maxsize=32)
def _strip(session: Session, shapes: tuple[Example | Hit, ...], columns: int, rows: int) -> str:
    def picture(shape: Example | Hit) -> Grey:
        if isinstance(shape, Example):
            return shape.picture()
        return thumbnail(session.index, shape.spot, max(160, rows * graphics().cell[1]))

    return strip(graphics(), list(map(picture, shapes)), columns, rows)
