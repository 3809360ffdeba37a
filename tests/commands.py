"""Ways to run the command line: in a process of its own, in this one, or on a terminal."""

import json
import os
import shutil
import subprocess
import sysconfig
import time
from contextlib import chdir

import pexpect
import pyte
from typer.testing import CliRunner

from ridgefind.cli.app import app

RIDGEFIND = shutil.which("ridgefind", path=sysconfig.get_path("scripts")) or "ridgefind"
PATIENCE = 300  # seconds: the first search on a slow machine has to compile


def run(*arguments, cwd=None, **options):
    """The real command, in a process of its own."""
    command = [RIDGEFIND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def invoke(*arguments, cwd="."):
    """The same in this process, which saves the start-up."""
    with chdir(cwd):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def holds(box, other):
    """Whether a box holds the centre of another."""
    x, y = (other[0] + other[2]) / 2, (other[1] + other[3]) / 2
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


class Terminal:
    """The command on a pseudo-terminal, with an emulator that keeps the screen.

    `answer` is what the terminal says when it is asked about its graphics.
    """

    def __init__(self, *arguments, cwd=None, size=(100, 30), answer="\x1b[?62;22c", **environment):
        self.screen, self.output, self._answer = pyte.Screen(*size), "", answer
        self._stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            RIDGEFIND,
            list(map(str, arguments)),
            cwd=cwd,
            env=os.environ | {"TERM": "xterm-256color", "PYTHONUTF8": "1"} | environment,
            dimensions=size[::-1],
            encoding="utf-8",
        )
        self.process.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def press(self, keys, until):
        """Type, and wait for some text to be on the screen."""
        self.process.send(keys)
        deadline = time.monotonic() + PATIENCE
        while self._read() or until not in self.text:
            assert time.monotonic() < deadline, f"no {until!r} in\n{self.text}"
            assert until in self.text or not self.process.eof(), f"ended with\n{self.text}"
        return self.text

    def finish(self, keys=""):
        """Type, wait for the end, and return the exit status."""
        self.process.send(keys)
        deadline = time.monotonic() + PATIENCE
        while not self.process.eof():
            assert time.monotonic() < deadline, f"still running with\n{self.text}"
            self._read()
        return self.process.wait()

    def _read(self):
        try:
            more = self.process.read_nonblocking(1 << 16, timeout=0.05)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return False
        self.output += more
        self._stream.feed(more)
        if self._answer and "\x1b[c" in self.output:
            self.process.send(self._answer)
            self._answer = None
        return True
