"""What passes between the writer and the workers."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ridgefind.engine.store.head import FORMAT
from ridgefind.engine.store.rows import Description

SECONDS_A_SHEET = 300.0  # several times what an A0 scan at 600 dpi or a dense DXF takes
MEGABYTES_A_WORKER = 8192


class Limits(NamedTuple):
    """What one sheet may cost before its worker is killed."""

    seconds: float = SECONDS_A_SHEET
    megabytes: int = MEGABYTES_A_WORKER


class Options(NamedTuple):
    """What a run of indexing is asked for. See `Index.add`."""

    whole_only: bool = False
    retry: bool = False
    ocr: bool = False
    rebuild: bool = False


class Job(NamedTuple):
    """Some pages of a drawing. The first job has none: it counts them, and reads a short file."""

    path: str
    whole_only: bool
    pages: range | None = None
    places: tuple[str, ...] = ()  # the folders and files into which references may be followed


class InkJob(NamedTuple):
    """Work on a sheet as an index has stored it, for which the drawing is not needed."""

    path: str
    task: Literal["describe", "ocr"]
    id: int
    facts: dict[str, Any]
    labels: bytes
    layers: bytes
    whole_only: bool = False
    format: int = FORMAT  # of the index that the layers come from


AnyJob = Job | InkJob


class DescribedSheet(NamedTuple):
    """A sheet, ready to be stored."""

    facts: dict[str, Any]  # page, size, dpi, pixels and block
    labels: bytes  # see `pack_labels`
    description: Description
    undrawn: tuple[str, ...] = ()
    references: tuple[tuple[str, list[int] | None], ...] = ()  # each with its `reference_stamp`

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
    """Why a job failed. Only a reader's refusal of the file is lasting: all else is tried again."""

    cause: str
    lasting: bool = False


Answer = Survey | DescribedSheet | Fault | bytes


@dataclass
class Outcome:
    """What came of a job."""

    job: AnyJob
    survey: Survey | None = None
    sheets: list[DescribedSheet] = field(default_factory=list)
    labels: bytes = b""  # with the lettering that was read
    fault: Fault | None = None

    def take(self, answer: Answer) -> None:
        """Add one of a worker's answers."""
        match answer:
            case DescribedSheet():
                self.sheets.append(answer)
            case Survey():
                self.survey = answer
            case Fault():
                self.fault = answer
            case bytes():
                self.labels = answer
