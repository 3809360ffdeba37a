"""A process that reads drawings, watched from outside so that no file can take more with it.

It is a fresh interpreter running `extract`, not a child of multiprocessing, which would import the
user's script again.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from typing import Any

import psutil

from ridgefind.engine.errors import RidgefindError
from ridgefind.engine.progress import log_once
from ridgefind.indexer.jobs import AnyJob, Fault, Limits, Outcome

# Ctrl-C is for the writer alone. The two pipes leave the standard streams, so that no library can
# read or write them. The cycle collector would only slow the imports, so it rests until `serve`.
_PROGRAM = """
import gc, os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes, nowhere = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
os.dup2(nowhere, 0), os.dup2(nowhere, 1)
gc.disable()
from ridgefind.indexer.extract import serve
serve(*pipes)
"""
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
# glibc would hand each sheet's large arrays back to the system, and then fault them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(256 << 20), "MALLOC_TRIM_THRESHOLD_": str(512 << 20)}
_WATCH_SECONDS = 0.1  # a longer wait lets a runaway reader overshoot its memory further
_KILLED = -9  # the status of a process that Unix has killed outright
_ATTEMPTS = 2  # a worker may be killed from outside, through no fault of its file


class Worker:
    """Runs one job at a time, and starts a new process whenever the last has died."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._process: _Process | None = None
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: AnyJob) -> Outcome:
        """Do a job. A crash, a hang or a lack of memory comes back as its fault."""
        for _ in range(_ATTEMPTS):
            process = self._living()
            try:
                return process.run(job)
            except (EOFError, OSError, pickle.UnpicklingError):
                last_words = process.stop()
            if process.breach:
                return Outcome(job, fault=Fault(process.breach))
        if not process.ready:
            raise RidgefindError(f"a worker could not start: {last_words}")
        if process.status == _KILLED:
            cause = "its reader was killed, perhaps for want of memory; try fewer --workers"
            return Outcome(job, fault=Fault(cause))
        return Outcome(job, fault=Fault(f"crashed its reader ({last_words})"))

    def close(self) -> None:
        """Kill the process for good. This may be called from another thread."""
        with self._lock:
            self._closed = True
            if self._process:
                self._process.kill()

    def release(self) -> None:
        """Wait for the process's end, and close its pipes."""
        if self._process:
            self._process.stop()

    def _living(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise RidgefindError("indexing was stopped")
            if self._process is None or self._process.stopped.is_set():
                self._process = _Process(self.limits)
            return self._process


class _Process:
    """One life of a worker, with the thread that watches it."""

    def __init__(self, limits: Limits) -> None:
        self.ready, self.stopped = False, threading.Event()
        self.breach: str | None = None  # the limit for which it was killed
        self.status = 0
        self._limits = limits
        self._waited: float | None = None  # for the next answer, while one is due
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop`)
        search_path = os.pathsep.join(filter(None, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=_KEEP_MEMORY | dict(os.environ) | _ONE_THREAD | {"PYTHONPATH": search_path},
        )

    def run(self, job: AnyJob) -> Outcome:
        if not self.ready:
            pid = self._receive()  # on Windows, the child may be a launcher with another id
            self.ready = True
            threading.Thread(target=self._watch, args=(pid,), daemon=True).start()
        assert self._child.stdin
        pickle.dump(job, self._child.stdin)
        self._child.stdin.flush()
        outcome = Outcome(job)
        while (message := self._receive()) is not None:
            if isinstance(message, str):
                log_once(message)
            else:
                outcome.take(message)
        return outcome

    def kill(self) -> None:
        self._child.kill()

    def stop(self) -> str:
        """End the process, and say what it died of."""
        if self.stopped.is_set():
            return ""
        self.stopped.set()
        self.kill()
        self.status = status = self._child.wait()
        for pipe in filter(None, (self._child.stdin, self._child.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        with self._errors:
            self._errors.seek(0)
            lines = self._errors.read().decode(errors="replace").strip().splitlines()
        if lines and not self.ready:
            return lines[-1]
        return (signal.strsignal(-status) or "").lower() if status < 0 else f"status {status}"

    def _receive(self) -> Any:
        assert self._child.stdout
        self._waited = 0.0
        message = pickle.load(self._child.stdout)
        self._waited = None
        return message

    def _watch(self, pid: int) -> None:
        """Kill the process past a limit. Time is counted in ticks, so a suspended run is spared."""
        seconds, megabytes = self._limits
        with contextlib.suppress(psutil.Error):
            child = psutil.Process(pid)
            while not self.stopped.wait(_WATCH_SECONDS) and not self.breach:
                if (waited := self._waited) is None:
                    continue
                self._waited = waited + _WATCH_SECONDS
                if waited > seconds:
                    self.breach = f"took more than the limit of {seconds:g} s for one sheet"
                elif child.memory_info().rss > megabytes << 20:
                    self.breach = f"needed more than the limit of {megabytes:,} MB of memory"
                if self.breach:
                    self.kill()
