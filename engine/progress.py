"""How long work tells its caller how far it has come, since the library never prints."""

import functools
import logging
from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with the steps that are done, and their total


def unwatched(done: int, total: int) -> None:
    """Progress that nobody watches."""


@functools.cache
def log_once(message: str) -> None:
    """Give news that every worker and thread may have, such as that it is compiling."""
    logging.getLogger("ridgefind").info(message)
