"""Connecting to a Dask scheduler, for indexing and for searching."""

from typing import TYPE_CHECKING

from ridgefind.engine.errors import OptionError, RidgefindError

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10  # longer suits a busy scheduler, and is slow to report a wrong address


def connect(address: str) -> "Client":
    """A client of the scheduler at an address, which the caller closes."""
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise OptionError("a scheduler needs Dask; install ridgefind[cluster]") from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RidgefindError(
            f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
        ) from error


def cannot_run(error: Exception) -> RidgefindError:
    """The error for a task that a cluster could not load."""
    return RidgefindError(
        f"the cluster cannot run the job ({error!r:.120}); "
        "install this version of ridgefind on the scheduler and every worker"
    )
