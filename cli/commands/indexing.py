"""The commands that build an index and keep it: index, remove, info, check and compact."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import ridgefind
from ridgefind.cli.terminal import (
    IndexOption,
    JsonOption,
    Status,
    complain,
    console,
    counted,
    note,
    progress,
    shown,
    table,
    write_json,
)

if TYPE_CHECKING:
    from ridgefind.index import Failure, Info, Report

app = typer.Typer()

_Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH", readable=False, help="Drawings, or folders of them.")
]


@app.command()
def index(
    paths: _Paths,
    folder: IndexOption = None,
    whole_only: Annotated[
        bool, typer.Option("--whole-only", help="Index only what `similar` needs.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes to read with. Default: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask scheduler's workers.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Read again the files that failed before.")
    ] = False,
    ocr: Annotated[
        bool, typer.Option("--ocr", help="Also read the lettering in the ink. Needs the ocr extra.")
    ] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Start the index afresh, but keep your saved work.")
    ] = False,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Give up on a sheet after this long.")
    ] = None,
    memory_limit: Annotated[
        int | None, typer.Option(metavar="MB", help="Give up on a sheet that needs more memory.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Index drawings and folders of them, or catch up with what changed there.

    The exit status is 3 if any file was skipped.

    \b
    Example:
      ridgefind index drawings/ scans/plant-4.tif
    """
    with progress("Indexing sheets") as update:
        report = ridgefind.Index(folder).add(
            paths,
            whole_only=whole_only,
            workers=workers,
            scheduler=scheduler,
            progress=update,
            retry=retry,
            ocr=ocr,
            rebuild=rebuild,
            time_limit=time_limit,
            memory_limit=memory_limit,
        )
    _name_skipped(report)
    if as_json:
        write_json([_record(report)])
    else:
        print(_summary(report))
    raise typer.Exit(Status.SKIPPED_FILES if report.skipped else Status.SUCCESS)


@app.command()
def remove(
    paths: _Paths,
    folder: IndexOption = None,
) -> None:
    """Take drawings, or folders of them, out of the index. The files stay.

    \b
    Example:
      ridgefind remove drawings/superseded/
    """
    print(f"Removed {counted(len(ridgefind.Index(folder).remove(paths)), 'drawing')}.")


@app.command()
def info(folder: IndexOption = None, as_json: JsonOption = False) -> None:
    """Say what the index holds, and which files it could not read.

    \b
    Example:
      ridgefind info --json
    """
    held = ridgefind.Index(folder).info()
    if as_json:
        write_json([_record(held)])
        return
    counts = {
        "drawings": held.drawings,
        "sheets": held.sheets,
        "sheets for `similar` only": held.whole_only,
        "regions": held.rows.get("regions", 0),
        "segments": held.segments,
        "deleted sheets to merge away": held.deleted,
    }
    rows = [(name, f"{count:,}") for name, count in counts.items() if count or name == "sheets"]
    rows += [("size", _megabytes(held)), ("format", str(held.format))]
    console().print(table("index", f">{held.folder}", rows=rows))
    for path, cause in held.failed:
        print(shown(f"failed: {path}: {cause}"))
    for path in held.unfinished:
        print(shown(f"unfinished: {path}"))


@app.command()
def check(folder: IndexOption = None) -> None:
    """Verify every checksum, and that the vectors and the catalog agree.

    \b
    Example:
      ridgefind check --index plant.ridgefind
    """
    held = ridgefind.Index(folder).check()
    print(f"The index is sound: {counted(held.sheets, 'sheet')}, {_megabytes(held)}.")


@app.command()
def compact(folder: IndexOption = None) -> None:
    """Give back the room that removed and changed drawings took.

    \b
    Example:
      ridgefind compact
    """
    opened = ridgefind.Index(folder)
    before, after = opened.info(), opened.compact()
    segments = counted(after.segments, "segment")
    print(f"Compacted from {_megabytes(before)} to {_megabytes(after)}, in {segments}.")


def _name_skipped(report: "Report") -> None:
    for path, cause in report.failed + report.unreachable:
        complain(f"{path}: {cause}")
    by_cause = defaultdict(list)
    for path, cause in report.unsupported:
        by_cause[cause].append(path)
    for cause, paths in by_cause.items():
        complain(f"{cause} ({counted(len(paths), 'file')}):")
        for path in paths:
            note(f"  {path}")


def _summary(report: "Report") -> str:
    counts = {
        "added": len(report.added),
        "changed": len(report.changed),
        "moved": len(report.moved),
        "removed": len(report.removed),
        "unchanged": report.unchanged,
        "failed": len(report.failed),
        "unsupported": len(report.unsupported),
        "unreachable": len(report.unreachable),
    }
    if not any(counts.values()):
        return "Found no drawings there."
    drawings = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    read = counted(report.sheets, "sheet")
    if report.lettered:
        read += f", and the lettering of {report.lettered:,},"
    return f"Read {read} in {report.seconds:.1f} s. Drawings: {drawings}."


def _record(result: "Report | Info") -> dict[str, object]:
    """A result's fields for JSON, with each failure as an object."""
    record = dict(vars(result))
    for name in record.keys() & {"failed", "unsupported", "unreachable"}:
        failures: list[Failure] = record[name]
        record[name] = [failure._asdict() for failure in failures]
    return record


def _megabytes(held: "Info") -> str:
    return f"{held.bytes / 1e6:,.1f} MB"
