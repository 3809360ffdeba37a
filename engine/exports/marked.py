"""Copies of the drawings as PDF, with a key, and an annotation round each hit.

Each symbol has a colour and a layer. The review band, the areas and a revision's changes have
layers of their own, and annotations of other kinds, so that each square is one counted hit.
"""

import io
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pikepdf

from ridgefind.engine.exports import pdf_key
from ridgefind.engine.exports.pdf_markup import Layers, Markup, image_object
from ridgefind.engine.exports.views import (
    LEFT_OUT,
    REVIEW_COLOUR,
    Archive,
    left_out,
    to_utf8,
    whole_page,
)
from ridgefind.engine.search.hit import Hit
from ridgefind.engine.takeoff.count import Count, Place, by_sheet, short_names
from ridgefind.engine.takeoff.spots import centre

if TYPE_CHECKING:
    from ridgefind.engine.store.snapshot import StoredSheet

_POINTS_PER_INCH = 72
_AREA_COLOUR = "#475569"
_CHANGE_COLOURS = {"added": "#16a34a", "removed": "#dc2626", "moved": "#2563eb"}

BySymbol = Mapping[str, Mapping[Place, list[Hit]]]


def files(index: Archive, count: Count, name: str) -> Iterator[tuple[str, bytes]]:
    """A PDF for each drawing with a hit or a change, in a folder laid out like the archive."""
    hits = {symbol: by_sheet(each.hits) for symbol, each in count.results.items()}
    review = {symbol: by_sheet(each.review) for symbol, each in count.results.items()}
    paths = {hit.path for hit in count.hits} | {change.path for change in count.changes}
    paths |= {path for each in review.values() for path, _ in each}
    sheets, notes, taken = defaultdict(list), left_out(index, count), set()
    for sheet in index.sheets():
        if sheet.block is None:
            sheets[sheet.path].append(sheet)
    for path, copy_name in short_names(sorted(paths)).items():
        saved = io.BytesIO()
        with _original(index, path) or _redrawn(index, sheets[path]) as document:
            layers: Layers = {}
            for sheet in sheets[path]:
                markup = Markup(document, layers, sheet.page, sheet.size)
                if rows := _mark_up(markup, count, hits, review, (path, sheet.page)):
                    plan = index.picture(path, sheet.page, None, pdf_key.PLAN_PIXELS)
                    pdf_key.draw(markup, count.name or "Symbol count", rows, notes, plan)
            document.save(saved)
        while not copy_name.lower().endswith(".pdf") or copy_name.lower() in taken:
            copy_name += ".pdf"
        taken.add(copy_name.lower())
        yield f"{name}/{copy_name}", saved.getvalue()
    if notes:
        yield f"{name}/left-out.txt", to_utf8("\n".join([f"{LEFT_OUT}:", *notes, ""]))


def _mark_up(
    markup: Markup, count: Count, hits: BySymbol, review: BySymbol, place: Place
) -> list[pdf_key.Row]:
    """Annotate one sheet, and give the rows of its key."""
    rows, doubtful = [], 0
    for symbol, result in count.results.items():
        for hit in (found := hits[symbol][place]):
            comment = ", ".join(filter(None, [symbol, hit.text, f"score {hit.score:.2f}"]))
            markup.square(hit.box, result.colour, symbol, comment)
        for hit in review[symbol][place]:
            comment = f"{symbol}? Not counted, score {hit.score:.2f}"
            markup.ring(hit.box, REVIEW_COLOUR, "To review", comment)
            doubtful += 1
        if found:
            picture = result.ranking.example.picture()
            rows.append(pdf_key.Row(symbol, len(found), result.colour, picture))
    if doubtful:
        rows.append(pdf_key.Row("To review, not counted", doubtful, REVIEW_COLOUR))
    for area in count.areas:
        if area.sheet.place == place:
            title = f"{area.name} (left out)" if area.left_out else area.name
            markup.polygon(area.polygon, _AREA_COLOUR, "Areas", title, dashed=area.left_out)
    for kind, colour in _CHANGE_COLOURS.items():
        changes = [c for c in count.changes if c.kind == kind and (c.path, c.page) == place]
        for change in changes:
            markup.diamond(change.box, colour, "Changes", f"{change.symbol}: {kind}")
            if change.origin:
                track = [centre(change.origin), centre(change.box)]
                markup.line(track, colour, "Changes", f"{change.symbol}: moved from here")
        if changes:
            rows.append(pdf_key.Row(f"{kind.capitalize()} (diamonds)", len(changes), colour))
    return rows


def _original(index: Archive, path: str) -> pikepdf.Pdf | None:
    """The drawing itself, if it is a PDF and still what was indexed."""
    if not path.lower().endswith(".pdf"):
        return None
    cause = "is offline or has changed"
    if index.snapshot().unchanged(path):
        with suppress(pikepdf.PdfError):
            return pikepdf.open(io.BytesIO(Path(path).read_bytes()))
        cause = "is too damaged to be copied"
    logging.getLogger("ridgefind").warning("%s %s, so its copy shows what was indexed", path, cause)
    return None


def _redrawn(index: Archive, sheets: "list[StoredSheet]") -> pikepdf.Pdf:
    """A PDF of the stored ink. A page that was not indexed stays blank, and keeps its number."""
    document = pikepdf.new()
    for sheet in sheets:
        width, height = (side * _POINTS_PER_INCH / sheet.dpi for side in sheet.pixels)
        while len(document.pages) < sheet.page:
            document.add_blank_page().mediabox = pikepdf.Array([0, 0, width, height])
        page = document.pages[-1]
        ink = page.add_resource(
            image_object(document, whole_page(index, sheet)), pikepdf.Name.XObject
        )
        page.contents_add(f"q {width:f} 0 0 {height:f} 0 0 cm {ink} Do Q".encode())
    return document
