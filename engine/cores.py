"""The processor's cores, and the threads that share work among them."""

import functools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def core_count() -> int:
    """The cores that this process may run on, which can be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def after_fork(renew: Callable[[], None]) -> Callable[[], None]:
    """Have a function called in each forked child, which has none of its parent's threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=renew)
    return renew


@functools.cache
def threads() -> ThreadPoolExecutor:
    """This process's pool, with a thread a core. A task on it must not wait for another."""
    return ThreadPoolExecutor(core_count(), "ridgefind")


after_fork(threads.cache_clear)


@contextmanager
def one_faiss_thread() -> Iterator[None]:
    """Keep FAISS in the calling thread. Its own threads would hang a forked child."""
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
