"""The JSON API. It names sheets by key and never takes a path, so only the index can be read."""

import base64
import hashlib
import io
import json
import os
import secrets
import threading
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar, cast
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ridgefind import Example, Hit, Index, OptionError
from ridgefind.cli.examples import parse_box
from ridgefind.cli.graphics import Grey
from ridgefind.cli.terminal import shown
from ridgefind.exports import (
    SUFFIXES,
    Kind,
    band,
    export_files,
    file_name,
    plain_name,
    short_names,
    tally,
    thumbnail,
    to_png,
)
from ridgefind.session import THRESHOLDS, Query, Session

T = TypeVar("T")
Fields = dict[str, Any]  # a request's path parameters, query string and JSON body together

_MAX_UPLOAD = 32 << 20  # bytes: a 24 MB photograph, once it is base64
_MAX_DPI = 10_000  # of an uploaded example: beyond any scanner
_MAX_PICTURE = 2048  # pixels
_MAX_SESSIONS = 32  # open pages; the one unused for longest makes room
_MEDIA = {".csv": "text/csv", ".html": "text/html", ".zip": "application/zip"}


def answer(content: object, status: int = 200) -> Response:
    """A JSON response. Escaped to ASCII, it can hold file names that are not UTF-8."""
    return Response(json.dumps(content), status, {"cache-control": "no-store"}, "application/json")


def _png(picture: Grey) -> Response:
    return Response(to_png(picture), 200, {"cache-control": "no-store"}, "image/png")


