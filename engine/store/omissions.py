"""What a count over an index leaves out, or takes from drawings that are no longer the same."""

import threading
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ridgefind.engine.store.catalog import Kind
from ridgefind.engine.store.drawing import DrawingEntry, reference_stamp, stamp_at
from ridgefind.engine.store.paths import enclosing, first_missing, shown_path
from ridgefind.engine.store.shard import Shard

SkipKind = Literal["failed", "unsupported", "unreachable", "unread"]

_LOOKING_SECONDS = 1.0  # a slow or dead share may delay an answer by no more than this


class Omission(NamedTuple):
    """A drawing or a folder that a count may be wrong about.

    The kinds "failed", "unsupported", "unreachable" and "unread" could not be indexed as they are.
    "changed" and "missing" are counted as they were when they were indexed. "undrawn" lacks
    external references or parts. "unchecked" says that the disk was too slow to look at them all.
    """

    path: str
    kind: SkipKind | Literal["changed", "missing", "undrawn", "unchecked"]
    cause: str


class _Indexed(NamedTuple):
    shard: Shard
    path: str
    entry: DrawingEntry


def omissions(shards: Sequence[Shard], hidden: Sequence[set[str]]) -> list[Omission]:
    """The omissions of some shards, less each one's `hidden` drawings, by kind and path."""
    found: list[Omission] = []
    indexed: list[_Indexed] = []
    for shard, superseded in zip(shards, hidden, strict=True):
        others = [other.drawings for other in shards if other is not shard]
        for record in shard.catalog.all_json(Kind.SKIPPED):
            path = shard.locate(record["path"])
            if not any(path in drawings for drawings in others):
                found.append(Omission(path, record["kind"], record["cause"]))
        for path, entry in shard.drawings.items():
            if path in superseded:
                continue
            if entry.failure:
                found.append(Omission(path, "failed", entry.failure))
                continue
            indexed.append(_Indexed(shard, path, entry))
            if entry.undrawn:
                cause = f"not drawn: {', '.join(entry.undrawn)}"
                found.append(Omission(path, "undrawn", cause))
    found += _differences(indexed)
    shown = {each._replace(path=shown_path(each.path)) for each in found}
    return sorted(shown, key=lambda each: (each.kind, each.path, each.cause))


def _differences(waiting: list[_Indexed]) -> list[Omission]:
    """Compare drawings with the disk, in a thread that can be left behind if the disk hangs."""
    found: list[Omission] = []
    missing: set[str] = set()
    enough = threading.Event()

    def look() -> None:
        while waiting and not enough.is_set():
            shard, path, entry = waiting[-1]
            if missing and enclosing(path, missing):
                pass
            elif not (same := entry.seems_to_match(path)) and stamp_at(path) is None:
                missing.add(place := first_missing(path))
                found.append(Omission(place, "missing", "gone or offline since it was indexed"))
            elif not same:
                found.append(Omission(path, "changed", "changed since it was indexed"))
            elif any(reference_stamp(shard.locate(p)) != s for p, s in entry.references.items()):
                cause = "an external reference has changed since it was indexed"
                found.append(Omission(path, "changed", cause))
            waiting.pop()

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    thread.join(_LOOKING_SECONDS)
    enough.set()
    if not (left := waiting.copy()):
        return found
    cause = f"the disk was too slow to see whether {len(left):,} of the drawings have changed"
    return [*found, Omission(left[-1].shard.archive_of(left[-1].path), "unchecked", cause)]
