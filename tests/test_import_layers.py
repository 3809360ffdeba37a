"""Imports run one way, from the command line through the public API and indexer to the engine."""

import ast
import os
import re
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest
from commands import run

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "engine": {"engine"},
    "indexer": {"engine", "indexer"},
    "api": {"engine", "indexer", "api"},
    "cli": {"api", "cli"},
}


def imports(layer):
    """Each file of a layer, with each module of ours that it imports and the name that it takes."""
    for path in sorted((ROOT / layer).rglob("*.py")):
        folders = [part for part in path.parent.relative_to(ROOT).parts if part != "api"]
        package = ".".join(["ridgefind", *folders])
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                taken = [(module, alias.name) for alias in node.names]
            elif isinstance(node, ast.Import):
                taken = [(alias.name, "") for alias in node.names]
            else:
                continue
            for module, name in taken:
                if module.split(".")[0] == "ridgefind":
                    yield str(path.relative_to(ROOT)), module, name


def layer_of(module, name):
    below_the_root = f"{module}.{name}".split(".")[1]
    return below_the_root if below_the_root in MAY_IMPORT else "api"


def is_public(module, name):
    """A public module that has no `__all__` offers the names that it defines itself."""
    if "._" in f"{module}.{name}":
        return False
    home = import_module(module)
    if not name or (module == "ridgefind" and (ROOT / "api" / f"{name}.py").exists()):
        return True
    if hasattr(home, "__all__"):
        return name in home.__all__
    return getattr(getattr(home, name), "__module__", module) == module


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_no_layer_imports_one_above_it(layer):
    found = list(imports(layer))
    assert found
    assert [each for each in found if layer_of(*each[1:]) not in MAY_IMPORT[layer]] == []


def test_the_command_line_uses_only_public_names():
    found = [each for each in imports("cli") if layer_of(*each[1:]) == "api"]
    assert found
    assert [each for each in found if not is_public(*each[1:])] == []


def test_help_imports_nothing_heavy():
    result = run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "faiss", "numba"}
