"""Imports run one way, from the command line through the public API and indexer to the engine."""

import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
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
    """A module is public if it has an `__all__`, and so are the names in that list."""
    if module == "ridgefind" and (ROOT / "api" / f"{name}.py").exists():
        module, name = f"ridgefind.{name}", ""
    offered = getattr(import_module(module), "__all__", None)
    return offered is not None and "._" not in module and name in [*offered, ""]


def engine_packages():
    """For each package or lone module of the engine, the others that it imports."""
    needs = {}
    for path, module, name in imports("engine"):
        importer, imported = Path(path).with_suffix("").parts[1], f"{module}.{name}".split(".")[2]
        needs.setdefault(importer, set()).update({imported} - {importer})
    return needs


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_no_layer_imports_one_above_it(layer):
    found = list(imports(layer))
    assert found
    assert [each for each in found if layer_of(*each[1:]) not in MAY_IMPORT[layer]] == []


def test_the_command_line_uses_only_public_names():
    found = [each for each in imports("cli") if layer_of(*each[1:]) == "api"]
    assert found
    assert [each for each in found if not is_public(*each[1:])] == []


@pytest.mark.parametrize(
    "module, name",
    [
        ("ridgefind.searcher", "Searcher"),
        ("ridgefind.searcher", ""),
        ("ridgefind", "searcher"),
        ("ridgefind.library", "Searcher"),
    ],
)
def test_a_private_name_is_known_for_one(module, name):
    assert not is_public(module, name)


def test_the_engines_packages_form_no_cycle():
    order = list(TopologicalSorter(engine_packages()).static_order())  # raises on a cycle
    assert order.index("descriptors") < order.index("wholes") < order.index("papers")


def test_the_papers_are_off_the_products_path():
    assert [name for name, needs in engine_packages().items() if "papers" in needs] == []
    assert [each for each in imports("indexer") if ".papers" in ".".join(each[1:])] == []
    code = "from ridgefind import *; import ridgefind.cli.app, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ridgefind.engine.wholes.classify" in loaded
    assert "ridgefind.engine.papers" not in loaded


def test_help_imports_nothing_heavy():
    result = run("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "faiss", "numba"}
