"""numba's cache of compiled code, without the work that only a further compilation needs.

numba's own cache prepares the whole compiler before it loads anything, and misses a change in
another file's kernel. This one reaches into numba to avoid both, so numba's version is pinned.
"""

import contextlib
import functools
import os
import pickle
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import binding as llvm
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

from ridgefind.engine.progress import COMPILING, log_once

_DAY = 86400.0
_KEPT_SECONDS = 60 * _DAY  # after its last use. Several installs may share one cache
# What loading raises if a file is cut short, or names a module that has since moved.
_UNUSABLE = (OSError, EOFError, pickle.UnpicklingError, ImportError, AttributeError)


def cache_folder() -> Path:
    """The folder that keeps compiled code."""
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "ridgefind", "kernels")
    return platformdirs.user_cache_path("ridgefind", appauthor=False) / "kernels"


@functools.cache
def _folders() -> list[Path]:
    """The folders to load from. If the usual one is read-only, the last is a temporary one."""
    usual = cache_folder()
    with contextlib.suppress(OSError):
        usual.mkdir(parents=True, exist_ok=True)
        if os.access(usual, os.W_OK):
            return [usual]
    user = os.getuid() if hasattr(os, "getuid") else 0  # Windows gives each user a temporary folder
    with contextlib.suppress(OSError):
        spare = Path(tempfile.gettempdir(), f"ridgefind-kernels-{user}")
        spare.mkdir(0o700, exist_ok=True)
        status = spare.lstat()
        # Loading runs what it finds, so nobody else may be able to write there.
        if sys.platform == "win32" or (status.st_uid == user and not status.st_mode & 0o077):
            return [usual, spare]
    return [usual]


@functools.cache
def _prune(folder: Path) -> None:
    """Delete the kernels that nothing has loaded for a long time, such as an old release's."""
    for index in folder.rglob("*.nbi"):
        with contextlib.suppress(OSError):
            if time.time() - index.stat().st_mtime > _KEPT_SECONDS:
                for path in (*index.parent.glob(f"{index.stem}.*.nbc"), index):
                    path.unlink()


@functools.cache
def _fingerprint(function: Callable[..., Any]) -> int:
    """A checksum of a kernel's code, and of the kernels and constants that it names.

    numba itself would notice a change only in the kernel's own file.
    """
    essence = _essence((function.__code__, function.__defaults__, *named_values(function)))
    return zlib.crc32(essence.encode())


def named_values(function: Callable[..., Any]) -> list[tuple[str, Any]]:
    """The global values that a function may use, in its own module or in another of ours."""
    names = sorted(_names(function.__code__))
    scopes = [function.__globals__]
    scopes += [
        vars(module)
        for module in map(function.__globals__.get, names)
        if isinstance(module, ModuleType) and module.__name__.startswith("ridgefind.")
    ]
    return [(name, scope[name]) for scope in scopes for name in names if name in scope]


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
        self._dispatcher, self._py_func = dispatcher, dispatcher.py_func

    @functools.cached_property
    def _stem(self) -> str:
        module = self._py_func.__module__.rpartition(".")[2]
        stamp = zlib.crc32(_essence((self._dispatcher, numba.__version__, sys.version)).encode())
        return f"{module}.{self._py_func.__name__}-{stamp:08x}"

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep machine code for later processes. If that fails, they only compile it again."""
        import filelock

        folder, key = _folders()[-1], self._index_key(signature, compiled.codegen)
        # Two processes that saved two forms at once would give both the same file.
        with contextlib.suppress(*_UNUSABLE), filelock.FileLock(folder / "saving.lock"):
            IndexDataCacheFile(str(folder), self._stem, 0).save(key, compiled._reduce())
            _prune(folder)

    def _load(self, key: Any) -> Any:
        for folder in _folders():
            index = folder / f"{self._stem}.nbi"
            try:
                saved = IndexDataCacheFile(str(folder), self._stem, 0).load(key)
            except _UNUSABLE:
                with contextlib.suppress(OSError):
                    index.unlink()
                continue
            if saved is not None:
                with contextlib.suppress(OSError):
                    if time.time() - index.stat().st_mtime > _DAY:
                        index.touch()  # which keeps it from being pruned
                return saved
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code. Its bitcode is parsed only if a caller has to be compiled."""
        blank = _start_runtime(context)
        saved = self._load(self._index_key(signature, context.codegen()))
        if saved is None:
            log_once(COMPILING)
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
    # On import, this module loads all of scipy.linalg only to see that it is installed. It is, so
    # the check is skipped for that moment, and numba is left as it would have been.
    linalg: Any = import_module("numba.np.linalg")
    check, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        vars(import_module("numba.np.arraymath"))["ensure_blas"] = check
    finally:
        linalg.ensure_blas = check
    return llvm.parse_assembly("").as_bitcode()
