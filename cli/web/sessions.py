"""Endpoints for a script that searches for one symbol. Nothing is written unless it is saved."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from ridgefind.cli.web.examples import Examples
from ridgefind.cli.web.fields import Fields, data_url, download, get, route, verdict
from ridgefind.cli.web.sheets import by_key, hit_fields, sheet_key
from ridgefind.session import THRESHOLDS, Query, Session

_MAX_SESSIONS = 32  # the one unused for longest makes room


class Sessions:
    """Each session does one thing at a time."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.index = examples, examples.sheets.index
        self._sessions: dict[str, tuple[Session, threading.Lock]] = {}
        self._lock = threading.Lock()

    def routes(self) -> list[Route]:
        """The routes under /api."""
        actions: dict[str, Callable[[Session, Fields], None]] = {
            "search": self._search,
            "mark": lambda s, f: s.mark(s.hit(get(f, "hit", int)), verdict(f, "right")),
            "threshold": lambda s, f: s.set_threshold(get(f, "value", float)),
            "undo": lambda s, f: s.undo(),
            "save": lambda s, f: s.save(get(f, "name", str)),
        }
        return [
            route("POST", "/sessions", self._new),
            route("GET", "/sessions/{session}", self._within(_state)),
            route("GET", "/sessions/{session}/hits", self._within(_hits)),
            route("GET", "/sessions/{session}/export/{kind}", self._within(self._export)),
            *(
                route("POST", f"/sessions/{{session}}/{name}", self._within(action))
                for name, action in actions.items()
            ),
        ]

    def _new(self, fields: Fields) -> Fields:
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
                    raise HTTPException(404, "this session has ended; start another")
                session, lock = self._sessions[key] = self._sessions.pop(key)
            with lock:
                result = action(session, fields)
                return _state(session, fields) if result is None else result

        return endpoint

    def _search(self, session: Session, fields: Fields) -> None:
        if "saved" in fields:
            session.open(get(fields, "saved", str))
        elif "hit" in fields:
            session.search_from(session.hit(get(fields, "hit", int)))
        else:
            session.search(Query(get(fields, "name", str, "symbol"), self.examples.read(fields)))

    def _export(self, session: Session, fields: Fields) -> Response:
        name = get(fields, "name", str, session.query.name)
        count = replace(session.takeoff.count(), results={name: replace(session.result, name=name)})
        return download(self.index, count, name, fields)


def _state(session: Session, fields: Fields) -> Fields:
    if not session.started:
        return {"name": None}
    result, example = session.result, session.query.example
    return {
        "name": session.takeoff.name or result.name,
        "example": data_url(example.picture()),
        "dpi": example.dpi,
        "threshold": result.ranking.threshold,
        "thresholds": THRESHOLDS,
        "weights": dict(result.ranking.weights),
        "bands": {name: len(hits) for name, hits in result.bands.items()},
        "sheets": by_key(result.hits),
        "can_undo": session.can_undo,
    }


def _hits(session: Session, fields: Fields) -> list[Fields]:
    result = session.result
    hits = [
        hit
        for hit in result.candidates[:: -1 if fields.get("order") == "weakest" else 1]
        if fields.get("band") in (None, result.status(hit))
        and fields.get("sheet") in (None, sheet_key(hit.path, hit.page))
    ]
    return [
        hit_fields(result, hit) | {"hit": session.number(hit), "band": result.status(hit)}
        for hit in hits[: max(0, get(fields, "limit", int, len(hits)))]
    ]
