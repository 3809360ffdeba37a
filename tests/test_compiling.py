"""Only the first run compiles, and it says so."""

import os
import shutil
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest
from commands import run
from upkeep import script

NOTE = "Compiling"
ONE_KERNEL = """
import logging
from ridgefind.engine.kernels import kernel

logging.basicConfig(level=logging.INFO)

@kernel
def double(number):
    return 2 * number

assert double(21) == 42
"""
# A kernel is compiled if this process called it, or if one that was compiled names it.
KERNELS_LEFT_OUT = """
import pkgutil
from importlib import import_module
from numba.extending import is_jitted
from upkeep import InlinePool, pool
from ridgefind import engine
from ridgefind.compiling import compile_all
from ridgefind.engine.kernel_cache import named_values

pool.open_pool = InlinePool
compile_all()
names = (each.name for each in pkgutil.walk_packages(engine.__path__, "ridgefind.engine."))
kernels = {each for name in names for each in vars(import_module(name)).values() if is_jitted(each)}
reached = [each for each in kernels if each.signatures]
for each in reached:
    reached += {value for _, value in named_values(each.py_func) if is_jitted(value)} - {*reached}
print(len(reached), *(f"{each.__module__}.{each.__name__}" for each in kernels - {*reached}))
"""


@pytest.fixture
def compiles(tmp_path):
    """Runs a script of one small kernel with a cache of its own, and says whether it compiled."""
    (tmp_path / "one.py").write_text(ONE_KERNEL)
    (tmp_path / "temporary").mkdir()

    def attempt(**settings):
        places = {"NUMBA_CACHE_DIR": tmp_path / "cache", "TMPDIR": tmp_path / "temporary"}
        environment = os.environ | {name: str(path) for name, path in (places | settings).items()}
        command = [sys.executable, "-c", "import one"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return NOTE in done.stderr

    return attempt


def test_a_second_process_compiles_nothing(archive, tmp_path):
    def notes(attempt):
        index, model = tmp_path / f"index-{attempt}", tmp_path / f"model-{attempt}"
        for arguments in (
            ("index", "sheets/scan-02.jpg", "examples/lamp.png", "--index", index, "--workers", 1),
            ("search", "examples/lamp.png", "--index", index),
            ("similar", "examples/lamp.png", "--index", index),
            ("train", "examples", "--model", model),
        ):
            result = run(*arguments, cwd=archive.folder)
            assert result.returncode == 0, result.stderr
            yield result.stderr

    _, second = ("".join(notes(attempt)) for attempt in (1, 2))
    assert NOTE not in second


def test_compiling_everything_leaves_no_kernel_out():
    reached, *left_out = script(KERNELS_LEFT_OUT).communicate()[0].split()
    assert int(reached) > 20
    assert left_out == []


def test_a_read_only_install_and_home_compile_once(compiles, tmp_path):
    package = tmp_path / "site" / "ridgefind"
    for module in ("ridgefind", "ridgefind.engine"):
        source = Path(import_module(module).__file__).parent
        target = package.joinpath(*module.split(".")[1:])
        shutil.copytree(
            source, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for path in [tmp_path / "one.py", *package.rglob("__init__.py")]:
        (path.parent / "__pycache__").touch()  # a file in a folder's place stops even root
    (tmp_path / "cache").touch()
    assert [compiles(PYTHONPATH=package.parent) for _ in range(2)] == [True, False]
    assert list((tmp_path / "temporary").rglob("one.double-*.nbi"))


@pytest.mark.skipif(sys.platform == "win32", reason="each user has a temporary folder of their own")
def test_no_code_is_loaded_from_a_folder_that_others_may_write_to(compiles, tmp_path):
    (tmp_path / "cache").touch()
    assert compiles()
    next((tmp_path / "temporary").iterdir()).chmod(0o777)
    assert compiles()


def test_kernels_long_unused_are_pruned_and_damaged_ones_compiled_again(compiles, tmp_path):
    assert compiles()
    (own,) = (tmp_path / "cache").rglob("*.nbi")
    ages = {"old.a-0.nbi": 90, "old.a-0.1.nbc": 90, "new.a-0.nbi": 9, "new.a-0.1.nbc": 90}
    for name, days in (ages | {own.name: 90}).items():
        own.with_name(name).touch()
        os.utime(own.with_name(name), (time.time() - days * 86400,) * 2)
    assert not compiles()
    assert time.time() - own.stat().st_mtime < 86400
    own.write_bytes(own.read_bytes()[:20])
    assert [compiles(), compiles()] == [True, False]
    assert [own.with_name(name).exists() for name in ages] == [False, False, True, True]


def test_the_host_keeps_its_numba_as_it_was(archive):
    source = """
import numba, numpy, ridgefind
ridgefind.Index().search("examples/lamp.png")
from numba.np import arraymath, linalg
print(arraymath._HAVE_BLAS, arraymath.ensure_blas.__name__, linalg.ensure_blas.__name__)
print(numba.njit(lambda a: a @ a)(numpy.ones(3)))
"""
    printed = script(source, cwd=archive.folder).communicate()[0]
    assert printed.split() == ["True", "ensure_blas", "ensure_blas", "3.0"]
