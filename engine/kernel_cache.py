"""numba's cache of compiled code, without the work that only a further compilation needs.

Left alone, loading takes longer than a search. This reaches into numba, so its version is pinned.
"""

import functools
import os
import sys
import zlib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from ridgefind.engine.errors import RidgefindError


@functools.cache
def cache_folder() -> str:
    """A folder for this very source. numba would notice a change only in a kernel's own file."""
    stamp = 0
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        stamp = zlib.crc32(path.read_bytes(), stamp)
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return str(Path(numba.config.CACHE_DIR or home, "ridgefind", f"{stamp:08x}").expanduser())


class KernelCache(FunctionCache):  # type: ignore[misc]
    """One function's compiled forms. Most are only called by others, so it opens on first use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._open = functools.cache(functools.partial(self._open_for, function))

    def _open_for(self, function: Callable[..., Any]) -> None:
        given, numba.config.CACHE_DIR = numba.config.CACHE_DIR, cache_folder()
        try:
            super().__init__(function)
        except RuntimeError as error:
            raise RidgefindError("no folder can keep compiled code; set NUMBA_CACHE_DIR") from error
        finally:
            numba.config.CACHE_DIR = given

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code. Its bitcode is parsed only if a caller has to be compiled."""
        self._open()
        blank = _start_runtime(context)
        saved = self._cache_file.load(self._index_key(signature, context.codegen()))
        if saved is None:
            return None
        (name, kind, (code, bitcode)), function, *rest = saved
        entries = function.llvm_func_name, function.llvm_cpython_wrapper_name
        context.codegen()._engine._defined_symbols.update(entries)
        loaded = self._impl.rebuild(context, ((name, kind, (code, blank)), function, *rest))
        loaded.library._get_module_for_linking = functools.cache(
            lambda: llvm.parse_bitcode(bitcode)
        )
        return loaded


@functools.cache
def _start_runtime(context: Any) -> bytes:
    """Prepare what compiled code calls, but not the compiler. Returns an empty module's bitcode."""
    rtsys.initialize(context)
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:  # numba would import it, slowly, only to see whether it is there
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]
    return llvm.parse_assembly("").as_bitcode()
