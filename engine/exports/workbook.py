"""A count as an Excel workbook: totals with pictures first, and every hit on the second sheet."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps
from xlsxwriter import Workbook

from ridgefind.engine.errors import OptionError
from ridgefind.engine.exports import tables
from ridgefind.engine.exports.views import LEFT_OUT, Archive, left_out, valid
from ridgefind.engine.takeoff.count import Count, Split

# The zip file's comment. A program that saves the workbook drops it, so edits are never replaced.
_SIGNATURE = b"written by ridgefind"
_PICTURE = 56  # pixels on the screen; it is stored at twice that
_MOST_ROWS = 1_048_576  # Excel's limit
_MOST_COLUMNS = 1000  # with more drawings or areas, only the sheets of subtotals list them
_WIDEST = 60  # characters of a column


def is_ours(path: Path) -> bool:
    """Whether a file is such a workbook, and nobody has saved it since."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as packed:
        return packed.comment == _SIGNATURE


def files(
    index: Archive, count: Count, name: str, by: Split | None = None
) -> Iterator[tuple[str, bytes]]:
    """The first sheet has a column for each drawing and each area, or for each part of `by`."""
    usual: list[Split] = ["drawing", "area"] if count.has_areas else ["drawing"]
    splits = [
        split
        for split in ([by] if by else usual)
        if len(next(iter(count.totals(split).values()), ())) <= _MOST_COLUMNS
    ]
    notes, content = left_out(index, count), io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": valid(count.name or "Symbol count"), "author": "ridgefind"})
        first = _sheet(book, "Totals", tables.totals(count, splits), start=1)
        _add_pictures(book, first, count)
        remarks = [f"{LEFT_OUT}: see the sheet Left out."] if notes else []
        if any(each.ranking.top is not None for each in count.results.values()):
            remarks.append("These are the best matches, however weak. This is not a count.")
        for row, remark in enumerate(remarks, len(count.results) + 2):
            first.write_string(row, 0, remark, book.add_format({"font_color": "#b45309"}))
        _sheet(book, "Hits", tables.hits(count))
        _sheet(book, "To review", tables.hits(count, review=True))
        _sheet(book, "By sheet", tables.subtotals(count, "sheet"))
        if count.has_areas:
            _sheet(book, "By area", tables.subtotals(count, "area"))
        if any(hit.text for hit in count.hits):
            _sheet(book, "By tag", tables.subtotals(count, "tag"))
        if count.revisions:
            _sheet(book, "Changes", tables.changes(count))
        if notes:
            _sheet(book, "Left out", [[line] for line in (LEFT_OUT, *notes)])
    with zipfile.ZipFile(content, "a") as packed:
        packed.comment = _SIGNATURE
    yield name, content.getvalue()


def _sheet(book: Workbook, title: str, rows: Iterable[tables.Row], start: int = 0) -> Any:
    """Write a table from column `start`. Text is written as text, so none is run or rewritten."""
    sheet, plain = book.add_worksheet(title), book.add_format({"valign": "vcenter"})
    heading, widths = book.add_format({"bold": True, "bottom": 1}), dict[int, int]()
    for row, cells in enumerate(rows):
        if row == _MOST_ROWS:
            raise OptionError(f"a workbook holds under {_MOST_ROWS:,} hits; export CSV instead")
        for column, cell in enumerate(cells, start):
            if not isinstance(cell, str):
                sheet.write_number(row, column, cell, plain)
            elif cell:
                _write_text(sheet, row, column, valid(cell), plain if row else heading)
            widths[column] = max(widths.get(column, 0), len(str(cell)))
    for column, width in widths.items():
        sheet.set_column(column, column, min(width, _WIDEST) + 3)
    sheet.freeze_panes(1, 0)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>"):  # XlsxWriter would take this for markup, unless it is in two runs
        sheet.write_rich_string(row, column, "<", style, text[1:], style)
    else:
        sheet.write_string(row, column, text, style)


def _add_pictures(book: Workbook, sheet: Any, count: Count) -> None:
    sheet.write_string(0, 0, "picture", book.add_format({"bold": True, "bottom": 1}))
    sheet.set_column_pixels(0, 0, _PICTURE + 8)
    for row, result in enumerate(count.results.values(), 1):
        picture, file = (
            Image.fromarray(result.ranking.example.picture()).convert("RGB"),
            io.BytesIO(),
        )
        picture.thumbnail((4 * _PICTURE,) * 2)
        square = ImageOps.pad(
            ImageOps.expand(picture, 4, "white"), (2 * _PICTURE - 8,) * 2, color="white"
        )
        ImageOps.expand(square, 4, result.colour).save(file, "PNG")
        placing = {
            "x_scale": 0.5,
            "y_scale": 0.5,
            "x_offset": 4,
            "y_offset": 4,
            "object_position": 1,
        }
        sheet.set_row_pixels(row, _PICTURE + 8)
        described = {"image_data": file, "description": "The example"}
        sheet.insert_image(row, 0, f"symbol-{row}.png", placing | described)
