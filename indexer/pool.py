"""Where jobs run: the interface, and the pool of workers on this machine."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Protocol

from ridgefind.engine.cores import core_count
from ridgefind.indexer.cluster import ClusterPool
from ridgefind.indexer.jobs import AnyJob, Fault, Limits, Outcome
from ridgefind.indexer.worker import Worker

BATCHES_A_WORKER = 4  # queued, so that workers stay busy while the writer merges
TICK_SECONDS = 1.0  # the longest wait for an outcome, after which progress is shown again


class Pool(Protocol):
    """Runs batches of jobs."""

    @property
    def workers(self) -> int:
        """How many batches can run at once."""

    def submit(self, jobs: list[AnyJob]) -> None:
        """Queue a batch."""

    def collect(self, seconds: float) -> list[Outcome] | None:
        """The outcomes of any one batch, or None if none ends in time."""

    def close(self) -> None:
        """Stop whatever still runs."""


def open_pool(workers: int | None, scheduler: str | None, limits: Limits) -> Pool:
    """A scheduler's cluster, or else processes on this machine: one a core by default."""
    if scheduler:
        return ClusterPool(scheduler, limits)
    return LocalPool(workers or core_count(), limits)


def outcomes_of(pool: Pool, jobs: Iterable[AnyJob]) -> Iterator[Outcome]:
    """Run jobs, taking them only as there is room, and give each outcome as it comes."""
    waiting, running = iter(jobs), 0
    while True:
        while running < BATCHES_A_WORKER * pool.workers and (job := next(waiting, None)):
            pool.submit([job])
            running += 1
        if not running:
            return
        if outcomes := pool.collect(TICK_SECONDS):
            running -= 1
            yield from outcomes


class LocalPool:
    """A thread for each worker process. Processes start only as there is work for them."""

    def __init__(self, workers: int, limits: Limits) -> None:
        self.workers, self._limits = workers, limits
        self._batches: queue.SimpleQueue[list[AnyJob] | None] = queue.SimpleQueue()
        self._outcomes: queue.SimpleQueue[list[Outcome] | Exception] = queue.SimpleQueue()
        self._running: list[tuple[Worker, threading.Thread]] = []
        self._faults: dict[str, Fault] = {}
        self._outstanding = 0

    def submit(self, jobs: list[AnyJob]) -> None:
        """Queue a batch."""
        self._batches.put(jobs)
        self._outstanding += 1
        if len(self._running) < min(self.workers, self._outstanding):
            worker = Worker(self._limits)
            thread = threading.Thread(target=self._feed, args=(worker,), daemon=True)
            thread.start()
            self._running.append((worker, thread))

    def collect(self, seconds: float) -> list[Outcome] | None:
        """The outcomes of any one batch, or None if none ends in time."""
        try:
            outcomes = self._outcomes.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(outcomes, Exception):
            raise outcomes
        self._outstanding -= 1
        return outcomes

    def close(self) -> None:
        """Kill the workers."""
        for worker, _ in self._running:
            worker.close()
            self._batches.put(None)
        for _, thread in self._running:
            thread.join()

    def _run(self, worker: Worker, job: AnyJob) -> Outcome:
        """Once a drawing has failed, its other pages are not given the time to hang as well."""
        if job.path in self._faults:
            return Outcome(job, fault=self._faults[job.path])
        outcome = worker.run(job)
        if outcome.fault:
            self._faults[job.path] = outcome.fault
        return outcome

    def _feed(self, worker: Worker) -> None:
        try:
            while jobs := self._batches.get():
                self._outcomes.put([self._run(worker, job) for job in jobs])
        except Exception as error:
            self._outcomes.put(error)
        finally:
            worker.release()
