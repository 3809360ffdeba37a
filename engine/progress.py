"""How long work tells its caller how far it has come, since the library never prints."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with the steps that are done, and their total


def unwatched(done: int, total: int) -> None:
    """Progress that nobody watches."""
