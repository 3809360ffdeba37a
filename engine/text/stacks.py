"""Tags that are written on two lines, such as "FT" over "101"."""

from typing import Any

from ridgefind.engine.arrays import Floats

# Both are shares of the height of a line.
_LINE_GAP = 0.9  # leaves room for the bar across an instrument's bubble
_OFF_LINE = 0.6  # how far the middles or the starts of two lines may differ


def stacked(boxes: Floats, first: Any, second: Any, along: int) -> Any:
    """Whether one label is the line after another, in text that runs along x (0) or up y (1).

    Each is a row of `boxes`. Either may be an array of rows, for an array of answers.
    """
    across = 1 - along
    height = boxes[first, across + 2] - boxes[first, across]
    other = boxes[second, across + 2] - boxes[second, across]
    gap = boxes[second, across] - boxes[first, across + 2]
    start = boxes[second, along] - boxes[first, along]
    end = boxes[second, along + 2] - boxes[first, along + 2]
    slack = _OFF_LINE * height
    aligned = (abs(start + end) <= 2 * slack) | (abs(end if along else start) <= slack)
    alike = (height < 2 * other) & (other < 2 * height)
    return aligned & alike & (-height / 2 < gap) & (gap < _LINE_GAP * height)
