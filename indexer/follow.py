"""Making the index's paths follow the archive through links, moves and deletions."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import NamedTuple

from ridgefind.engine.store.drawing import Stamp, digest_of, stamp_at
from ridgefind.engine.store.manifest import Archive
from ridgefind.engine.store.paths import enclosing, first_missing, parent_of, shown_path
from ridgefind.indexer.crawl import Crawl
from ridgefind.indexer.reach import Reach, device_near, is_gone
from ridgefind.indexer.report import Report
from ridgefind.indexer.writer import Writer


class File(NamedTuple):
    """A file that a run must bring up to date."""

    stamp: Stamp
    real_path: str
    aliases: list[str]  # its other names


class Follower:
    """Applies moves and removals to the writer.

    `files` then holds each file once, under the first of its names that goes through no symbolic
    link or, failing that, the first of all. So the name does not depend on the order of past runs.
    """

    def __init__(self, writer: Writer, crawl: Crawl, reach: Reach, report: Report) -> None:
        self._writer, self._crawl, self._reach, self._report = writer, crawl, reach, report
        self.files: dict[str, File] = {}
        self.moved: dict[str, str] = {}  # the old path of each new one
        self._around = reach.beside | reach.covered  # the folders that a shell's `*` has listed
        self._follow_links()
        moves = self._follow_bytes()
        for old, new in self._renamed_archives():
            self._follow_folder(old, new, sure=True)
        for old, place in self._folders_left(moves):
            self._follow_folder(old, place, sure=False)
        self._drop_lost()
        self._note_archives()

    def _move(self, old: str, new: str) -> None:
        self._writer.move(old, new)
        self.moved[new] = old
        self._report.moved.append((shown_path(old), shown_path(new)))

    def _follow_links(self) -> None:
        """Group the names by file, and give each file's entry the first name."""
        stamps, reals = dict(self._crawl.drawings), dict(self._crawl.real_paths)
        linked = dict(self._linked_entries())
        for names in linked.values():
            for name, stamp in names.items():
                if name not in stamps and not self._reach.has_lost(name):
                    stamps[name], reals[name] = stamp, os.path.realpath(name)
        groups: defaultdict[Hashable, list[str]] = defaultdict(list)
        for name in sorted(stamps, key=lambda name: (reals[name] != name, name)):
            groups[stamps[name].identity or reals[name]].append(name)
        for first, *others in groups.values():
            self.files[first] = File(stamps[first], reals[first], others)
        for path, names in linked.items():
            keys = (stamp.identity or os.path.realpath(name) for name, stamp in names.items())
            first = next((groups[key][0] for key in keys if key in groups), path)
            if path not in self.files and first not in self._writer.drawings:
                self._move(path, first)
        for alias in (alias for file in self.files.values() for alias in file.aliases):
            self._writer.remove(alias)

    def _linked_entries(self) -> Iterator[tuple[str, dict[str, Stamp]]]:
        """The entries that share a name or a file with the crawl, and their names that exist."""
        met, locate = self._crawl.drawings, self._writer.locate
        identities = {stamp.identity for stamp in met.values()} - {None}
        inodes, reals = (
            {stamp.inode for stamp in met.values()},
            set(self._crawl.real_paths.values()),
        )
        for path, entry in self._writer.drawings.items():
            names = [path, *map(locate, entry.aliases)]
            shared = any(name in met for name in names)
            same_path = (locate(entry.target) if entry.target else path) in reals
            if shared or same_path or (entry.stamp.inode and entry.stamp.inode in inodes):
                found = {
                    name: stamp for name in names if (stamp := met.get(name) or stamp_at(name))
                }
                if shared or same_path or any(s.identity in identities for s in found.values()):
                    yield path, found

    def _follow_bytes(self) -> list[tuple[str, str]]:
        """Move each vanished drawing to a new path that has its bytes."""
        drawings = self._writer.drawings
        arrivals = {path: file.stamp for path, file in self.files.items() if path not in drawings}
        sizes = {stamp.size for stamp in arrivals.values()}
        vanished: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for old, entry in sorted(drawings.items()):
            if entry.stamp.size in sizes and old not in self.files and not stamp_at(old):
                vanished[entry.stamp.size][entry.digest].append(old)
        moves = []
        for new, stamp in arrivals.items():
            with contextlib.suppress(OSError):  # a worker will meet the same error, and report it
                if stamp.size in vanished and (twins := vanished[stamp.size][digest_of(new)]):
                    old = max(twins, key=lambda twin: _common_names(twin, new))
                    twins.remove(old)
                    drawings[old].stamp = stamp
                    self._move(old, new)
                    moves.append((old, new))
        return moves

    def _renamed_archives(self) -> list[tuple[str, str]]:
        """The old and new paths of indexed folders whose inodes the crawl has met elsewhere."""
        beside = {folder: stamp for folder in self._around if (stamp := stamp_at(folder))}
        places = {stamp[3:]: path for path, stamp in (beside | self._crawl.folders).items()}
        return [
            (old, places[archive[1:]])
            for old, archive in self._writer.archives.items()
            if archive.inode and places.get(archive[1:], old) != old
            if device_near(old) == archive.device
        ]

    def _folders_left(self, moves: list[tuple[str, str]]) -> list[tuple[str, str | None]]:
        """The gone or emptied folders that drawings have left, outermost first, and where to."""
        left: dict[str, str | None] = {}
        for old, new in moves:
            top = parent_of(first_missing(old))
            if not _is_empty(top):
                if top == parent_of(old):
                    self._reach.beside.add(top)
                top = first_missing(old)
            for folder in (str(each) for each in Path(old).parents if enclosing(str(each), {top})):
                rest = old.removeprefix(folder)
                left[folder] = left.get(folder) or (
                    new[: -len(rest)] if new.endswith(rest) else None
                )
        return sorted(left.items(), key=lambda pair: pair[0])

    def _follow_folder(self, old: str, new: str | None, *, sure: bool) -> None:
        """If a folder has moved, let its revised drawings follow it, and drop the deleted ones.

        It has moved if at least half of its drawings have turned up or, given its inode, if any
        has. Less may only mean that someone has copied from a share that is now offline.
        """
        if enclosing(old, self._reach.vacated):
            return
        inside, drawings = old.rstrip(os.sep) + os.sep, self._writer.drawings
        gone = [path for path in drawings if path.startswith(inside) and is_gone(path)]
        places = {path: new + path.removeprefix(old) for path in gone} if new else {}
        found = {path: place for path, place in places.items() if stamp_at(place)}
        turned_up = len(found) + sum(path.startswith(inside) for path in self.moved.values())
        if turned_up and (sure or turned_up >= len(gone) - len(found)):
            self._reach.vacated.add(old)
            for path, place in found.items():
                unseen = place not in self._crawl.drawings and not self._reach.has_lost(place)
                if place not in drawings and (place in self.files or unseen):
                    self._move(path, place)

    def _drop_lost(self) -> None:
        writer, met = self._writer, self._crawl.drawings

        def is_lost(path: str) -> bool:
            return path not in met and path not in self.files and self._reach.has_lost(path)

        writer.drop_aliases(is_lost)
        for path in filter(is_lost, sorted(writer.drawings.keys() | writer.unfinished.keys())):
            entry = writer.drawings.get(path)
            writer.drop_name(path)
            if entry and not entry.failure:
                if (now := writer.locate(entry.path)) == path:
                    self._report.removed.append(shown_path(path))
                else:
                    self._report.moved.append((shown_path(path), shown_path(now)))

    def _note_archives(self) -> None:
        """Record the folders that this run was given, and forget those that hold nothing."""
        # The folder that an upgrade has guessed has neither a device nor an inode.
        archives = {path: each for path, each in self._writer.archives.items() if any(each[1:])}
        named = self._crawl.roots & self._crawl.folders.keys()
        for folder in named | self._around:
            if stamp := stamp_at(folder):
                was_named = folder in archives and archives[folder].named
                archives[folder] = Archive(folder in named or was_named, stamp.device, stamp.inode)
        folders = {parent_of(path) for path in (*self._writer.drawings, *self._crawl.drawings)}
        holders = folders | {str(above) for folder in folders for above in Path(folder).parents}
        self._writer.archives = {path: each for path, each in archives.items() if path in holders}


def _common_names(first: str, second: str) -> list[bool]:
    """Which parts of two paths agree, from the files' names upwards."""
    pairs = zip(reversed(Path(first).parts), reversed(Path(second).parts), strict=False)
    return [one == other for one, other in pairs]


def _is_empty(folder: str) -> bool:
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        return not any(listing)
    return False
