"""What upkeep tells its caller."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Failure(NamedTuple):
    """A file or folder that was skipped, and why."""

    path: str
    cause: str


@dataclass
class Report:
    """What one run of indexing did. Paths are from the working folder where they lie below it."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: list[tuple[str, str]] = field(default_factory=list)  # from, to
    removed: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)  # now, or unchanged since they failed
    unsupported: list[Failure] = field(default_factory=list)  # drawings in formats such as DGN
    unreachable: list[Failure] = field(default_factory=list)  # whatever they held is kept
    unchanged: int = 0
    sheets: int = 0  # read in this run
    lettered: int = 0  # sheets whose lettering was read from their ink in this run
    seconds: float = 0.0

    @property
    def skipped(self) -> list[Failure]:
        """Everything that was asked for and is not up to date in the index."""
        return self.failed + self.unsupported + self.unreachable


@dataclass(frozen=True)
class Info:
    """What an index holds."""

    folder: str
    format: int
    drawings: int
    sheets: int
    whole_only: int  # sheets that `similar` sees and `search` does not
    rows: dict[str, int]  # by table
    segments: int
    deleted: int  # sheets whose rows still take room
    bytes: int
    failed: list[Failure]
    unfinished: list[str]  # drawings that a run has not completed
