"""Only the first run compiles, and it says so."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from commands import run
from numba.extending import is_jitted

from ridgefind import engine
from ridgefind.compiling import compile_all
from ridgefind.engine.kernel_cache import cache_folder

NOTE = "Compiling"
FEW_KERNELS = """
import logging, ridgefind
logging.basicConfig(level=logging.INFO)
ridgefind.Index().picture("sheets/plant-01.pdf", 1)
"""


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
    compile_all()
    modules = (
        import_module(each.name) for each in walk_packages(engine.__path__, "ridgefind.engine.")
    )
    kernels = {
        f"{module.__name__.rpartition('.')[2]}.{name}"
        for module in modules
        for name, value in vars(module).items()
        if is_jitted(value) and value.__module__ == module.__name__
    }
    assert len(kernels) > 100
    assert kernels <= {path.name.partition("-")[0] for path in cache_folder().rglob("*.nbi")}


def test_a_read_only_install_compiles_once_into_the_users_cache(archive, tmp_path):
    package = tmp_path / "site" / "ridgefind"
    for module in ("ridgefind", "ridgefind.engine", "ridgefind.indexer", "ridgefind.cli"):
        source = Path(import_module(module).__file__).parent
        target = package.joinpath(*module.split(".")[1:])
        shutil.copytree(
            source, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for path in list(package.rglob("__init__.py")):
        (path.parent / "__pycache__").touch()  # a file in the cache's place stops even root
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment |= {
        "PYTHONPATH": str(package.parent),
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    command = [sys.executable, "-c", FEW_KERNELS]
    first, second = (
        subprocess.run(
            command, cwd=archive.folder, env=environment, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )
    assert NOTE in first.stderr
    assert second.stderr == ""
