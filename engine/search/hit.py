"""What a search returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ridgefind.engine.arrays import Box

Spot = tuple[str, int, Box]


@dataclass(frozen=True, slots=True)
class Hit:
    """A scored pose: mirror the example if `mirrored`, turn it by `angle`, then `scale` it."""

    path: str
    page: int  # from 1
    box: Box  # round the matched ink, in the sheet's own unit, from its top left corner
    page_size: tuple[float, float]
    angle: float  # degrees counter-clockwise, from 0 up to 360
    scale: float  # of physical sizes
    mirrored: bool  # left to right
    score: float  # from 0 to 1
    text: str | None  # its tag, where the sheet has text
    measures: Mapping[str, float] = field(compare=False)  # what was fused, each from 0 to 1

    @property
    def spot(self) -> Spot:
        """Which hit this is, whatever its score."""
        return self.path, self.page, self.box
