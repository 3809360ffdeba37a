"""Apply a plan to the rankings of its symbols: marks, areas left out, and one symbol to a spot."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.search.ranking import Ranking
from ridgefind.engine.takeoff.count import Place, Result, by_sheet
from ridgefind.engine.takeoff.plan import Area, Mark, NamedSymbol, Plan, Sheet
from ridgefind.engine.takeoff.sheets import Sheets
from ridgefind.engine.takeoff.spots import inside, same_spot
from ridgefind.engine.text.tags import tag_hits


class Outcome(NamedTuple):
    """Each symbol's result by its name, and the marks that found no place."""

    results: dict[str, Result]
    unplaced: list[Mark]


class Settler:
    """Applies plans to rankings. A symbol is settled again only if something of its own changes."""

    def __init__(self, sheets: Sheets) -> None:
        self.sheets = sheets
        self._settled: dict[object, tuple[Result, list[Mark]]] = {}

    def apply(self, plan: Plan, rankings: Sequence[Ranking]) -> Outcome:
        """Settle the rankings, which are in the order of the symbols."""
        live = self.sheets.live(plan.revisions)
        superseded = frozenset(sheet.place for sheet in self.sheets.stored.keys() - live)
        holes = tuple(area for area in plan.areas if area.left_out and area.sheet in live)
        before, self._settled = self._settled, {}
        for symbol, ranking in zip(plan.symbols, rankings, strict=True):
            key = symbol, ranking, holes, superseded
            if key not in before:
                result, lapsed = _marked(symbol, ranking, self.sheets, live)
                spots = _left_out(result, holes, superseded)
                spots |= {h.spot for h in result.added if not self.sheets.allows(plan.filters, h)}
                before[key] = _without(result, spots), lapsed
            self._settled[key] = before[key]
        results = _shared_out([result for result, _ in self._settled.values()])
        unplaced = [mark for _, lapsed in self._settled.values() for mark in lapsed]
        return Outcome({each.name: each for each in results}, unplaced)


def _marked(
    symbol: NamedSymbol, ranking: Ranking, sheets: Sheets, live: set[Sheet]
) -> tuple[Result, list[Mark]]:
    """Give each mark to the candidate at its spot. Boxes shift a little when an example changes."""
    candidates = by_sheet(ranking.candidates if symbol.marks else ())
    boxes = {
        place: np.array([hit.box for hit in candidates[place]])
        for place in {mark.sheet.place for mark in symbol.marks}
    }
    placed: dict[Spot, tuple[Hit, Mark]] = {}
    added, lapsed = [], []
    for mark in symbol.marks:
        nearest = same_spot(mark.box, boxes[mark.sheet.place])
        if mark.sheet not in live or (nearest is None and mark.origin == "format 1"):
            lapsed.append(mark)
        elif nearest is not None:
            hit = candidates[mark.sheet.place][nearest]
            placed[hit.spot] = hit, mark
        elif mark.right:
            size = sheets.stored[mark.sheet].size
            added.append(Hit(*mark.sheet.place, mark.box, size, 0.0, 1.0, False, 1.0, None, {}))
    if lessons := [(hit, mark.right) for hit, mark in placed.values() if mark.origin != "settled"]:
        right, wrong = ([hit for hit, right in lessons if right is want] for want in (True, False))
        ranking = ranking.marked(right, wrong)
    if symbol.threshold is not None:
        ranking = ranking.at(symbol.threshold)
    added = _tagged(added, ranking, sheets)
    verdicts = {spot: mark.right for spot, (_, mark) in placed.items()}
    verdicts |= {hit.spot: True for hit in added}
    hits, review = ranking.hits, ranking.review
    result = Result(symbol.name, symbol.colour, ranking, hits, review, tuple(added), verdicts)
    if verdicts:
        result = replace(result, hits=result.bands["hit"], review=result.bands["review"])
    return result, lapsed


def _tagged(added: list[Hit], ranking: Ranking, sheets: Sheets) -> list[Hit]:
    """Hits that were added by hand, with the tags that lie where the found hits have theirs."""
    tagged, found = [], by_sheet(ranking.hits if added else ())
    for place, hits in by_sheet(added).items():
        labels = sheets.snapshot.labels(sheets.stored[sheets.by_place[place]].id)
        boxes = np.array([hit.box for hit in hits + found[place]])
        tags = tag_hits(labels, boxes, np.ones(len(boxes), bool))
        tagged += [replace(hit, text=tag) for hit, tag in zip(hits, tags, strict=False)]
    return tagged


def _left_out(result: Result, holes: Sequence[Area], superseded: frozenset[Place]) -> set[Spot]:
    spots: set[Spot] = set()
    polygons = defaultdict(list)
    for area in holes:
        polygons[area.sheet.place].append(area.polygon)
    for place, hits in by_sheet(result.candidates if holes or superseded else ()).items():
        out = np.full(len(hits), place in superseded)
        for polygon in polygons[place]:
            out |= inside(polygon, [hit.box for hit in hits])
        spots.update(hits[n].spot for n in np.flatnonzero(out))
    return spots


def _without(result: Result, spots: set[Spot]) -> Result:
    hits, review = (
        [h for h in each if h.spot not in spots] for each in (result.hits, result.review)
    )
    return replace(result, hits=hits, review=review, left_out=frozenset(spots))


def _shared_out(results: list[Result]) -> list[Result]:
    """Let no spot count for two symbols: a mark has the first claim, and then the higher score.

    The search has already weighed the symbols against each other. What is left to settle comes from
    marks and lowered thresholds. A spot that another symbol holds is not for review, nor on offer.
    """
    if len(results) < 2:
        return results
    from scipy.spatial import KDTree

    claims = defaultdict(list)
    for n, result in enumerate(results):
        doubtful = {hit.spot: hit for hit in (*result.review, *result.offer.add)}
        for counted, hits in ((True, result.hits), (False, list(doubtful.values()))):
            for hit in hits:
                strength = counted, hit.spot in result.verdicts, hit.score
                claims[hit.path, hit.page].append((strength, n, hit))
    rivals: list[dict[Spot, str]] = [{} for _ in results]
    for here in claims.values():
        here.sort(key=lambda claim: claim[0], reverse=True)
        boxes = np.array([hit.box for _, _, hit in here])
        owners = [-1] * len(here)  # the symbol that holds each box, once it does
        centres, sizes = (
            (boxes[:, :2] + boxes[:, 2:]) / 2,
            (boxes[:, 2:] - boxes[:, :2]).max(axis=1),
        )
        nearby = KDTree(centres).query_ball_point(centres, sizes / 2, p=np.inf)
        for row, ((counted, _, _), n, hit) in enumerate(here):
            others = [other for other in nearby[row] if owners[other] not in (-1, n)]
            if others and (taken := same_spot(hit.box, boxes[others])) is not None:
                rivals[n][hit.spot] = results[owners[others[taken]]].name
            elif counted:
                owners[row] = n
    return [
        replace(_without(each, set(lost)), rivals=lost, left_out=each.left_out) if lost else each
        for each, lost in zip(results, rivals, strict=True)
    ]
