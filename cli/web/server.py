"""Listen, and let in only the page's own requests."""

import ipaddress
import socket
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from ridgefind import Index, OptionError, RidgefindError
from ridgefind.cli.terminal import note
from ridgefind.cli.web.examples import Examples
from ridgefind.cli.web.fields import answer
from ridgefind.cli.web.sessions import Sessions
from ridgefind.cli.web.sheets import Sheets
from ridgefind.cli.web.takeoffs import Takeoffs

_MAX_BODY = 32 << 20  # bytes: a 24 MB photograph, once it is base64
_HEADERS = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
]


class _Guard:
    """Refuses requests that another site could make a browser send.

    A foreign name in Host means that its owner has pointed it at this machine.
    """

    def __init__(self, app: ASGIApp, host: str, public: bool) -> None:
        self.app, self.public = app, public
        self.names = {"localhost", host.lower()}
        if public:
            self.names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if self._is_ours(host) and own_origin and not (embedded and scope["path"] != "/"):
            await self.app(scope, receive, send)
        else:
            await answer({"error": "a foreign Host or Origin"}, 403)(scope, receive, send)

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or ipaddress.ip_address(name).is_loopback or self.public
        except ValueError:  # neither a name of ours nor an address
            return False


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return answer({"error": error.detail}, error.status_code)
    return answer({"error": str(error)}, 400)


def serve(index: Index, host: str, port: int, open_browser: bool) -> None:
    """Serve until interrupted. The address is the one line on standard output."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OptionError(f"{error.strerror}; try another --port or --host") from error
    # Without this, each small answer waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    public = not ipaddress.ip_address(address).is_loopback
    page = StaticFiles(directory=Path(__file__).resolve().with_name("page"), html=True)
    sheets = Sheets(index)
    examples = Examples(sheets)
    parts = sheets, examples, Takeoffs(examples), Sessions(examples)
    api = Mount("/api", routes=[route for part in parts for route in part.routes()])
    app = Starlette(
        routes=[api, Mount("/", page)],
        max_body_size=_MAX_BODY,
        exception_handlers=dict.fromkeys((RidgefindError, OSError, HTTPException), _refusal),
    )
    config = uvicorn.Config(
        _Guard(app, host, public),
        headers=_HEADERS,
        lifespan="off",
        ws="none",
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
    print(url, flush=True)
    note("Open that address in a browser. Ctrl-C stops the server.")
    if public:
        note("There is no password: anyone who can reach this machine can see every drawing.")
    if open_browser:
        webbrowser.open(url)
    uvicorn.Server(config).run([listener])
