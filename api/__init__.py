"""Find every occurrence of a symbol in an archive of technical drawings.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ridgefind.engine.errors import (
    DrawingError,
    ExampleError,
    OptionError,
    RidgefindError,
    StoreError,
)

if TYPE_CHECKING:
    from ridgefind.engine.example import Example
    from ridgefind.engine.search.filters import Filters
    from ridgefind.engine.search.hit import Hit
    from ridgefind.engine.search.ranking import Ranking
    from ridgefind.index import Index
    from ridgefind.library import Library, LookAlike
    from ridgefind.recognition import Guess, Model

_HOMES = {
    "Example": "engine.example",
    "Filters": "engine.search.filters",
    "Guess": "recognition",
    "Hit": "engine.search.hit",
    "Index": "index",
    "Library": "library",
    "LookAlike": "library",
    "Model": "recognition",
    "Ranking": "engine.search.ranking",
}

__all__ = [
    "DrawingError",
    "Example",
    "ExampleError",
    "Filters",
    "Guess",
    "Hit",
    "Index",
    "Library",
    "LookAlike",
    "Model",
    "OptionError",
    "Ranking",
    "RidgefindError",
    "StoreError",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
