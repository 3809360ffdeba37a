"""Where, and in what poses, a search may find hits."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from ridgefind.engine.arrays import Box, Doubles, Flags
from ridgefind.engine.errors import OptionError
from ridgefind.engine.text.globs import TextGlob


@dataclass(frozen=True)
class Filters:
    """Limits on a search. The defaults allow every sheet, and any pose from 1/8 to 8 times."""

    paths: Sequence[str] = ()  # keep drawings whose path, name or any folder matches a glob
    skip_paths: Sequence[str] = ()
    pages: Collection[int] | None = None
    area: Box | None = None  # keep hits centred here, in fractions of the page
    skip_areas: Sequence[Box] = ()
    angles: Sequence[float] = ()  # degrees, counter-clockwise
    angle_tolerance: float = 5.0
    scale: tuple[float, float] = (1 / 8, 8.0)
    mirrored: bool | None = None
    text: str | None = None  # keep hits whose tag matches this glob

    def __post_init__(self) -> None:
        if isinstance(self.paths, str) or isinstance(self.skip_paths, str):
            raise OptionError("paths are a list of globs, such as ['*.pdf']")
        if not 0 < self.scale[0] <= self.scale[1] < math.inf:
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

    def allows_sheet(self, path: str, page: int) -> bool:
        """Whether to search this sheet."""
        return (
            (self.pages is None or page in self.pages)
            and (not self.paths or _matches(path, self.paths))
            and not _matches(path, self.skip_paths)
        )

    def allows_places(self, centres: Doubles) -> Flags:
        """Which of the points (n, 2), in fractions of the page, are in the searched area."""

        def inside(area: Box) -> Flags:
            return np.all((centres >= area[:2]) & (centres <= area[2:]), axis=1)

        allowed = inside(self.area) if self.area else np.ones(len(centres), bool)
        for area in self.skip_areas:
            allowed &= ~inside(area)
        return allowed


def _matches(path: str, globs: Sequence[str]) -> bool:
    """Whether any glob matches a run of the path's parts: `old`, `*.pdf`, `plant/unit-?`."""
    whole = f"/{Path(path).absolute().as_posix()}/"
    parts = (Path(glob).as_posix().strip("/") for glob in globs)
    return any(f"/{part}/" in whole or fnmatch(whole, f"*/{part}/*") for part in parts)
