"""The half of a take-off that keeps it: saving each change, undo, and keeping up with others."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from ridgefind.engine.errors import OptionError, StoreError
from ridgefind.engine.revisions.sheet_ink import SheetInk
from ridgefind.engine.search.filters import Filters
from ridgefind.engine.search.ranking import Ranking
from ridgefind.engine.store.snapshot import Snapshot
from ridgefind.engine.takeoff import storage
from ridgefind.engine.takeoff.count import Count
from ridgefind.engine.takeoff.plan import NamedSymbol, Plan, Sheet, checked_name
from ridgefind.engine.takeoff.records import Work
from ridgefind.engine.takeoff.sheets import Sheets
from ridgefind.engine.takeoff.storage import Stored, TakeoffFile
from ridgefind.engine.takeoff.tallier import Tallier
from ridgefind.index import Index
from ridgefind.searcher import Searcher

_UNDO_STEPS = 200
_INK_KEPT = 60  # a count on more sheets keeps the ink of only those with marks or areas


class _Pinned(Searcher):
    """Searches one snapshot, so that a count is whole even while drawings are being indexed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._pinned = snapshot

    def snapshot(self) -> Snapshot:
        return self._pinned

    def find(self, symbol: NamedSymbol, filters: Filters) -> Ranking:
        if symbol.letters is not None:
            filters = replace(filters, letters=symbol.letters)
        return self.search(symbol.example, like=symbol.like, unlike=symbol.unlike, filters=filters)


