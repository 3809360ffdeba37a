"""How long work tells its caller how far it has come, since the library never prints."""

import logging
import threading
from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with the steps that are done, and their total

COMPILING = "Compiling for this machine. That takes a while, and is done once."

_logged: set[str] = set()
_lock = threading.Lock()


def unwatched(done: int, total: int) -> None:
    """Progress that nobody watches."""


def log_once(message: str) -> None:
    """Give news that every worker and thread may have, such as that it is compiling."""
    with _lock:
        if message not in _logged:
            _logged.add(message)
            logging.getLogger("ridgefind").info(message)
