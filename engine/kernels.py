"""How inner loops are compiled: once, into the user's cache, and free of the interpreter's lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from ridgefind.engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels compute in single precision where speed matters, and index with unsigned numbers, which
# numba need not test for being negative. To a type checker these are plain floats and ints.
single = cast(Callable[[Any], float], np.float32)
unsigned = cast(Callable[[Any], int], np.uint64)


def _compiled(function: Function, **options: bool) -> Function:
    fast = {"contract", "reassoc"}
    compiled = numba.njit(error_model="numpy", fastmath=fast, nogil=True, **options)(function)
    compiled._cache = KernelCache(compiled)
    return cast(Function, compiled)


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
