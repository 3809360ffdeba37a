"""Work on the next few items in threads while the caller deals with the present one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def prefetch(
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int = 2
) -> Iterator[Future[Outcome]]:
    """A future for each item, in order. At most `threads` further items have been started."""
    pool, started = ThreadPoolExecutor(threads), deque[Future[Outcome]]()
    try:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > threads:
                yield started.popleft()
        while started:
            yield started.popleft()
    finally:
        for unwanted in started:
            unwanted.cancel()
        pool.shutdown(wait=False)
