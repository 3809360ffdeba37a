"""Running jobs on a Dask cluster. Each of its threads drives a `Worker`, as the local pool does."""

import contextlib
import logging
import queue
import threading
import time
from concurrent.futures import CancelledError

from distributed import Client, Future, KilledWorker

from ridgefind.engine.errors import RidgefindError
from ridgefind.indexer.jobs import AnyJob, Fault, Limits, Outcome
from ridgefind.indexer.worker import Worker

_CONNECT_SECONDS = 10  # longer suits a busy scheduler, and is slow to report a wrong address
_RECOUNT_SECONDS = 5.0  # machines may join and leave during a run

_mine = threading.local()


def run_jobs(jobs: list[AnyJob], limits: Limits) -> list[Outcome]:
    """A cluster's task. The thread keeps its process for later ones."""
    if getattr(_mine, "limits", None) != limits:
        if hasattr(_mine, "worker"):
            _mine.worker.release()
        _mine.worker, _mine.limits = Worker(limits), limits
    return [_mine.worker.run(job) for job in jobs]


class ClusterPool:
    """A connection to a scheduler, which gives a dead machine's batches to the others."""

    def __init__(self, address: str, limits: Limits) -> None:
        self._address, self._limits = address, limits
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RidgefindError(
                f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
            ) from error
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
            raise RidgefindError(
                f"the cluster cannot run the job ({error!r:.120}); "
                "install this version of ridgefind on the scheduler and every worker"
            ) from error

    def close(self) -> None:
        """Withdraw the batches that are left."""
        self._client.close()

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> RidgefindError:
        return RidgefindError(f"lost the Dask scheduler at {self._address}; run again to resume")
