"""The three forms of a drawing's path: absolute, as the index stores it, and as it is shown."""

import os
from collections.abc import Container
from pathlib import Path

PathName = str | os.PathLike[str]


def stored_path(path: PathName, folder: PathName) -> str:
    """A path relative to an index's folder, so that the two can move together.

    It has forward slashes on every system. A path on another drive stays absolute.
    """
    try:
        relative = os.path.relpath(path, folder)
    except ValueError:
        relative = os.fspath(Path(path).absolute())
    return relative.replace(os.sep, "/")


def absolute_path(stored: str, folder: PathName) -> str:
    """Undo `stored_path`."""
    return os.path.normpath(os.path.join(folder, stored))  # noqa: PTH118 (Path is 5 times slower)


def shown_path(absolute: str, working_folder: str = "") -> str:
    """A path with forward slashes, and from the working folder if it lies below that."""
    start = working_folder or os.getcwd()  # noqa: PTH109 (making a Path takes longer)
    return absolute.removeprefix(start + os.sep).replace(os.sep, "/")


def canonical(path: PathName) -> str:
    """One absolute name for a file or folder, however it was reached. A link to a file stays."""
    given = Path(path).absolute()
    if given.is_symlink() and given.is_file():
        return str(given.parent.resolve() / given.name)
    return os.path.realpath(given)


def names_of(path: PathName) -> tuple[str, str]:
    """The names that the index may know a path by: through a link inside an archive, or not."""
    return os.path.normpath(Path(path).absolute()), canonical(path)


def parent_of(path: str) -> str:
    """The folder that holds an absolute path."""
    return os.path.split(path)[0]


def enclosing(path: str, places: Container[str]) -> str | None:
    """The nearest of `places` that is this path or a folder above it."""
    while path not in places:
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def outermost(path: str, places: Container[str]) -> str | None:
    """The farthest of `places` that is this path or a folder above it."""
    found, name = None, "."
    while name:
        if path in places:
            found = path
        path, name = os.path.split(path)
    return found


def first_missing(path: str) -> str:
    """The outermost folder above a missing path that is missing too, or else that path."""
    while (parent := parent_of(path)) != path and not os.path.exists(parent):  # noqa: PTH110
        path = parent
    return path
