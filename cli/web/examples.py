"""Examples that the page has in hand: boxed, uploaded, or read from a legend. Each has a key."""

import base64
import hashlib
import threading
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.routing import Route

from ridgefind import Example, ExampleError, OptionError
from ridgefind.cli.web.fields import Fields, get, objects, png, route
from ridgefind.cli.web.sheets import Sheets
from ridgefind.session import checked_example
from ridgefind.takeoff import NamedSymbol
from ridgefind.text import read_legend

_MAX_DPI = 10_000  # of an uploaded example: beyond any scanner
_MOST_PIXELS = 1 << 28  # of the examples in hand; the one unused for longest makes room


class Examples:
    """The endpoints that make examples and show them."""

    def __init__(self, sheets: Sheets) -> None:
        self.sheets = sheets
        self._held: dict[str, Example] = {}
        self._lock = threading.Lock()

    def routes(self) -> list[Route]:
        """The routes under /api."""
        return [
            route("POST", "/examples", lambda fields: self.hold(self.read(fields))),
            route("GET", "/examples/{example}", lambda fields: png(self.held(fields).picture())),
            route("POST", "/legend", self._legend),
        ]

    def read(self, fields: Fields) -> Example:
        """The example in a request: an uploaded `image`, or a `sheet` and a `box`.

        An image that is an edit of a held `example` keeps that one's colours.
        """
        what = get(fields, "file", str, "this picture" if "image" in fields else "this box")
        try:
            if "image" not in fields:
                return checked_example(self.sheets.index.example(*self.sheets.spot(fields)))
            example = Example.load(_decoded(get(fields, "image", str)), enlarge="dpi" not in fields)
            dpi = get(fields, "dpi", float, example.dpi)
            if not 1 <= dpi <= _MAX_DPI:
                raise OptionError(f"dpi lies between 1 and {_MAX_DPI}")
            original = self.held(fields) if "example" in fields else example
            if original.pens is not None and original.pens.shape == example.ink.shape:
                example = replace(example, pens=original.pens * example.ink)
            return checked_example(replace(example, dpi=dpi))
        except ExampleError as error:
            raise ExampleError(f"cannot search with {what}: {error}") from error

    def hold(self, example: Example) -> Fields:
        """Keep an example in hand, and give its key and the address of its picture."""
        content = hashlib.blake2b(repr((example.dpi, example.ink.shape)).encode(), digest_size=12)
        for image in (example.ink, example.shade, example.pens):
            content.update(b"-" if image is None else image.tobytes())
        key = content.hexdigest()
        with self._lock:
            self._held[key] = self._held.pop(key, example)
            while (
                sum(each.ink.size for each in self._held.values()) > _MOST_PIXELS + example.ink.size
            ):
                del self._held[next(iter(self._held))]
        return {"example": key, "picture": f"/api/examples/{key}", "dpi": example.dpi}

    def held(self, fields: Fields) -> Example:
        """The `example` that a request names."""
        example = self._held.get(get(fields, "example", str))
        if example is None:
            raise HTTPException(404, "the server no longer has that picture; choose it again")
        return example

    def offer(self, example: Example) -> Fields:
        """Hold an example that the user has not chosen, with the reason if it cannot be used."""
        try:
            return self.hold(checked_example(example))
        except ExampleError as error:
            return self.hold(example) | {"refusal": str(error)}

    def symbol(self, fields: Fields) -> NamedSymbol:
        """A new symbol, from its `name`, its `example` and any further ones in `like`."""
        like = tuple(map(self.held, get(fields, "like", objects, list[Fields]())))
        return NamedSymbol(get(fields, "name", str), self.held(fields), like)

    def _legend(self, fields: Fields) -> list[Fields]:
        return [
            {"name": row.name, "named": row.named, "box": row.box} | self.offer(row.example)
            for row in read_legend(self.sheets.index, *self.sheets.spot(fields))
        ]


def _decoded(image: str) -> bytes:
    try:
        return base64.b64decode(image.rpartition(",")[2])
    except ValueError as error:
        raise OptionError("image is neither base64 nor a data URL") from error
