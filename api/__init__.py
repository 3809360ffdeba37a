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
    from ridgefind.engine.search.ranking import Offer, Ranking, compete
    from ridgefind.engine.store.omissions import Omission
    from ridgefind.engine.store.snapshot import StoredSheet
    from ridgefind.index import Failure, Index, Info, Report
    from ridgefind.library import Library, LookAlike
    from ridgefind.recognition import Guess, Model

_HOMES = {
    "Example": "engine.example",
    "Failure": "index",
    "Filters": "engine.search.filters",
    "Guess": "recognition",
    "Hit": "engine.search.hit",
    "Index": "index",
    "Info": "index",
    "Library": "library",
    "LookAlike": "library",
    "Model": "recognition",
    "Omission": "engine.store.omissions",
    "Offer": "engine.search.ranking",
    "Ranking": "engine.search.ranking",
    "compete": "engine.search.ranking",
    "Report": "index",
    "StoredSheet": "engine.store.snapshot",
}

__all__ = [
    "DrawingError",
    "Example",
    "ExampleError",
    "Failure",
    "Filters",
    "Guess",
    "Hit",
    "Index",
    "Info",
    "Library",
    "LookAlike",
    "Model",
    "Offer",
    "Omission",
    "OptionError",
    "Ranking",
    "Report",
    "RidgefindError",
    "StoreError",
    "StoredSheet",
    "compete",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
