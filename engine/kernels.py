"""How inner loops are compiled: once, into the user's cache, and free of the interpreter's lock."""

import functools
import os
import sys
import zlib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numpy.typing import NDArray

from ridgefind.engine.errors import RidgefindError
from ridgefind.engine.progress import log_once

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _cache_folder() -> str:
    """A folder for this very source. numba would notice a change only in a kernel's own file."""
    stamp = 0
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        stamp = zlib.crc32(path.read_bytes(), stamp)
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return str(Path(numba.config.CACHE_DIR or home, "ridgefind", f"{stamp:08x}").expanduser())


def _compiled(function: Function, **options: bool) -> Function:
    given, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
    options |= {"cache": True, "nogil": True}
    try:
        compiler = numba.njit(error_model="numpy", fastmath={"contract", "reassoc"}, **options)
        return cast(Function, compiler(function))
    except RuntimeError as error:
        raise RidgefindError("no folder can keep compiled code; set NUMBA_CACHE_DIR") from error
    finally:
        numba.config.CACHE_DIR = given


def kernel(function: Function) -> Function:
    """Compile a loop. Indices are not checked, and division by zero does not raise."""
    return _compiled(function)


def borrowing(function: Function) -> Function:
    """Compile a loop that neither allocates nor returns an array, and so counts no references."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a few lines into each kernel that calls them.

    They must return no array: whether they count references is settled by their first caller.
    """
    return _compiled(function, forceinline=True)


@inlined
def put(table: NDArray[Any], row: int, values: tuple[Any, ...]) -> None:
    """`table[row] = values`, for values of one type, in a form that compiles and runs faster."""
    for column in range(len(values)):
        table[row, column] = values[column]


def _load_numba_without_blas() -> None:
    """numba would import scipy.linalg, which is slow, only to see whether it is there."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("ridgefind."):
            log_once("Compiling for this machine; later runs will not need to.")

    def on_end(self, compilation: Any) -> None:
        """Only the start is news."""


_load_numba_without_blas()
event.register("numba:compile", _Announcer())
