"""The export options that `search` and `takeoff run` share, and the note of what was left out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ridgefind.cli.terminal import note, option

if TYPE_CHECKING:
    from ridgefind import Index
    from ridgefind.exports import Kind
    from ridgefind.takeoff import Count, Split

XlsxOption = Annotated[
    Path | None, option("--xlsx", "FILE.xlsx", "Export a workbook of totals and hits.")
]
HtmlOption = Annotated[Path | None, option("--html", "FILE.html", "Export a report with pictures.")]
MarkedOption = Annotated[
    Path | None, option("--marked", "DIR", "Export PDF copies with the hits marked.")
]
CocoOption = Annotated[Path | None, option("--coco", "FILE.json", "Export a COCO data set.")]

_MOST_NOTES = 8  # lines about what was left out, so that the count stays on the screen


def checked_targets(wanted: "Mapping[Kind, Path | None]") -> "dict[Kind, Path]":
    """The exports that were asked for. A bad target is refused before any search."""
    from ridgefind.exports import check_target

    targets = {kind: target for kind, target in wanted.items() if target}
    for kind, target in targets.items():
        check_target(kind, target)
    return targets


def write_exports(
    index: "Index", count: "Count", targets: "Mapping[Kind, Path]", by: "Split | None"
) -> None:
    """Write each export, and say so."""
    from ridgefind.exports import export

    for kind, target in targets.items():
        export(index, count, kind, target, by)
        note(f"Wrote {target}")


def note_left_out(index: "Index", count: "Count | None" = None) -> None:
    """Say what a count has left out, or has taken from drawings that have changed since."""
    from ridgefind.exports import LEFT_OUT, left_out

    lines: Sequence[str] = left_out(index, count)
    if lines:
        note(f"{LEFT_OUT}:")
    for line in lines[:_MOST_NOTES]:
        note(f"  {line}")
    if len(lines) > _MOST_NOTES:
        note(f"  and {len(lines) - _MOST_NOTES:,} more, which --xlsx and --html list")
