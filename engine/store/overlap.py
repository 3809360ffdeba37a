"""Which drawings several shards hold in common, so that each is counted once.

Two entries are one drawing if they have one path, if their paths lead to one file, or if one path
has gone and its drawing is found to have moved to the other. Two copies of a file are two drawings,
as they are in a single index.
"""

import os
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ridgefind.engine.store.drawing import DrawingEntry, stamp_at
from ridgefind.engine.store.shard import Shard


class _Held(NamedTuple):
    """A drawing in the shard with this number."""

    number: int
    path: str
    entry: DrawingEntry
    traces: list[Hashable]  # what the drawing would keep if it moved


def superseded(shards: Sequence[Shard]) -> list[set[str]]:
    """The paths of the drawings, in each shard, that another shard holds in a better state."""
    hidden: list[set[str]] = [set() for _ in shards]
    claims: defaultdict[Hashable, set[int]] = defaultdict(set)
    for number, path, entry, traces in sorted(_suspects(shards), key=_precedence):
        stamp = stamp_at(path)
        names: list[Hashable] = [path, stamp.identity or path] if stamp else [path]
        sought = names if stamp else [*names, *traces, entry.digest or path]
        if any(claims[key] - {number} for key in sought):
            hidden[number].add(path)
        else:
            for key in (*names, *traces, *([entry.digest] if stamp else [])):
                claims[key].add(number)
    return hidden


def _suspects(shards: Sequence[Shard]) -> list[_Held]:
    """The drawings that have anything in common with one in another shard. No file is looked at."""
    if len(shards) < 2:
        return []
    holders: defaultdict[Hashable, set[int]] = defaultdict(set)
    everything = []
    for number, shard in enumerate(shards):
        inodes = {shard.locate(path): each[1:] for path, each in shard.manifest.archives.items()}
        for path, entry in shard.drawings.items():
            name, archive, stamp = os.path.split(path)[1], shard.archive_of(path), entry.stamp
            traces: list[Hashable] = [(entry.digest, stamp.written, name), stamp.identity or path]
            if (folder := inodes.get(archive)) and folder[1]:
                traces.append((folder, path.removeprefix(archive)))
            real = shard.locate(entry.target) if entry.target else path
            keys = (real, name, stamp.inode or name, entry.digest or name)
            everything.append((_Held(number, path, entry, traces), keys))
            for key in keys:
                holders[key].add(number)
    return [held for held, keys in everything if any(len(holders[key]) > 1 for key in keys)]


def _precedence(held: _Held) -> tuple[object, ...]:
    """First the entries that match their files, under their real names, and then the newest."""
    entry, path = held.entry, held.path
    if entry.seems_to_match(path):
        return (
            0,
            entry.whole_only,
            entry.outdated,
            not entry.ocr,
            os.path.realpath(path) != path,
            path,
        )
    return 1, stamp_at(path) is None, entry.whole_only, -entry.read_at, path
