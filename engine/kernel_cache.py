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
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from ridgefind.engine.errors import RidgefindError


def cache_folder() -> Path:
    """The folder that keeps compiled code."""
    home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(numba.config.CACHE_DIR or home, "ridgefind", "kernels").expanduser()


@functools.cache
def _fingerprint(function: Callable[..., Any]) -> int:
    """A checksum of a kernel's code, and of the kernels and constants that it names.

    numba itself would notice a change only in the kernel's own file.
    """
    names = sorted(_names(function.__code__))
    scopes = [function.__globals__]
    scopes += [
        vars(module)
        for module in map(function.__globals__.get, names)
        if isinstance(module, ModuleType) and module.__name__.startswith("ridgefind.")
    ]
    named = [(name, scope[name]) for scope in scopes for name in names if name in scope]
    return zlib.crc32(_essence((function.__code__, function.__defaults__, *named)).encode())


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _essence(value: Any) -> str:
    """What compiled code takes from a value, as text that is the same in every process."""
    if isinstance(value, CodeType):
        return _essence((value.co_code, value.co_names, value.co_consts))
    if isinstance(value, Dispatcher):
        return f"{_fingerprint(value.py_func)} {sorted(value.targetoptions)}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {zlib.crc32(value.tobytes())}"
    if isinstance(value, tuple):
        return f"({' '.join(map(_essence, value))})"
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        return repr(value)
    return repr(getattr(value, "_fields", None))


class KernelCache(FunctionCache):  # type: ignore[misc]
    """One kernel's compiled forms, filed by its content, so an upgrade compiles only what changed.

    Most kernels are only called by others, so the files are opened on first use.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._open = functools.cache(functools.partial(self._open_for, dispatcher))

    def _open_for(self, dispatcher: Any) -> None:
        self._py_func = function = dispatcher.py_func
        folder, module = cache_folder(), function.__module__.rpartition(".")[2]
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RidgefindError("no folder can keep compiled code; set NUMBA_CACHE_DIR") from error
        stamp = zlib.crc32(_essence((dispatcher, numba.__version__, sys.version)).encode())
        name = f"{module}.{function.__name__}-{stamp:08x}"
        self._cache_file = IndexDataCacheFile(str(folder), name, source_stamp=0)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep machine code for later processes."""
        self._cache_file.save(self._index_key(signature, compiled.codegen), compiled._reduce())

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
        loaded = CompileResult._rebuild(context, (name, kind, (code, blank)), function, *rest)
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
