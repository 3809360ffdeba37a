"""The page's endpoints. A request names its take-off, and a change the version that it has seen.

The server holds nothing that is not on the disk, but for rankings and undo steps. So a restart
loses no work, and a tab that is behind another is refused before it can do harm.
"""

import threading
from collections.abc import Callable
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from ridgefind import OptionError
from ridgefind.cli.web import state
from ridgefind.cli.web.actions import Actions, symbol_of
from ridgefind.cli.web.examples import Examples
from ridgefind.cli.web.fields import Fields, download, get, route
from ridgefind.cli.web.sheets import by_key, thumbnail_url
from ridgefind.discovery import discover
from ridgefind.takeoff import Takeoff, free_name
from ridgefind.text import Fold

Endpoint = Callable[[Takeoff, Fields], object]

_MOST_OPEN = 8  # take-offs whose rankings stay in memory
_MOST_GROUPS, _SAMPLES = 120, 4  # of the gallery, and pictures of each


class Takeoffs:
    """The saved take-offs of one index."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.index = examples, examples.sheets.index
        self._open: dict[str, Takeoff] = {}
        self._lock = threading.Lock()

    def routes(self) -> list[Route]:
        """The routes under /api."""
        sheets = self.examples.sheets
        readers: dict[str, Endpoint] = {
            "state": lambda takeoff, fields: state.whole(takeoff, self.examples),
            "hits": state.hits,
            "sheet": lambda takeoff, fields: state.on_sheet(takeoff, fields, sheets),
            "symbol": state.symbol_picture,
            "totals": state.totals,
            "counted": state.counted_sheets,
            "prepare": self._prepare,
            "discover": self._discover,
        }
        changes: dict[str, Endpoint] = {**Actions(self.examples).by_name(), "rename": self._rename}
        return [
            route("GET", "/saved", lambda fields: Takeoff.names(self.index)),
            route("POST", "/takeoffs", self._new),
            route("POST", "/takeoff/delete", self._delete),
            route("POST", "/takeoff/export/{kind}", self._changing(self._export)),
            *(
                route("POST", f"/takeoff/{name}", self._reading(each))
                for name, each in readers.items()
            ),
            *(
                route("POST", f"/takeoff/{name}", self._changing(each))
                for name, each in changes.items()
            ),
        ]

    def _takeoff(self, fields: Fields) -> Takeoff:
        name = get(fields, "takeoff", str)
        with self._lock:
            takeoff = self._open.pop(name, None)
            if takeoff is None or not takeoff.is_saved_as(name):
                try:
                    takeoff = Takeoff.open(self.index, name)
                except OptionError as error:
                    raise HTTPException(
                        410, f"the take-off {name} was renamed or deleted"
                    ) from error
            self._open[name] = takeoff
            if len(self._open) > _MOST_OPEN:
                del self._open[next(iter(self._open))]
        return takeoff

    def _reading(self, endpoint: Endpoint) -> Callable[[Fields], object]:
        return lambda fields: endpoint(self._takeoff(fields), fields)

    def _changing(self, action: Endpoint) -> Callable[[Fields], object]:
        """An endpoint on the version that the request names. It answers with the new state."""

        def endpoint(fields: Fields) -> object:
            takeoff = self._takeoff(fields)
            with takeoff.lock:
                if takeoff.version != get(fields, "version", str):
                    raise HTTPException(409, "this take-off has changed since the page showed it")
                result = action(takeoff, fields)
                return (
                    result if isinstance(result, Response) else state.whole(takeoff, self.examples)
                )

        return endpoint

    def _new(self, fields: Fields) -> Fields:
        takeoff = Takeoff(self.index)
        with self._lock:
            takeoff.save(get(fields, "name", str, free_name("Take-off", Takeoff.names(self.index))))
        return state.whole(takeoff, self.examples)

    def _rename(self, takeoff: Takeoff, fields: Fields) -> None:
        takeoff.rename(get(fields, "name", str))
        with self._lock:
            self._open.pop(fields["takeoff"], None)
            self._open[str(takeoff.name)] = takeoff

    def _delete(self, fields: Fields) -> Fields:
        Takeoff.delete(self.index, get(fields, "takeoff", str))
        return {}

    def _prepare(self, takeoff: Takeoff, fields: Fields) -> Fields:
        """Do the search that a change will need. The page can abandon this, and nothing changes."""
        example = self.examples.held(fields)
        symbol = self.examples.symbol({"name": "symbol"} | fields)
        if "symbol" in fields:
            old = symbol_of(takeoff, fields)
            also = get(fields, "also", bool, False)
            symbol = (
                replace(old, like=(*old.like, example)) if also else replace(old, example=example)
            )
        takeoff.prepare(symbol)
        return {}

    def _discover(self, takeoff: Takeoff, fields: Fields) -> list[Fields]:
        """The symbols that repeat on the sheets, and that the take-off does not count yet."""

        def progress(done: int, total: int) -> None:
            if fields["abandoned"].is_set():
                raise OptionError("cancelled")

        results = takeoff.count().results.values()
        known = [hit for each in results for hit in (*each.hits, *each.ranking.hits)]
        groups = discover(self.index, takeoff.plan.filters, counted=known, progress=progress)
        return [
            {"name": each.name, "count": each.count, "sheets": len(by_key(each.hits))}
            | {
                "tags": list(each.tags)[:3],
                "samples": list(map(thumbnail_url, each.hits[:_SAMPLES])),
            }
            | self.examples.offer(each.example)
            for each in groups[:_MOST_GROUPS]
        ]

    def _export(self, takeoff: Takeoff, fields: Fields) -> Response:
        count = takeoff.count()
        if get(fields, "total", int, len(count.hits)) != len(count.hits):
            raise HTTPException(409, "the index has changed since the page showed this count")
        if fold := get(fields, "fold", str, ""):
            count = replace(count, fold=Fold(fold))
        return download(self.index, count, str(takeoff.name), fields)
