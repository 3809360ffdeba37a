"""Finding the file of an external reference, inside the indexed folders and nowhere else."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

_SUFFIXES = (".dwg", ".dxf")  # an archive that was converted keeps the old names in its references


class References:
    """The folders that references may lead into, and a record of the places that were tried."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]]) -> None:
        given = [_absolute(Path(folder)) for folder in folders]
        self._real = [folder.resolve() for folder in given]
        self._spellings = given + self._real
        self.tried: list[str] = []

    def find(self, stated: str, host: Path) -> Path | None:
        """The real path of the drawing that a host names, if it lies in one of the folders."""
        for place in _places(stated, _absolute(host).parent):
            # The name is checked first, so that no other disk or server is ever asked about it.
            folder = next(filter(place.is_relative_to, self._spellings), None)
            if folder is None or "\0" in str(place):
                continue
            found = _in_any_case(folder, place.relative_to(folder).parts)
            real = Path(os.path.realpath(found))
            if any(map(real.is_relative_to, self._real)):
                self.tried.append(str(found))
                if os.path.isfile(real):  # noqa: PTH113 - unlike Path's, it takes any name
                    return real
        return None


def _places(stated: str, beside: Path) -> Iterator[Path]:
    """Where to look: as stated, and then as if the drawing's project had been moved."""
    path = PureWindowsPath(stated)
    if not path.stem:
        return
    places = [beside / path.as_posix()]
    names = [name for name in path.parts[bool(path.anchor) :] if name != ".."]
    if len(names) > 1:
        places += [beside.joinpath(*names[-2:]), beside.parent.joinpath(*names[-2:])]
    places.append(beside / path.name)
    places = [place for place in dict.fromkeys(map(_absolute, places)) if place.name]
    for suffix in sorted(_SUFFIXES, key=lambda suffix: suffix != path.suffix.lower()):
        yield from (place.with_suffix(suffix) for place in places)


def _in_any_case(folder: Path, names: Iterable[str]) -> Path:
    """A path below a folder, with each name spelled as on the disk. Windows ignores case."""
    for name in names:
        if not os.path.lexists(folder / name) and os.access(folder, os.R_OK) and folder.is_dir():
            alike = (each.name for each in folder.iterdir() if each.name.lower() == name.lower())
            name = min(alike, default=name)
        folder /= name
    return folder


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
