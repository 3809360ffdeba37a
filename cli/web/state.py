"""A take-off as the page shows it."""

from dataclasses import replace
from typing import cast

from ridgefind.cli.terminal import shown
from ridgefind.cli.web.actions import symbol_of
from ridgefind.cli.web.examples import Examples
from ridgefind.cli.web.fields import Fields, box, data_url, get, objects
from ridgefind.cli.web.sheets import Sheets, by_key, hit_fields, sheet_key
from ridgefind.exports import short_names
from ridgefind.takeoff import THRESHOLDS, Split, Takeoff
from ridgefind.text import Fold, unsearched_note


def whole(takeoff: Takeoff, examples: Examples) -> Fields:
    """All but the hits themselves."""
    with takeoff.lock:
        version, count, plan = takeoff.version, takeoff.count(), takeoff.plan
        can_undo = takeoff.can_undo
    symbols = [
        {
            "key": symbol.key,
            "name": symbol.name,
            "colour": symbol.colour,
            **examples.hold(symbol.example),
            "examples": 1 + len(symbol.like),
            "threshold": result.ranking.threshold,
            "weights": dict(result.ranking.weights),
            "bands": {status: len(hits) for status, hits in result.bands.items()},
            "letters": result.ranking.letters,
            "offer": {"add": len(result.offer.add), "drop": len(result.offer.drop)},
        }
        for symbol, result in zip(plan.symbols, count.results.values(), strict=True)
    ]
    return {
        "takeoff": count.name,
        "version": version,
        "can_undo": can_undo,
        "thresholds": THRESHOLDS,
        "symbols": symbols,
        "sheets": by_key(count.hits),
        "total": len(count.hits),
        "filters": {
            name: getattr(plan.filters, name)
            for name in ("paths", "skip_paths", "text", "same_colour")
        },
        "areas": [area._asdict() | {"sheet": sheet_key(*area.sheet.place)} for area in count.areas],
        "revisions": [
            {"old": sheet_key(*each.old.place), "sheet": sheet_key(*each.new.place)}
            | {"redrawn": each.redrawn or ()}
            for each in count.revisions
        ],
        "changes": [
            {"kind": kind, "symbol": symbol, "sheet": sheet_key(path, page)}
            | {"box": now, "origin": origin, "text": text}
            for kind, symbol, path, page, now, origin, text in count.changes
        ],
        "notes": list(map(shown, count.notes)),
        "unplaced": count.unplaced,
    }


def hits(takeoff: Takeoff, fields: Fields) -> list[Fields | None]:
    """One symbol's hits of a `status` or on offer, or those at some `spots` as they now stand."""
    with takeoff.lock:
        result = takeoff.count().results[symbol_of(takeoff, fields).name]
    if "spots" in fields:
        at = {(sheet_key(hit.path, hit.page), hit.box): hit for hit in result.candidates}
        spots = [
            (get(each, "sheet", str), get(each, "box", box))
            for each in get(fields, "spots", objects)
        ]
        return [hit_fields(result, at[spot]) if spot in at else None for spot in spots]
    lists = {str(status): hits for status, hits in result.bands.items()}
    lists |= {"add": result.offer.add, "drop": result.offer.drop}
    found = lists.get(get(fields, "status", str), [])
    if fields.get("order") == "weakest":
        found = found[::-1]
    return [
        hit_fields(result, hit) | {"rival": result.rivals.get(hit.spot)}
        for hit in found[: max(0, get(fields, "limit", int, len(found)))]
    ]


def symbol_picture(takeoff: Takeoff, fields: Fields) -> Fields:
    """A picture of what the search took for the symbol, and what for its surroundings."""
    with takeoff.lock:
        result = takeoff.count().results[symbol_of(takeoff, fields).name]
    return {"picture": data_url(result.ranking.symbol())}


def on_sheet(takeoff: Takeoff, fields: Fields, sheets: Sheets) -> list[Fields]:
    """What there is to draw on one sheet: every symbol's hits, review band and wrong marks."""
    place = sheets.place(fields)
    with takeoff.lock:
        count, symbols = takeoff.count(), takeoff.plan.symbols
    return [
        hit_fields(result, hit) | {"symbol": symbol.key}
        for symbol, result in zip(symbols, count.results.values(), strict=True)
        for hit in (*result.hits, *result.review, *result.bands["wrong"])
        if (hit.path, hit.page) == place
    ]


def totals(takeoff: Takeoff, fields: Fields) -> Fields:
    """The parts of a split, and each symbol's numbers in them."""
    count, by = takeoff.count(), cast(Split, get(fields, "by", str))
    if fold := get(fields, "fold", str, ""):
        count = replace(count, fold=Fold(fold))
    table = count.totals(by)
    return {
        "parts": list(map(shown, next(iter(table.values()), ()))),
        "rows": [(name, list(parts.values())) for name, parts in table.items()],
        "note": unsearched_note(takeoff.index, takeoff.plan.filters) if by == "tag" else None,
    }


def counted_sheets(takeoff: Takeoff, fields: Fields) -> list[Fields]:
    """The sheets that a revision could replace, whether or not they are still in the index."""
    names = short_names(path for path, _ in takeoff.counted_sheets)
    return [
        {"key": sheet_key(path, page), "name": shown(names[path]), "page": page}
        for path, page in takeoff.counted_sheets
    ]
