"""Ways to work ridgefind from outside: as a command, on a terminal, and over its web API."""

import http.client
import json
import os
import pty
import re
import subprocess
import sysconfig
import termios
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

RIDGEFIND = Path(sysconfig.get_path("scripts")) / "ridgefind"
_ANSWERED = (0, 1, 3)  # the statuses for success, no hit, and some files skipped
_SCORE = re.compile(rb"[01]\.\d\d")


def command(*arguments: object, cores: int | None = None) -> None:
    """Run a command to its end, perhaps on only so many cores."""

    def confine() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    words = [str(word) for word in (RIDGEFIND, *arguments)]
    first = confine if cores and hasattr(os, "sched_setaffinity") else None
    result = subprocess.run(words, capture_output=True, text=True, preexec_fn=first)
    if result.returncode not in _ANSWERED or "Traceback" in result.stderr:
        raise SystemExit(f"ridgefind {arguments[0]} failed: {result.stderr}")


def explore(*arguments: object) -> None:
    """Run `explore` on a pseudo-terminal until it shows its first scores."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    words = [str(word) for word in (RIDGEFIND, "explore", *arguments)]
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(words, env=os.environ | {"TERM": "xterm-256color"}, **ends) as process:
        os.close(theirs)
        shown = b""
        try:
            while not _SCORE.search(shown):
                if not (more := os.read(ours, 1 << 16)):
                    raise SystemExit(f"ridgefind explore failed: {shown[-300:]!r}")
                if b"\x1b[c" in more:  # it asks what the terminal can draw
                    os.write(ours, b"\x1b[?62;22c")
                shown += more
        finally:
            process.kill()
            os.close(ours)


class WebApi:
    """A client of one server."""

    def __init__(self, url: str) -> None:
        self.address = urlsplit(url).netloc

    def __call__(self, path: str, **body: object) -> Any:
        """GET or, given fields, POST."""
        return self.request("POST" if body else "GET", path, body)

    def request(self, method: str, path: str, body: object) -> Any:
        with closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request(
                method, f"/api{path}", json.dumps(body) if method == "POST" else None
            )
            response = connection.getresponse()
            content = response.read()
        if response.status != 200:
            raise SystemExit(f"{method} {path} failed: {content!r}")
        is_json = response.headers.get_content_type() == "application/json"
        return json.loads(content) if is_json else content


@contextmanager
def serving(index: Path) -> Iterator[WebApi]:
    """`serve` on a free port of loopback, once it has listed its sheets."""
    words = [RIDGEFIND, "serve", "--port", "0", "--index", index]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, text=True, **pipes) as process:
        try:
            if not (url := process.stdout.readline().strip()):
                raise SystemExit("ridgefind serve did not start; it needs the `web` extra")
            api = WebApi(url)
            api("/sheets")
            yield api
        finally:
            process.kill()
