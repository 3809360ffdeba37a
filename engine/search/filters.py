"""Where, and in what poses, a search may find hits."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags
from ridgefind.engine.errors import OptionError
from ridgefind.engine.store.snapshot import StoredSheet
from ridgefind.engine.text.globs import TextGlob


@dataclass(frozen=True)
class Filters:
    """Limits on a search. The defaults allow every sheet, and any pose at any size."""

    paths: Sequence[str] = ()  # keep drawings whose path, name or any folder matches a glob
    skip_paths: Sequence[str] = ()
    pages: Collection[int] | None = None
    area: Box | None = None  # keep hits centred here, in fractions of the page
    skip_areas: Sequence[Box] = ()
    angles: Sequence[float] = ()  # degrees, counter-clockwise
    angle_tolerance: float = 5.0
    scale: tuple[float, float] | None = None
    mirrored: bool | None = None
    text: str | None = None  # keep hits whose tag matches this glob
    same_colour: bool = False  # keep hits drawn in the example's colour
    letters: bool | None = None  # whether lettering inside is part of the symbol; None to judge

    def __post_init__(self) -> None:
        if isinstance(self.paths, str) or isinstance(self.skip_paths, str):
            raise OptionError("paths are a list of globs, such as ['*.pdf']")
        if self.scale and not 0 < self.scale[0] <= self.scale[1] < math.inf:
            raise OptionError("a scale range is two positive numbers, the lower first")
        if not (self.angle_tolerance >= 0 and all(map(math.isfinite, self.angles))):
            raise OptionError("angles are numbers of degrees, and their tolerance is not negative")
        if self.text is not None:
            TextGlob(self.text)
        for x0, y0, x1, y1 in [*self.skip_areas, *([self.area] if self.area else [])]:
            if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
                raise OptionError("an area is left, top, right, bottom, as fractions from 0 to 1")

    @property
    def limits_sheets(self) -> bool:
        """Whether some sheets may be left out whole."""
        return bool(self.paths or self.skip_paths) or self.pages is not None

    def allows_sheet(self, sheet: StoredSheet) -> bool:
        """Whether to search this sheet."""
        return (
            (self.pages is None or sheet.page in self.pages)
            and (not self.paths or _matches(sheet, self.paths))
            and not _matches(sheet, self.skip_paths)
        )

    def allows_places(self, centres: Doubles) -> Flags:
        """Which of the points (n, 2), in fractions of the page, are in the searched area."""

        def inside(area: Box) -> Flags:
            return np.all((centres >= area[:2]) & (centres <= area[2:]), axis=1)

        allowed = inside(self.area) if self.area else np.ones(len(centres), bool)
        for area in self.skip_areas:
            allowed &= ~inside(area)
        return allowed

    def allowed_poses(self, turns: Doubles, symmetries: Doubles) -> tuple[Doubles, Flags]:
        """Which poses are allowed, given as rows of degrees, scale and −1 for a mirror.

        A symmetric symbol lies in several poses at once. Also returns the plainest that is allowed.
        """
        mirrors = turns[:, 2:] * symmetries[:, 1]
        angles = (turns[:, :1] + turns[:, 2:] * symmetries[:, 0]).round(1) % 360
        allowed = np.ones(angles.shape, bool)
        if self.angles:
            apart = abs((angles[..., None] - np.array(self.angles) + 180) % 360 - 180)
            allowed &= (apart <= self.angle_tolerance).any(axis=2)
        if self.mirrored is not None:
            allowed &= (mirrors < 0) == self.mirrored
        if self.scale:
            allowed &= (turns[:, 1:2] >= self.scale[0]) & (turns[:, 1:2] <= self.scale[1])
        best = (
            np.arange(len(turns)),
            ((angles + 7) % 360 - 200 * mirrors - 999 * allowed).argmin(axis=1),
        )
        return np.column_stack([angles[best].round(1), turns[:, 1], mirrors[best]]), allowed[best]


def _matches(sheet: StoredSheet, globs: Sequence[str]) -> bool:
    """Whether a glob matches a run of the path's parts within the archive: `old`, `*.pdf`, `a/b-?`.

    A path from the working folder or from the root matches too, but no folder above the archive.
    """
    inner = f"/{sheet.archive_path}/"
    wholes = [f"{path.as_posix()}/" for path in (Path(sheet.path), Path(sheet.path).absolute())]
    for glob in (Path(each).as_posix().rstrip("/") for each in globs):
        if f"/{glob}/" in inner or fnmatch(inner, f"*/{glob}/*"):
            return True
        anchored = "/" in glob and not glob.startswith("*")
        if anchored and any(
            each.startswith(f"{glob}/") or fnmatch(each, f"{glob}/*") for each in wholes
        ):
            return True
    return False
