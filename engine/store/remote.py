"""Searching each shard on a Dask worker, which keeps the shard open for the next search."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ridgefind.engine.errors import RidgefindError
from ridgefind.engine.scheduler import cannot_run, connect
from ridgefind.engine.store.shard import Shard
from ridgefind.engine.store.snapshot import Share, Snapshot

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")

_TICK_SECONDS = 0.5
_DESERTED_SECONDS = 10.0  # time for a worker to join or restart, when a cluster has none

_open_shards: dict[Path, Shard] = {}  # on a worker


def run_share(share: Share, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    """A worker's task: call a function on its part of a client's snapshot."""
    shard = _open_shards.get(share.folder)
    if shard is None or shard.stale:
        shard = _open_shards[share.folder] = Shard(share.folder)
    return function(Snapshot.of_share(shard, share), *arguments)


class Cluster:
    """A connection to a scheduler, which is made on first use. Threads may share it."""

    def __init__(self, address: str) -> None:
        self._address, self._lock = address, threading.Lock()
        self._client: Client | None = None
        self._process = 0

    def __call__(
        self, shares: Sequence[Share], function: Callable[..., T], arguments: tuple[Any, ...]
    ) -> list[T]:
        """Every share's result. A dead worker's shard is searched by another, or is named."""
        client = self._connected()
        workers = self._workers(client)
        futures = [
            client.submit(
                run_share,
                *(share, function, arguments),
                pure=False,
                workers=[workers[number % len(workers)]] if workers else None,
                allow_other_workers=bool(workers),
            )
            for number, share in enumerate(shares)
        ]
        return [self._result(client, *each) for each in zip(shares, futures, strict=True)]

    def close(self) -> None:
        """Disconnect. The next search connects again."""
        with self._lock:
            if self._client and self._process == os.getpid():
                self._client.close()
            self._client = None

    def _connected(self) -> "Client":
        with self._lock:
            inherited = self._process != os.getpid()
            if not self._client or inherited or self._client.status != "running":
                self._client, self._process = connect(self._address), os.getpid()
            return self._client

    def _workers(self, client: "Client") -> list[str]:
        """The workers in a fixed order, so that each is given the same shards every time."""
        with contextlib.suppress(OSError, RuntimeError):
            return sorted(client.nthreads())
        return []

    def _result(self, client: "Client", share: Share, future: "Future[T]") -> T:
        from distributed import KilledWorker

        def failure(cause: str) -> RidgefindError:
            return RidgefindError(f"the shard at {share.folder} was not searched: {cause}")

        attended = time.monotonic()
        while True:
            try:
                return future.result(timeout=_TICK_SECONDS)
            except RidgefindError:
                raise
            except TimeoutError:
                if self._workers(client):
                    attended = time.monotonic()
                elif time.monotonic() - attended > _DESERTED_SECONDS:
                    raise failure(
                        "the cluster has no worker; start one with `dask worker`"
                    ) from None
            except KilledWorker as error:
                raise failure("every worker that took it died") from error
            except (CancelledError, OSError) as error:
                lost = f"lost the Dask scheduler at {self._address}"
                raise failure(str(error) if client.status == "running" else lost) from error
            except (ImportError, RuntimeError) as error:
                raise failure(str(cannot_run(error))) from error