class Kept:
    """A plan and its count. Once it has a name, each change is on the disk before it shows.

    A change applies to the newest saved plan, so no process or thread overwrites another's work.
    """

    def __init__(self, index: Index, plan: Plan | None = None) -> None:
        self.index = index
        self.lock = threading.RLock()  # hold it to make several calls with no other thread between
        self._file: TakeoffFile | None = None
        self._stored = Stored("", secrets.token_hex(8), Work(plan or Plan()))
        self._history: list[Work] = []
        self._gesture: object = None  # changes in a row with the same one are undone together
        self._tallier: Tallier | None = None
        self._count: Count | None = None

    @classmethod
    def names(cls, index: Index) -> list[str]:
        """The names of the take-offs and queries that are saved in any shard of an index."""
        return list(storage.files(index.folders))

    @classmethod
    def open(cls, index: Index, name: str) -> Self:
        """A saved take-off, or a saved query as a take-off of one symbol. It searches when used."""
        self = cls(index)
        self._file = storage.find(index.folders, name)
        self._stored = self._file.read()
        return self

    @classmethod
    def delete(cls, index: Index, name: str) -> None:
        """Remove a saved take-off for good, even one that is damaged."""
        storage.find(index.folders, name).delete()

    @property
    def name(self) -> str | None:
        """Its name, once it has been saved."""
        return self._stored.name or None

    @property
    def version(self) -> str:
        """A token that is new after each change, by whomever. It survives a restart."""
        with self.lock:
            self.count()
            return self._stored.version

    @property
    def plan(self) -> Plan:
        """The symbols with their marks, the areas and the filters, as of the last call."""
        return self._stored.work.plan

    @property
    def can_undo(self) -> bool:
        """Whether there is a change to take back."""
        return bool(self._history)

    @property
    def counted_sheets(self) -> list[tuple[str, int]]:
        """The path and page of each sheet that it has counted on, even if that has gone since."""
        return sorted({sheet.place for sheet in self._stored.work.counted})

    def is_saved_as(self, name: str) -> bool:
        """Whether it is on the disk under this name, and nobody has renamed or deleted it."""
        heading = self._file and self._file.heading()
        return bool(heading and heading[0] == name and heading[1] is not None)

    def count(self) -> Count:
        """The count on the index as it is now. Moved and revised drawings are followed first."""
        with self.lock:
            while True:
                self._read_again()
                tallier = self._current_tallier()
                if self._count is not None:
                    return self._count
                before = self._stored
                work, count = tallier.count(tallier.follow(before.work, self._kept_ink), self.name)
                is_revised = work.plan != before.work.plan
                version = secrets.token_hex(8) if is_revised else before.version
                after = before._replace(version=version, work=work)
                try:
                    if work != before.work and not self._write(after):
                        continue
                except OSError:  # an index that cannot be written is followed afresh each time
                    after = after._replace(version=before.version)
                self._stored, self._count = after, count
                if is_revised:
                    self._history.clear()

    def preview(self, plan: Plan) -> Count:
        """The count that another plan would give. Nothing is changed."""
        with self.lock:
            return self._current_tallier().count(Work(plan), self.name)[1]

    def save(self, name: str) -> None:
        """Keep it under a new name from now on. What was saved under an earlier name stays."""
        self._name(name, TakeoffFile.new(self.index.folders[0], name))

    def rename(self, name: str) -> None:
        """Give it another name. This needs no search."""
        self._name(name, self._file or TakeoffFile.new(self.index.folders[0], name))

    def undo(self) -> None:
        """Take back the last change."""
        with self.lock:
            self.count()
            if not self._history:
                raise OptionError("there is nothing to undo")
            if not self._commit(self._history[-1]):
                raise OptionError("someone else has just changed this take-off; nothing was undone")
            self._history.pop()
            self._gesture = None

    def _change(self, change: Callable[[Plan], Plan], gesture: object = None) -> None:
        self._change_work(lambda work: replace(work, plan=change(work.plan)), gesture)

    def _change_work(self, change: Callable[[Work], Work], gesture: object = None) -> None:
        """Count the changed work and save it. If either fails, nothing has changed."""
        with self.lock:
            while True:
                self.count()
                before = self._stored.work
                if self._commit(change(before)):
                    break
            if gesture is None or gesture != self._gesture or not self._history:
                self._history = [*self._history[1 - _UNDO_STEPS :], before]
            self._gesture = gesture

    def _commit(self, work: Work) -> bool:
        work, count = self._current_tallier().count(work, self.name)
        stored = self._stored._replace(version=secrets.token_hex(8), work=work)
        if not self._write(stored):
            return False
        self._stored, self._count = stored, count
        return True

    def _write(self, stored: Stored) -> bool:
        """Save, unless someone else has done so since this take-off was read."""
        if self._file is not None:
            with self._file.lock():
                if self._file.heading()[1] != self._stored.version:
                    return False
                self._file.write(stored)
                self._keep_ink(self._file, stored.work)
        return True

    def _name(self, name: str, file: TakeoffFile) -> None:
        name = checked_name(name)
        with self.lock:
            self.index.snapshot()  # a missing index must not become a folder of queries
            with file.lock():
                self._read_again()
                if name == self.name:
                    return
                if name in self.names(self.index):
                    raise OptionError(f"another take-off is saved as {name}; choose a new name")
                stored = self._stored._replace(name=name, version=secrets.token_hex(8))
                file.write(stored)
                self._keep_ink(file, stored.work)
            self._file, self._stored = file, stored
            self._count = self._count and replace(self._count, name=name)

    def _read_again(self) -> None:
        if self._file is not None and self._file.heading()[1] != self._stored.version:
            self._stored, self._count = self._file.read(), None
            self._history.clear()

    def _current_tallier(self) -> Tallier:
        snapshot = self.index.snapshot()
        if self._tallier is None or self._tallier.sheets.snapshot is not snapshot:
            self._tallier, self._count = Tallier(Sheets(snapshot), _Pinned(snapshot).find), None
        return self._tallier

    def _kept_ink(self, sheet: Sheet) -> SheetInk | None:
        with suppress(StoreError):
            if content := self._file and self._file.ink(sheet):
                return SheetInk.from_bytes(content)
        return None

    def _keep_ink(self, file: TakeoffFile, work: Work) -> None:
        def copy(sheet: Sheet) -> bytes | None:
            ink = self._kept_ink(sheet) or (self._tallier and self._tallier.sheets.ink(sheet))
            return ink.to_bytes() if ink else None

        few = len(work.counted) <= _INK_KEPT
        file.keep_ink(
            work.counted.keys() & (work.counted if few else work.plan.worked_sheets), copy
        )
