"""How inner loops are compiled: once, into numba's cache, and free of the interpreter's lock."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
}


def kernel(function: Function) -> Function:
    """Compile a loop. Indices are not checked, and division by zero does not raise."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def borrowing(function: Function) -> Function:
    """Compile a loop that neither allocates nor returns an array, and so counts no references."""
    return cast(Function, numba.njit(_nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a few lines into each kernel that calls them."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


@inlined
def put(table: NDArray[Any], row: int, values: tuple[Any, ...]) -> None:
    """`table[row] = values`, for values of one type, in a form that compiles and runs faster."""
    for column in range(len(values)):
        table[row, column] = values[column]


@functools.cache
def _announce() -> None:
    logging.getLogger("ridgefind").info("Compiling for this machine; later runs will not need to.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("ridgefind."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        """Only the start is news."""


event.register("numba:compile", _Announcer())
