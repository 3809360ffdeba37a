"""Correct characters that the model confuses, by the sheet's own letters.

The model has seen every font, so it cannot know whether this one's zero is the narrower ring, and
it guesses from the context, which a tag does not have. But a sheet writes each character alike, and
most are read rightly. Their median is a prototype to compare the doubtful ones with, as in
Tesseract's adaptive classifier (Smith, "An Overview of the Tesseract OCR Engine", 2007).
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Floats
from ridgefind.engine.text.recogniser import Reading

_CONFUSED = ("0ODQUo", "1Il|", "8B", "5Ss", "6Gb", "2Z")
_SIDE = 28  # pixels of the square that a character is compared in
_SPREAD = 6.0  # pixels: the standard deviation of its ink's height there
_BLUR = 1.0
_LEAST_WORDS = 2  # different words that a character must be in, to have a prototype
_SHAPE_WEIGHT = 8.0  # how much a ratio of distances counts against the model's ratio of odds
_UNUSUAL = 0.03  # a factor on the odds of a character that would spoil a tag's form
_CERTAIN = 0.98  # a character with these odds is kept, however a line has marred it
_SURE = 0.8
_WIDTH_WEIGHT = 0.8  # of the logarithm of a character's width, beside its picture of norm 1
_LEAST_ODDS = 0.03  # the model is often sure and wrong, so no rival is taken as less likely
_STRANGE = 6.0  # times the usual distance from the prototype: a scrap of a symbol, not a letter


def corrected(
    readings: Sequence[Reading], pictures: Sequence[Bytes], cut_ends: Sequence[tuple[bool, bool]]
) -> list[str]:
    """The texts of one sheet's readings, each of an upright picture.

    `cut_ends` says whether each word's first and last glyph were cut free of a line. Such a
    character is dropped if it looks unlike its kind.
    """
    shapes = [_shapes(*each) for each in zip(readings, pictures, strict=True)]
    samples: defaultdict[str, dict[str, Floats]] = defaultdict(dict)
    for reading, own in zip(readings, shapes, strict=True):
        for place, shape in own.items():
            if _unmistakable(reading, place):
                samples[reading.text[place]][reading.text] = shape
    prototypes = {
        character: np.median(list(words.values()), axis=0)
        for character, words in samples.items()
        if len(words) >= _LEAST_WORDS
    }
    distances = [
        _distance(shape, prototype)
        for character, prototype in prototypes.items()
        for shape in samples[character].values()
    ]
    strange = _STRANGE * float(np.median(distances)) if distances else np.inf
    texts = []
    for reading, own, cut in zip(readings, shapes, cut_ends, strict=True):
        text = list(reading.text)
        for place, shape in own.items():
            text[place] = _likeliest(reading, place, shape, prototypes, strange)
        for place, was_cut in zip((0, len(text) - 1), cut, strict=True):
            if was_cut and len(text) > 2 and place in own:
                prototype = prototypes.get(text[place])
                unlike = prototype is not None and _distance(own[place], prototype) > strange
                unlike = unlike and reading.odds[place].max() < _CERTAIN
                text[place] *= text[place].isalnum() and not unlike
        texts.append("".join(text))
    return texts


def _unmistakable(reading: Reading, place: int) -> bool:
    """Whether a character may serve as a sample: it is sure, and not where a number might start."""
    text = reading.text
    if text[place] not in "0O":
        return not text[place].isascii() or reading.odds[place, ord(text[place])] > _SURE
    before, after = text[:place], text[place + 1 : place + 2]
    if text[place] == "O":
        return after.isalpha()
    return bool(re.search(r"(?:[2-9]|(?<![A-Z])1)0*$", before)) and not after.isalpha()


def _likeliest(
    reading: Reading, place: int, shape: Floats, prototypes: dict[str, Floats], strange: float
) -> str:
    """The character as it was read, or one that it is confused with and looks more like."""
    read = reading.text[place]
    rivals = next((each for each in _CONFUSED if read in each), "")
    distances = {c: _distance(shape, prototypes[c]) for c in rivals if c in prototypes}
    if min(distances.values(), default=np.inf) > strange:
        return read
    distances.setdefault(read, strange / 2)
    odds = reading.odds[place].clip(_LEAST_ODDS)
    before, after = reading.text[:place], reading.text[place + 1 :]
    if re.fullmatch(r"\d{1,3}", after) and not before:  # few numbers start with a zero
        odds[ord("0")] *= _UNUSUAL
    if re.fullmatch(r"[A-Z]+\d+", before) and re.fullmatch(r"\d*", after):  # within a tag's number
        odds[[ord(c) for c in "ODQUIl|"]] *= _UNUSUAL
    cased = [c for c in distances if c == read or not c.islower()]
    return max(cased, key=lambda c: np.log(odds[ord(c)]) - _SHAPE_WEIGHT * np.log(distances[c]))


def _distance(one: Floats, other: Floats) -> float:
    return float(np.square(one - other).sum()) + 1e-3


def _shapes(reading: Reading, picture: Bytes) -> dict[int, Floats]:
    """The shape of each character that has blank columns on both sides, by its place."""
    dark = picture < 150
    edges = np.flatnonzero(np.diff(dark.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    places = [n for n, character in enumerate(reading.text) if character != " "]
    if not len(edges) or not places:
        return {}
    x = reading.positions[places, None]
    cells = np.maximum(edges[:, 0] - x, x - edges[:, 1]).argmin(axis=1)
    if len(edges) == len(places):
        cells = np.arange(len(places))
    alone = np.bincount(cells)[cells] == 1
    shapes = {}
    for place, (left, right) in zip(np.array(places)[alone], edges[cells[alone]], strict=True):
        ink = 255 - picture[:, max(left - 1, 0) : right + 1].astype(np.float32)
        moments = cv2.moments(ink)  # these place and scale a ragged letter better than its box
        middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        zoom = _SPREAD / np.sqrt(moments["mu02"] / moments["m00"] + 1)
        matrix = np.column_stack([zoom * np.eye(2), (_SIDE - 1) / 2 - middle * zoom])
        shape = cv2.GaussianBlur(cv2.warpAffine(ink, matrix, (_SIDE, _SIDE)), (0, 0), _BLUR)
        width = (
            np.log((moments["mu20"] / moments["m00"] + 4) / (moments["mu02"] / moments["m00"] + 4))
            / 2
        )
        shapes[int(place)] = np.append(
            shape / max(float(np.linalg.norm(shape)), 1), _WIDTH_WEIGHT * width
        )
    return shapes
