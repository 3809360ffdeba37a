"""A whole frame of `explore`: the header, the footer, and the views that are only text."""

from collections.abc import Sequence

from rich.text import Text

from ridgefind import Hit, RidgefindError
from ridgefind.cli.explore.gallery import FOOTER, TOP, Size, explanation, gallery, in_sheet
from ridgefind.cli.explore.screen import Frame
from ridgefind.cli.explore.state import State
from ridgefind.cli.terminal import counted, shown
from ridgefind.cli.thumbnails import fitted
from ridgefind.exports import LEFT_OUT, tally
from ridgefind.session import Session
from ridgefind.text import tally_tags

_KEYS = {
    "arrows": "move; also h j k l. Space and b turn the page",
    "g, t, G": "go to the best hit, to the threshold, to the end",
    "y, n": "mark right, mark wrong; again takes the mark away",
    "Y": "mark every counted hit on this page right",
    "v, a": "view what the marks suggest, accept it",
    "r": "sort the list again; it holds still while you mark",
    "+, -, T": "raise or lower the threshold, or put it at this hit",
    "tab, L": "turn to the take-off's next symbol, list its symbols",
    "m": "give this hit to another symbol",
    "/, f": "show only the hits with a certain tag, find labels by their text",
    "enter, x": "show the hit in its sheet, explain its score",
    "c, C, !": "counts by sheet, counts by tag, what the count left out",
    "s": "search again, with this hit as the example",
    "o": "open another example, a take-off or a saved query",
    "u, w, e": "undo, save under a name, export",
    "q": "go back, or quit",
}
_HINTS = "y right  n wrong  +/- threshold  enter sheet  u undo  e export  ? keys  q quit"
_TAKEOFF_HINTS = "y right  n wrong  m give  tab next symbol  enter sheet  u undo  ? keys  q quit"
_SHEET_HINTS = "y right  n wrong  +/- zoom  arrows next hit  ? keys  enter back"
_OTHER_HINTS = "enter sheet  f find labels  o open  esc back  ? keys  q quit"


def frame(state: State, message: str, size: Size) -> Frame:
    """Everything on the screen."""
    columns, rows = size
    try:
        whole = _body(state, size)
        whole.lines[0] = _header(state)
        if state.cursor.items:
            whole.lines[rows - 3] = _whereabouts(state, columns)
        whole.lines[rows - 2] = Text(shown(message), "bold")
        if state.has_ranking and (offer := offer_in_words(state.session)):
            whole.lines[rows - 2].append(
                f"{' ' * bool(message)}{offer}: v view, a accept", "magenta"
            )
        whole.lines[rows - 1] = Text(_hints(state), "dim")
    except RidgefindError as error:  # the index or the take-off has changed behind our back
        whole = _page([f"This cannot be shown: {error}"], size)
        whole.lines |= {rows - 2: Text(shown(message), "bold"), rows - 1: Text(_OTHER_HINTS, "dim")}
    return whole


def offer_in_words(session: Session) -> str:
    """Such as '12 more like these, 3 to drop', or nothing if the marks suggest nothing."""
    offer = session.offer
    parts = {"more like these": offer.add, "to drop": offer.drop}
    return ", ".join(f"{len(hits):,} {words}" for words, hits in parts.items() if hits)


def _body(state: State, size: Size) -> Frame:
    session, view = state.session, state.view
    if view == "help":
        return _page([f"{keys:9} {meaning}" for keys, meaning in _KEYS.items()], size)
    if view == "left out":
        lines = state.left_out
        return _page([f"{LEFT_OUT}:", *lines] if lines else ["Nothing was left out."], size)
    if view == "symbols":
        results = enumerate(session.takeoff.count().results.values(), 1)
        lines = [f"{n:3}  {len(r.hits):6,}  {len(r.review):6,}  {r.name}" for n, r in results]
        return _page(["  #    hits  review  symbol", *lines], size)
    if view == "sheets":
        sheets = sorted(tally(state.tagged(session.result.hits)).items(), key=lambda each: -each[1])
        width = max(1, size[0] - 15)
        lines = [f"{hits:6,}  {page:4}  {fitted(path, width)}" for (path, page), hits in sheets]
        return _page(["  hits  page  file", *lines], size)
    if view == "tags":
        tags = tally_tags(state.tagged(session.result.hits)).items()
        return _page(["  hits  tag", *(f"{n:6,}  {tag or '(no tag)'}" for tag, n in tags)], size)
    if not state.cursor.items:
        return _page(_why_empty(state), size)
    return {"sheet": in_sheet, "explanation": explanation, "gallery": gallery}[view](state, size)


def _why_empty(state: State) -> list[str]:
    if state.text:
        return [f"No {'tag' if state.has_ranking else 'label'} matches {state.text}."]
    if state.session.started:
        return ["Nothing like this was found. Press o to open another example."]
    saved = ", ".join(state.session.saved()) or "none yet"
    welcome = "Press o to open a picture of a symbol or a take-off, or f to find a label."
    return [welcome, "", f"Take-offs and saved queries: {saved}"]


def _page(lines: Sequence[str], size: Size) -> Frame:
    """As many lines of plain text as fit."""
    room = max(2, size[1] - TOP - FOOTER - 1)
    if len(lines) > room:
        lines = [*lines[: room - 1], f"… and {len(lines) - room + 1:,} more, in a taller window"]
    return Frame({row: Text(shown(line)) for row, line in enumerate(lines, TOP + 1)})


def _header(state: State) -> Text:
    """What is listed, and its totals. A warning comes first, where a narrow window keeps it."""
    line, session = Text(), state.session
    if left_out := state.left_out:
        line.append(f"! {len(left_out):,} left out  ", "bold red")
    if state.labels is not None:
        line.append(shown(f"{counted(len(state.labels), 'label')} with {state.text}"), "bold")
    elif not session.started:
        line.append("ridgefind explore", "bold")
    else:
        result, names = session.result, list(session.takeoff.count().results)
        hits, review = state.tagged(result.hits), state.tagged(result.review)
        place = f" ({names.index(result.name) + 1}/{len(names)})" * (len(names) > 1)
        line.append(shown(result.name + place + f", tag {state.text}" * bool(state.text)), "bold")
        line.append(
            f"  {counted(len(hits), 'hit')} on {counted(len(tally(hits)), 'sheet')}", "green"
        )
        line.append(f"  {len(review):,} to review", "yellow")
        line.append(f"  threshold {result.ranking.threshold:.2f}")
        if verdicts := list(result.verdicts.values()):
            line.append(f"  ✓{verdicts.count(True)} ✗{verdicts.count(False)}")
    return line


def _whereabouts(state: State, columns: int) -> Text:
    """The sheet and the pose of the item under the cursor."""
    item, cursor = state.item, state.cursor
    start = f"{cursor.place + 1:,} of {len(cursor.items):,}{' suggested' * state.offering}  "
    if isinstance(item, Hit):
        start += f"{'mirrored ' * item.mirrored}{round(item.angle) % 360}° ×{item.scale:.2f}  "
    start += f"page {item.page} of "
    return Text(start + fitted(item.path, max(1, columns - len(start) - 1)))


def _hints(state: State) -> str:
    if not state.has_ranking:
        return _OTHER_HINTS
    if state.view == "sheet":
        return _SHEET_HINTS
    return _TAKEOFF_HINTS if len(state.session.takeoff.plan.symbols) > 1 else _HINTS
