"""Print what a search by text finds, and totals by tag."""

import sys
from collections.abc import Iterable, Sequence

from ridgefind import Filters, Hit, Index
from ridgefind.cli.listing import SCREENFUL, box_text
from ridgefind.cli.terminal import Status, counted, note, print_rows, write_json
from ridgefind.exports import tally
from ridgefind.text import TextHit, find_text, tally_tags, unsearched_note


def search_labels(
    index: Index,
    filters: Filters,
    *,
    as_json: bool = False,
    everything: bool = False,
    count: bool = False,
    by_text: bool = False,
    fold: str | None = None,
    top: int | None = None,
) -> Status:
    """List or total the labels that match `filters.text`."""
    glob = filters.text or ""
    labels = find_text(index, glob, filters)
    if by_text or fold is not None:
        show_tag_totals(glob, labels, fold, as_json)
    elif count:
        rows = [(*sheet, total) for sheet, total in tally(labels).items()]
        _print(glob, ("file", ">page", ">labels"), ("path", "page", "count"), rows, as_json)
    elif as_json:
        write_json(_record(glob, label) for label in labels[:top])
    else:
        listed = labels[: top or (SCREENFUL if sys.stdout.isatty() and not everything else None)]
        lines = [(each.path, each.page, box_text(each), each.text) for each in listed]
        print_rows(("file", ">page", "box", "text"), lines, glob)
        if len(listed) < len(labels) and not top:
            print(f"… and {len(labels) - len(listed):,} more, which --all lists.")
    sys.stdout.flush()
    if not labels:
        note(f"{glob}: no label matches; a pattern matches whole words, so try * at either end")
    elif not as_json:
        note(f"{glob}: {counted(len(labels), 'label')} on {counted(len(tally(labels)), 'sheet')}")
    note_unsearched(index, filters)
    return Status.SUCCESS if labels else Status.NO_HIT


def show_tag_totals(
    query: str, hits: Iterable[Hit | TextHit], fold: str | None, as_json: bool
) -> None:
    """Print how many hits have each tag."""
    totals = tally_tags(hits, fold).items()
    rows = [(tag if as_json else tag or "(no tag)", total) for tag, total in totals]
    _print(query, ("text", ">hits"), ("text", "count"), rows, as_json)


def note_unsearched(index: Index, filters: Filters) -> None:
    """Say how many sheets have no text, if there are any."""
    if message := unsearched_note(index, filters):
        note(message)


def _print(
    query: str,
    headings: Sequence[str],
    keys: Sequence[str],
    rows: Sequence[Sequence[object]],
    as_json: bool,
) -> None:
    if as_json:
        write_json({"query": query} | dict(zip(keys, row, strict=True)) for row in rows)
    else:
        print_rows(headings, rows, query)


def _record(glob: str, label: TextHit) -> dict[str, object]:
    return {
        "query": glob,
        "text": label.text,
        "path": label.path,
        "page": label.page,
        "box": label.box,
        "page_size": label.page_size,
    }
