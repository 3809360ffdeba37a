"""Running jobs on a Dask cluster. Each of its threads drives a `Worker`, as the local pool does."""

import contextlib
import logging
import queue
import threading
import time
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING

from ridgefind.engine.errors import RidgefindError
from ridgefind.engine.scheduler import cannot_run, connect
from ridgefind.indexer.jobs import AnyJob, Fault, Limits, Outcome
from ridgefind.indexer.worker import Worker

if TYPE_CHECKING:
    from distributed import Future

_RECOUNT_SECONDS = 5.0  # machines may join and leave during a run
_IDLE_SECONDS = 30.0  # a helper process then ends, even if its run was killed and could not say so

# A Dask worker's helper processes between two tasks, with the timers that will end them.
_idle: dict[Worker, threading.Timer] = {}
_idle_lock = threading.Lock()


def run_jobs(jobs: list[AnyJob], limits: Limits) -> list[Outcome]:
    """A cluster's task. Its helper process is kept for a while, for later ones."""
    with _idle_lock:
        worker = next((each for each in _idle if each.limits == limits), None) or Worker(limits)
        if timer := _idle.pop(worker, None):
            timer.cancel()
    try:
        return [worker.run(job) for job in jobs]
    finally:
        timer = threading.Timer(_IDLE_SECONDS, release_idle, [worker])
        timer.daemon = True
        with _idle_lock:
            _idle[worker] = timer
            timer.start()


def release_idle(only: Worker | None = None) -> None:
    """End the helper processes that have nothing to do, or one of them."""
    with _idle_lock:
        for worker in [each for each in _idle if only in (None, each)]:
            _idle.pop(worker).cancel()
            worker.release()


class ClusterPool:
    """A connection to a scheduler, which gives a dead machine's batches to the others."""

    def __init__(self, address: str, limits: Limits) -> None:
        self._address, self._limits = address, limits
        self._client = connect(address)
        self._batches: dict[Future[list[Outcome]], list[AnyJob]] = {}
        self._ended: queue.SimpleQueue[Future[list[Outcome]]] = queue.SimpleQueue()
        self._threads, self._counted_at = 0, -_RECOUNT_SECONDS
        self._announced = False

    @property
    def workers(self) -> int:
        """The cluster's threads. With none, one batch waits for the first machine to join."""
        if time.monotonic() - self._counted_at >= _RECOUNT_SECONDS:
            with contextlib.suppress(OSError, RuntimeError):  # `collect` reports a lost scheduler
                self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
            if not self._threads and not self._announced:
                logging.getLogger("ridgefind").info("Waiting for a `dask worker` to join.")
            self._announced = not self._threads
        return max(1, self._threads)

    def submit(self, jobs: list[AnyJob]) -> None:
        """Queue a batch."""
        self._check_connection()
        future = self._client.submit(run_jobs, jobs, self._limits, pure=False)
        self._batches[future] = jobs
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float) -> list[Outcome] | None:
        """The outcomes of any one batch, or None if none ends in time."""
        from distributed import KilledWorker

        try:
            future = self._ended.get(timeout=seconds)
        except queue.Empty:
            self._check_connection()
            return None
        jobs = self._batches.pop(future)
        try:
            return future.result()
        except KilledWorker:
            fault = Fault("every machine that took it died; run again")
            return [Outcome(job, fault=fault) for job in jobs]
        except (CancelledError, OSError) as error:
            raise self._lost() from error
        except (ImportError, RuntimeError) as error:
            raise cannot_run(error) from error

    def close(self) -> None:
        """Withdraw the batches that are left, and let the machines end their helper processes."""
        with contextlib.suppress(OSError, RuntimeError, CancelledError):
            if self._client.status == "running":
                self._client.run(release_idle, on_error="ignore")
        self._client.close()

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> RidgefindError:
        return RidgefindError(f"lost the Dask scheduler at {self._address}; run again to resume")
