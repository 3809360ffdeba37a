"""The index's sheets, their pictures and their text. A request names a sheet by key, not path."""

import hashlib
import os
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from ridgefind import Hit, Index, OptionError
from ridgefind.cli.terminal import shown
from ridgefind.cli.web.fields import Box, Fields, box, get, png, route
from ridgefind.exports import left_out, short_names, tally, thumbnail
from ridgefind.takeoff import Result
from ridgefind.text import find_text, tally_tags, unsearched_note

_MAX_PICTURE = 2048  # pixels
_MOST_LABELS = 500  # that a text search lists; it counts them all


@lru_cache(maxsize=1 << 16)
def sheet_key(path: str, page: int) -> str:
    """What the API calls a sheet."""
    return f"{hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()}-{page}"


def by_key(hits: Iterable[Hit]) -> dict[str, int]:
    """The number of hits on each sheet."""
    return {sheet_key(*sheet): number for sheet, number in tally(hits).items()}


def thumbnail_url(hit: Hit) -> str:
    """The address of a hit's picture."""
    sheet, sides = sheet_key(hit.path, hit.page), ",".join(map(str, hit.box))
    return f"/api/sheets/{sheet}/thumbnail?box={sides}"


def hit_fields(result: Result, hit: Hit) -> Fields:
    """A hit, with its sheet's key in place of the path."""
    record = result.record(hit)
    sheet = sheet_key(record.pop("path"), hit.page)
    return record | {
        "sheet": sheet,
        "thumbnail": thumbnail_url(hit),
        "measures": dict(hit.measures),
    }


class _Listing(NamedTuple):
    snapshot: object
    places: dict[str, tuple[str, int]]
    sheets: list[Fields]
    edition: str


class Sheets:
    """The endpoints that only read the index."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._listed: _Listing | None = None

    def routes(self) -> list[Route]:
        """The routes under /api."""
        return [
            route("GET", "/sheets", lambda fields: self._listing().sheets),
            route("GET", "/sheets/{sheet}/picture", self._picture),
            route("GET", "/sheets/{sheet}/thumbnail", self._thumbnail),
            route("GET", "/archive", self._archive),
            route("GET", "/labels", self._labels),
        ]

    def place(self, fields: Fields) -> tuple[str, int]:
        """The path and page of the `sheet` that a request names."""
        place = self._listing().places.get(get(fields, "sheet", str))
        if place is None:
            raise HTTPException(404, "that sheet is not in the index any more; choose another")
        return place

    def spot(self, fields: Fields) -> tuple[str, int, Box]:
        """The same with the request's `box`."""
        return *self.place(fields), get(fields, "box", box)

    def _listing(self) -> _Listing:
        snapshot, listed = self.index.snapshot(), self._listed
        if listed is None or listed.snapshot is not snapshot:
            stored = [sheet for sheet in snapshot.sheets() if sheet.block is None]
            names = short_names({sheet.path for sheet in stored})
            places = {sheet_key(each.path, each.page): (each.path, each.page) for each in stored}
            sheets: list[Fields] = [
                {
                    "key": sheet_key(sheet.path, sheet.page),
                    "name": shown(names[sheet.path]),
                    "page": sheet.page,
                    "size": sheet.size,
                    "pixels": sheet.pixels,
                    "edition": sheet.digest[:8],
                }
                for sheet in stored
            ]
            edition = hashlib.blake2b(repr(sheets).encode(), digest_size=8).hexdigest()
            self._listed = listed = _Listing(snapshot, places, sheets, edition)
        return listed

    def _archive(self, fields: Fields) -> Fields:
        return {
            "edition": self._listing().edition,
            "left_out": list(map(shown, left_out(self.index))),
        }

    def _picture(self, fields: Fields) -> Response:
        longest = get(fields, "longest", int, 256)
        if not 1 <= longest <= _MAX_PICTURE:
            raise OptionError(f"longest lies between 1 and {_MAX_PICTURE}")
        part = get(fields, "box", box) if "box" in fields else None
        return png(self.index.picture(*self.place(fields), part, longest, colour=True))

    def _thumbnail(self, fields: Fields) -> Response:
        return png(thumbnail(self.index, self.spot(fields)))

    def _labels(self, fields: Fields) -> Fields:
        found = find_text(self.index, get(fields, "text", str))
        tags = tally_tags(found, get(fields, "fold", str, "") or None)
        return {
            "count": len(found),
            "labels": [
                {"sheet": sheet_key(each.path, each.page), "box": each.box, "text": each.text}
                for each in found[:_MOST_LABELS]
            ],
            "totals": list(tags.items())[:_MOST_LABELS],
            "note": unsearched_note(self.index),
        }
