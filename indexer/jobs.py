"""What passes between the writer and the workers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ridgefind.engine.store.rows import Description

SECONDS_A_SHEET = 300.0  # several times what an A0 scan at 600 dpi or a dense DXF takes
MEGABYTES_A_WORKER = 8192


class Limits(NamedTuple):
    """What one sheet may cost before its worker is killed."""

    seconds: float = SECONDS_A_SHEET
    megabytes: int = MEGABYTES_A_WORKER


class Job(NamedTuple):
    """Some pages of a drawing. The first job has none: it counts them, and reads a short file."""

    path: str
    whole_only: bool
    pages: range | None = None


class DescribedSheet(NamedTuple):
    """A sheet, ready to be stored."""

    facts: dict[str, Any]  # page, size, dpi, pixels and block
    labels: bytes  # JSON, deflated
    description: Description

    @property
    def page(self) -> int:
        """The page, counted from 1."""
        return self.facts["page"]

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        tables = self.description.tables.values()
        arrays = [array for rows in tables for array in (rows.records, *rows.codes)]
        return len(self.description.layers) + len(self.labels) + sum(a.nbytes for a in arrays)


class Survey(NamedTuple):
    """What the first job learns of a drawing."""

    digest: str
    pages: int


class Fault(NamedTuple):
    """Why a job failed. A lasting fault will recur for as long as the file stays the same."""

    cause: str
    lasting: bool = True


@dataclass
class Outcome:
    """What came of a job."""

    job: Job
    survey: Survey | None = None
    sheets: list[DescribedSheet] = field(default_factory=list)
    fault: Fault | None = None