class Api:
    """The endpoints. Each runs in a thread, and a session does one thing at a time."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._places: dict[str, tuple[str, int]] = {}
        self._sessions: dict[str, tuple[Session, threading.Lock]] = {}
        self._lock = threading.Lock()

    def routes(self) -> list[Route]:
        """The routes under /api."""
        actions: dict[str, Callable[[Session, Fields], None]] = {
            "search": self._search,
            "mark": _mark,
            "threshold": lambda session, fields: session.set_threshold(
                _get(fields, "value", float)
            ),
            "undo": lambda session, fields: session.undo(),
            "save": lambda session, fields: session.save(_get(fields, "name", str)),
        }
        return [
            _route("GET", "/sheets", self._sheets),
            _route("GET", "/sheets/{sheet}/picture", self._picture),
            _route("GET", "/sheets/{sheet}/thumbnail", self._thumbnail),
            _route("GET", "/saved", lambda fields: Session(self.index).saved()),
            _route("POST", "/sessions", self._new_session),
            _route("GET", "/sessions/{session}", self._within(_state)),
            _route("GET", "/sessions/{session}/hits", self._within(_hits)),
            _route("GET", "/sessions/{session}/export/{kind}", self._within(_export)),
            *(
                _route("POST", f"/sessions/{{session}}/{name}", self._within(action))
                for name, action in actions.items()
            ),
        ]

    def _sheets(self, fields: Fields) -> list[Fields]:
        sheets = [sheet for sheet in self.index.sheets() if sheet.block is None]
        names = short_names(sheet.path for sheet in sheets)
        self._places = {_key(each.path, each.page): (each.path, each.page) for each in sheets}
        return [
            {
                "key": _key(sheet.path, sheet.page),
                "name": shown(names[sheet.path]),
                "page": sheet.page,
                "size": sheet.size,
                "pixels": sheet.pixels,
            }
            for sheet in sheets
        ]

    def _place(self, fields: Fields) -> tuple[str, int]:
        key = _get(fields, "sheet", str)
        if key not in self._places:
            self._sheets(fields)  # it may have been indexed since
        if key not in self._places:
            raise HTTPException(404, "there is no such sheet")
        return self._places[key]

    def _picture(self, fields: Fields) -> Response:
        longest = _get(fields, "longest", int, 256)
        if not 1 <= longest <= _MAX_PICTURE:
            raise OptionError(f"longest lies between 1 and {_MAX_PICTURE}")
        box = parse_box(fields["box"]) if "box" in fields else None
        return _png(self.index.picture(*self._place(fields), box, longest))

    def _thumbnail(self, fields: Fields) -> Response:
        box = parse_box(_get(fields, "box", str))
        return _png(thumbnail(self.index, (*self._place(fields), box)))

    def _new_session(self, fields: Fields) -> Fields:
        key = secrets.token_urlsafe(12)
        with self._lock:
            self._sessions[key] = Session(self.index), threading.Lock()
            if len(self._sessions) > _MAX_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
        return {"session": key}

    def _within(self, action: Callable[[Session, Fields], object]) -> Callable[[Fields], object]:
        """An endpoint on one session. An action that returns nothing answers with the state."""

        def endpoint(fields: Fields) -> object:
            key = fields["session"]
            with self._lock:
                if key not in self._sessions:
                    raise HTTPException(404, "this session has ended; reload the page")
                session, lock = self._sessions[key] = self._sessions.pop(key)
            with lock:
                result = action(session, fields)
                return _state(session, fields) if result is None else result

        return endpoint

    def _search(self, session: Session, fields: Fields) -> None:
        name = _get(fields, "name", str, "symbol")
        if "saved" in fields:
            session.open(_get(fields, "saved", str))
        elif "hit" in fields:
            session.search_from(session.hit(_get(fields, "hit", int)))
        elif "image" in fields:
            example = Example.load(_decoded(_get(fields, "image", str)))
            dpi = _get(fields, "dpi", float, example.dpi)
            if not 1 <= dpi <= _MAX_DPI:
                raise OptionError(f"dpi lies between 1 and {_MAX_DPI}")
            session.search(Query(name, replace(example, dpi=dpi)))
        else:
            box = parse_box(",".join(map(str, _get(fields, "box", list))))
            session.search(Query(name, self.index.example(*self._place(fields), box)))


def _route(method: str, path: str, endpoint: Callable[[Fields], object]) -> Route:
    async def handle(request: Request) -> Response:
        fields = await _body(request) if method == "POST" else dict(request.query_params)
        result = await run_in_threadpool(endpoint, fields | request.path_params)
        return result if isinstance(result, Response) else answer(result)

    return Route(path, handle, methods=[method])


async def _body(request: Request) -> Fields:
    body, promised = bytearray(), int(request.headers.get("content-length", 0))
    too_large = HTTPException(413, f"an upload is at most {_MAX_UPLOAD >> 20} MB; crop the picture")
    if promised > _MAX_UPLOAD:
        raise too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_UPLOAD:
            raise too_large
    try:
        return dict(**json.loads(body or b"{}"))
    except (ValueError, TypeError, RecursionError) as error:
        raise OptionError("the body is not a JSON object") from error


def _get(fields: Fields, name: str, kind: Callable[[Any], T], default: T | None = None) -> T:
    value = fields.get(name, default)
    if value is None:
        raise OptionError(f"{name} is missing")
    try:
        return kind(value)
    except (ValueError, TypeError, OverflowError) as error:
        raise OptionError(f"{name} has the wrong type") from error


def _decoded(image: str) -> bytes:
    try:
        return base64.b64decode(image.rpartition(",")[2])
    except ValueError as error:
        raise OptionError("image is neither base64 nor a data URL") from error


@lru_cache(maxsize=1 << 16)
def _key(path: str, page: int) -> str:
    return f"{hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()}-{page}"


def _mark(session: Session, fields: Fields) -> None:
    right = fields.get("right", "")
    if not isinstance(right, bool | None):
        raise OptionError("right is true, false or null")
    session.mark(session.hit(_get(fields, "hit", int)), right)


def _state(session: Session, fields: Fields) -> Fields:
    if not session.started:
        return {"name": None}
    ranking, example = session.ranking, session.query.example
    return {
        "name": session.query.name,
        "example": f"data:image/png;base64,{base64.b64encode(to_png(example.picture())).decode()}",
        "dpi": example.dpi,
        "threshold": ranking.threshold,
        "thresholds": THRESHOLDS,
        "weights": dict(ranking.weights),
        "bands": {name: len(hits) for name, hits in session.bands.items()},
        "sheets": {_key(*sheet): count for sheet, count in tally(session.bands["hit"]).items()},
        "can_undo": session.can_undo,
    }


def _hits(session: Session, fields: Fields) -> list[Fields]:
    hits = session.bands.get(fields["band"], []) if "band" in fields else session.ranking.candidates
    if "sheet" in fields:
        hits = [hit for hit in hits if _key(hit.path, hit.page) == fields["sheet"]]
    if fields.get("order") == "weakest":
        hits = hits[::-1]
    return [_hit(session, hit) for hit in hits[: max(0, _get(fields, "limit", int, len(hits)))]]


def _hit(session: Session, hit: Hit) -> Fields:
    sheet, box = _key(hit.path, hit.page), ",".join(map(str, hit.box))
    return {
        "hit": session.number(hit),
        "sheet": sheet,
        "box": hit.box,
        "angle": hit.angle,
        "scale": hit.scale,
        "mirrored": hit.mirrored,
        "score": hit.score,
        "text": hit.text,
        "measures": dict(hit.measures),
        "band": band(session.ranking, hit),
        "right": session.verdict(hit),
        "thumbnail": f"/api/sheets/{sheet}/thumbnail?box={box}",
    }


def _export(session: Session, fields: Fields) -> Response:
    if fields["kind"] not in SUFFIXES:
        raise HTTPException(404, f"an export is one of {', '.join(SUFFIXES)}")
    kind, symbol = cast(Kind, fields["kind"]), _get(fields, "name", str, session.query.name)
    name = file_name(symbol, kind)
    files = export_files(session.index, {symbol: session.ranking}, kind, name)
    if kind in ("csv", "html"):
        content = next(files)[1]
    else:
        name, packed = f"{plain_name(symbol)}-{kind}.zip", io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for path, data in files:
                archive.writestr(shown(path).replace("\\", "_"), data)
        content = packed.getvalue()
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, 200, headers, _MEDIA[name[name.rindex(".") :]])
