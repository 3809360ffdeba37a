"""Between HTTP and the endpoints, which are functions from a request's fields to an answer."""

import asyncio
import base64
import io
import json
import math
import threading
import zipfile
from collections.abc import Callable
from typing import Any, TypeVar, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ridgefind import Index, OptionError
from ridgefind.cli.examples import parse_box
from ridgefind.cli.terminal import shown
from ridgefind.exports import SUFFIXES, Kind, export_files, file_name, plain_name, to_png
from ridgefind.takeoff import Count, Split

T = TypeVar("T")
Fields = dict[str, Any]  # a request's path parameters, query string and JSON body together
Box = tuple[float, float, float, float]

_NO_STORE = {"cache-control": "no-store"}
_MEDIA = {
    "csv": "text/csv",
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}


def route(method: str, path: str, endpoint: Callable[[Fields], object]) -> Route:
    """An endpoint that runs in a thread. It returns a response, or what to send as JSON.

    Its field `abandoned` is an event that is set if the client stops waiting.
    """

    async def handle(request: Request) -> Response:
        try:
            fields = dict(**json.loads(await request.body() or b"{}"))
        except (ValueError, TypeError, RecursionError) as error:
            raise OptionError("the body is not a JSON object") from error
        fields |= dict(request.query_params) | request.path_params
        fields["abandoned"] = abandoned = threading.Event()
        leaving = asyncio.ensure_future(request.receive())  # the body is read, so only that is left
        leaving.add_done_callback(lambda _: abandoned.set())
        try:
            result = await run_in_threadpool(endpoint, fields)
        finally:
            leaving.cancel()
        return result if isinstance(result, Response) else answer(result)

    return Route(path, handle, methods=[method])


def answer(content: object, status: int = 200) -> Response:
    """A JSON response. Escaped to ASCII, it can hold file names that are not UTF-8."""
    return Response(json.dumps(content), status, _NO_STORE, "application/json")


def png(picture: NDArray[np.uint8]) -> Response:
    """A picture."""
    return Response(to_png(picture), 200, _NO_STORE, "image/png")


def data_url(picture: NDArray[np.uint8]) -> str:
    """A picture to go inside an answer."""
    return f"data:image/png;base64,{base64.b64encode(to_png(picture)).decode()}"


def download(index: Index, count: Count, title: str, fields: Fields) -> Response:
    """An export of the `kind` that was asked for. One of several files comes as a zip."""
    if fields["kind"] not in SUFFIXES:
        raise HTTPException(404, f"an export is one of {', '.join(SUFFIXES)}")
    kind, by = cast(Kind, fields["kind"]), cast(Split, get(fields, "by", str, "")) or None
    name = file_name(title, kind)
    files = dict(export_files(index, count, kind, name, by))
    if list(files) == [name]:
        content = files[name]
    else:
        name, packed = f"{plain_name(title)}-{kind}.zip", io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for path, data in files.items():
                archive.writestr(shown(path).replace("\\", "_"), data)
        content = packed.getvalue()
    headers = _NO_STORE | {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, 200, headers, _MEDIA[name.rpartition(".")[2]])


def get(fields: Fields, name: str, kind: Callable[[Any], T], default: T | None = None) -> T:
    """One field, converted by `kind`. Without a default, it must be there."""
    if fields.get(name) is None:
        if default is None:
            raise OptionError(f"{name} is missing")
        return default
    try:
        return kind(fields[name])
    except OptionError:
        raise
    except (ValueError, TypeError, OverflowError) as error:
        raise OptionError(f"{name} has the wrong type") from error


def verdict(fields: Fields, name: str) -> bool | None:
    """A field that is true, false or null."""
    value = fields.get(name, "")
    if not isinstance(value, bool | None):
        raise OptionError(f"{name} is true, false or null")
    return value


def box(value: Any) -> Box:
    """Four numbers, in a list or with commas between."""
    return parse_box(value if isinstance(value, str) else ",".join(map(str, value)))


def point(value: Any) -> tuple[float, float]:
    """Two finite numbers."""
    x, y = map(float, value)
    if not math.isfinite(x + y):
        raise ValueError(value)
    return x, y


def objects(value: Any) -> list[Fields]:
    """A list of JSON objects."""
    return [dict(**each) for each in value]
