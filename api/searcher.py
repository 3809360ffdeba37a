"""The reading half of an index."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ridgefind.engine.errors import ExampleError, OptionError

if TYPE_CHECKING:
    from ridgefind.engine.arrays import Box, Bytes
    from ridgefind.engine.example import Example, Source
    from ridgefind.engine.search.filters import Filters
    from ridgefind.engine.search.ranking import Ranking
    from ridgefind.engine.store.snapshot import Snapshot, StoredSheet

PathName = str | os.PathLike[str]


class Searcher:
    """Searches one index, or several shards as one. It may be shared between threads.

    The folder defaults to `RIDGEFIND_INDEX`, or else `.ridgefind`. The engine is imported by the
    methods that need it, so that upkeep which finds nothing to do starts at once.
    """

    def __init__(self, folder: PathName | None = None, *shards: PathName) -> None:
        first = folder or os.environ.get("RIDGEFIND_INDEX") or ".ridgefind"
        self.folders = tuple(Path(each).absolute() for each in (first, *shards))
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the index's files. They open again on the next use."""
        with self._lock:
            if self._snapshot is not None:
                self._snapshot.close()
            self._snapshot = None

    def snapshot(self) -> "Snapshot":
        """A consistent view of what is committed now. An older one lives while it is in use."""
        from ridgefind.engine.store.snapshot import Snapshot

        with self._lock:
            if self._snapshot is None or self._snapshot.stale:
                self._snapshot = Snapshot(self.folders)
            return self._snapshot

    def search(
        self,
        example: "Example | Source",
        *,
        top: int | None = None,
        like: "Sequence[Example | Source]" = (),
        unlike: "Sequence[Example | Source]" = (),
        filters: "Filters | None" = None,
    ) -> "Ranking":
        """Find every occurrence of a symbol, or the `top` best matches however weak.

        `like` are more examples of the symbol, and `unlike` are symbols to tell it from.
        """
        from ridgefind.engine.example import Example
        from ridgefind.engine.search.filters import Filters
        from ridgefind.engine.search.search import search

        if top is not None and top < 1:
            raise OptionError("top must be at least 1")
        return search(
            self.snapshot(),
            Example.load(example),
            top=top,
            like=[Example.load(each) for each in like],
            unlike=[Example.load(each) for each in unlike],
            filters=filters or Filters(),
        )

    def count(
        self,
        examples: "Mapping[str, Example | Source] | Iterable[Example | Source]",
        filters: "Filters | None" = None,
    ) -> "dict[str, Ranking]":
        """Search for several symbols at once, giving each spot to the one that fits it best.

        The result is keyed like `examples` or, for a list, by each example's name.
        """
        from ridgefind.engine.example import Example
        from ridgefind.engine.search.filters import Filters
        from ridgefind.engine.search.ranking import compete
        from ridgefind.engine.search.search import search

        if isinstance(examples, Mapping):
            named = {name: Example.load(each) for name, each in examples.items()}
        else:
            loaded = [Example.load(each) for each in examples]
            named = {example.name: example for example in loaded}
            if len(named) < len(loaded):
                raise OptionError("two examples have one name; pass a dict of names to examples")
        snapshot, rankings = self.snapshot(), {}
        for name, example in named.items():
            try:
                rankings[name] = search(snapshot, example, filters=filters or Filters())
            except ExampleError as error:
                raise ExampleError(f"{name}: {error}") from error
        return compete(rankings)

    def sheets(self) -> "list[StoredSheet]":
        """Every indexed sheet."""
        return self.snapshot().sheets()

    def example(self, path: PathName, page: int, box: "Box") -> "Example":
        """Cut an example out of an indexed sheet. The drawing itself is not needed."""
        from ridgefind.engine.example import Example, pixel_box

        snapshot = self.snapshot()
        sheet = _find(snapshot, path, page)
        layers, pixels = snapshot.layers(sheet.id), pixel_box(box, sheet.size, sheet.pixels)
        ink, shade, pens = layers.images(pixels)
        return Example(ink, sheet.path, sheet.dpi, shade, pens)

    def picture(
        self,
        path: PathName,
        page: int,
        box: "Box | None" = None,
        longest: int = 256,
        *,
        colour: bool = False,
    ) -> "Bytes":
        """A picture of an indexed sheet, or of a box on it, `longest` pixels long: grey, or RGB.

        The box is cut to the page.
        """
        from ridgefind.engine.example import pixel_box

        snapshot = self.snapshot()
        sheet = _find(snapshot, path, page)
        x0, y0, x1, y1 = pixel_box(box or (0, 0, *sheet.size), sheet.size, sheet.pixels)
        zoom = longest / max(x1 - x0, y1 - y0)
        width, height = (max(1, round(side * zoom)) for side in (x1 - x0, y1 - y0))
        return snapshot.layers(sheet.id).picture((x0, y0, x1, y1), width, height, colour=colour)


def _find(snapshot: "Snapshot", path: PathName, page: int) -> "StoredSheet":
    sheet = snapshot.find(os.fspath(path), page)
    if sheet is None:
        raise ExampleError(f"page {page} of that drawing is not in the index")
    return sheet
