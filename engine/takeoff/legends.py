"""Find where a legend is repeated, as it often is on every sheet of a set."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from ridgefind.engine.arrays import Box, Bytes, Doubles
from ridgefind.engine.search.hit import Hit, Spot
from ridgefind.engine.takeoff.count import by_sheet
from ridgefind.engine.takeoff.spots import centre, corners, inside, size

_LEAST_ROWS = 3  # fewer symbols than this could stand in the legend's pattern by chance
_LEAST_SHARE = 0.7  # of the legend's symbols, since the search may miss a few in a copy
_SLACK = 0.3  # how far a symbol may be from its place in the pattern, in its own sizes
_PIXELS, _LIKENESS = 48, 0.8  # of the coarse pictures, and the correlation that a copy reaches


def copies(
    legend: Spot, found: Sequence[Sequence[Hit]], picture: Callable[..., Bytes]
) -> Iterator[Spot]:
    """The other places that hold a legend's symbols in its pattern, and that look like it.

    `found` has each symbol's hits, and `picture` shows a spot at a given length in pixels.
    """

    def blurred(spot: Spot) -> cv2.typing.MatLike:
        return cv2.GaussianBlur(cv2.resize(picture(*spot, _PIXELS), (_PIXELS, _PIXELS)), (0, 0), 1)

    for spot in _same_pattern(legend, found):
        if (
            cv2.matchTemplate(blurred(spot), blurred(legend), cv2.TM_CCOEFF_NORMED)[0, 0]
            > _LIKENESS
        ):
            yield spot


def _same_pattern(legend: Spot, found: Sequence[Sequence[Hit]]) -> Iterator[Spot]:
    """Each hit votes for the shift that would bring its symbol's place in the legend onto it.

    Places are compared in fractions of the page, so a scan of a sheet is like its plot.
    """
    rows = []  # each symbol's hit in the legend, with its hits by sheet
    for hits in map(by_sheet, found):
        own = hits[legend[:2]]
        within = np.flatnonzero(inside(corners(legend[2]), [hit.box for hit in own]))
        rows += [(own[n], hits) for n in within[:1]]
    if len(rows) < _LEAST_ROWS:
        return
    page = np.array(rows[0][0].page_size)
    slack = _SLACK * np.median([size(first.box) for first, _ in rows]) / page
    for place in sorted({place for _, hits in rows for place in hits}):
        votes = [
            (n, _at(hit) - _at(first))
            for n, (first, hits) in enumerate(rows)
            for hit in hits[place]
        ]
        voters, shifts = np.array([n for n, _ in votes]), np.array([shift for _, shift in votes])
        used = (np.abs(shifts) < slack).all(axis=1) & (place == legend[:2])
        sheet = next(hit.page_size for _, hits in rows for hit in hits[place])
        for n, shift in enumerate(shifts):
            agree = (np.abs(shifts - shift) < slack).all(axis=1) & ~used
            if not used[n] and len(set(voters[agree])) >= max(
                _LEAST_ROWS, _LEAST_SHARE * len(rows)
            ):
                used |= agree
                yield *place, _box((np.reshape(legend[2], (2, 2)) / page + shift) * sheet)


def _at(hit: Hit) -> Doubles:
    return np.divide(centre(hit.box), hit.page_size)


def _box(points: Doubles) -> Box:
    x0, y0, x1, y1 = points.ravel().tolist()
    return x0, y0, x1, y1
