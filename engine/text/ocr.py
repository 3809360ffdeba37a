"""Read the lettering that a sheet's text layer lacks, from its ink alone."""

import re
import unicodedata

import cv2
import numpy as np

from ridgefind.engine.arrays import Box, Bytes, Doubles, Flags, Ink, Ints
from ridgefind.engine.layers import Layers
from ridgefind.engine.regions.runs import BORDER
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.store.labels import pack_labels, unpack_labels
from ridgefind.engine.text.glyphs import Glyphs, Lettering, find_glyphs, warped
from ridgefind.engine.text.lines import Word, chains, find_words, groups, neighbours, union
from ridgefind.engine.text.recogniser import HEIGHT, Reading, recognise, require_ocr
from ridgefind.engine.text.spelling import corrected

__all__ = ["UNREAD", "add_lettering", "locate_lettering", "read_lettering", "require_ocr"]

UNREAD = "\u3013"  # the geta mark, which printers set for a character that they lack

_CAPITALS = 28  # pixels that a word's height is drawn at
_BLUR = 0.7  # pixels of the sheet; it smooths a scan's ragged edges
_MARGIN = 6  # pixels at either end
_SAMPLE = 10  # words that are read both ways up, to learn which way most of them stand
_SURE = 0.85  # a reading with less confidence is tried the other way up
# The confidence that a word needs, that a single character does, and that a word of a tag's form
# does, which noise seldom has.
_LEAST, _LEAST_LONE, _LEAST_TAG = 0.7, 0.9, 0.5
_TAG = re.compile(r"[A-Z]+-?\d+")
_NOISE = (
    0.25  # a sheet with this share of ink is noise or a photograph, and any word in it is chance
)
_WORD_GAP = 1.2  # text heights; closer words are one label
_LEADING = 0.12  # a label's box is this much of its height larger all round, as a font's is
_SPECKS = " .,;·'`"  # at the ends of a word, these are more often dust than punctuation
_SHAPES = re.compile(r"[\W_IlOo0Xx口一二三十工中]*")  # what circles, bars and crosses are read as


def add_lettering(labels: bytes, layers: bytes, size: tuple[float, float]) -> bytes:
    """A sheet's packed labels, with what can be read on its stored ink. `size` is in its unit."""
    known, ink = unpack_labels(labels), Layers.from_bytes(layers).ink()
    scale = np.tile(np.divide(ink.shape[::-1], size), 2)
    read = read_lettering(ink, known.boxes * scale)
    if not read:
        return labels
    old = map(Label, known.texts, known.boxes.tolist())
    return pack_labels([*old, *(Label(text, tuple(box / scale)) for text, box in read)])


def read_lettering(ink: Ink, known: Doubles) -> list[Label]:
    """Read all words outside the `known` boxes, in reading order. All boxes are in pixels."""
    found = _unread_words(ink, known)
    return _read_words(*found) if found else []


def locate_lettering(ink: Ink, known: Doubles) -> list[Label]:
    """Where `read_lettering` would read, without the model: each letter's text is a stand-in."""
    glyphs, words = _unread_words(ink, known) or (None, [])
    texts = [UNREAD * word.letters for word in words]
    return _labels(glyphs, words, texts, [bool(word.axis) for word in words]) if glyphs else []


def _unread_words(ink: Ink, known: Doubles) -> tuple[Glyphs, list[Word]] | None:
    """The words that no known box covers. None if the text layer has all the lettering."""
    lettering, covered = Lettering.of(ink), np.zeros(ink.shape, bool)
    for x0, y0, x1, y1 in (known + np.array([-1, -1, 2, 2])).clip(0, max(ink.shape)).astype(int):
        covered[y0:y1, x0:x1] = True
    letters = lettering.parts.moments[lettering.in_word, 1:3] - BORDER
    unread = np.count_nonzero(~_under(covered, letters))
    if not 0 < ink.mean() < _NOISE or (len(known) and not unread):
        return None
    glyphs = find_glyphs(ink, lettering)
    centres = (glyphs.boxes[:, :2] + glyphs.boxes[:, 2:]) / 2
    words = find_words(glyphs, lettering.height, ~_under(covered, _on_sheet(glyphs, centres)))
    if 2 * unread < len(letters):  # the text layer has most, so doubtful pieces are symbols
        words = [word for word in words if glyphs.in_word[word.glyphs].sum() > 2]
    return glyphs, words


def _under(covered: Flags, points: Doubles) -> Flags:
    x, y = points.clip(0, np.array(covered.shape[::-1]) - 1).astype(int).T
    return covered[y, x]


def _on_sheet(glyphs: Glyphs, points: Doubles) -> Doubles:
    return points @ glyphs.to_sheet[:, :2].T + glyphs.to_sheet[:, 2]


def _read_words(glyphs: Glyphs, words: list[Word]) -> list[Label]:
    """Read some words, and keep those that the model is sure enough of."""
    words = sorted(words, key=lambda word: word.axis)
    pictures = [_picture(glyphs, word) for word in words]
    level = sum(word.axis == 0 for word in words)
    across, up = _read_either_way(pictures[:level]), _read_either_way(pictures[level:])
    readings, flipped = across[0] + up[0], np.concatenate([across[1], up[1]])
    sure = [n for n, reading in enumerate(readings) if _believable(reading)]
    backwards = [bool(flipped[n]) != bool(words[n].axis) for n in sure]
    texts = corrected(
        [readings[n] for n in sure],
        [pictures[n][::-1, ::-1] if flipped[n] else pictures[n] for n in sure],
        [_cut_ends(glyphs, words[n], back) for n, back in zip(sure, backwards, strict=True)],
    )
    texts = [unicodedata.normalize("NFKC", text).strip(_SPECKS) for text in texts]
    return _labels(glyphs, [words[n] for n in sure], texts, backwards)


def _labels(
    glyphs: Glyphs, words: list[Word], texts: list[str], backwards: list[bool]
) -> list[Label]:
    """Join the words that follow each other. A word is `backwards` if it reads up or leftwards."""
    boxes, keyed = np.reshape([word.box for word in words], (-1, 4)), []
    for axis in (0, 1):
        along = np.flatnonzero([word.axis == axis for word in words])
        for line in groups(along, chains(neighbours(boxes[along], axis, _WORD_GAP)[0], len(along))):
            back = 2 * sum(backwards[n] for n in line) > len(line)
            order = line[np.argsort(boxes[line, axis])][:: -1 if back else 1]
            box = union(boxes[line])
            label = Label(" ".join(texts[n] for n in order), _label_box(glyphs, box, axis))
            keyed.append(((axis, box[1 - axis] * (1 if back == bool(axis) else -1)), label))
    return [label for _, label in sorted(keyed)]


def _cut_ends(glyphs: Glyphs, word: Word, backwards: bool) -> tuple[bool, bool]:
    """Whether a word's first and last glyphs were cut free of a line, while others were not."""
    cut = glyphs.cut[word.glyphs[np.argsort(glyphs.boxes[word.glyphs, word.axis])]]
    cut = (cut[::-1] if backwards else cut) & ~cut.all()
    return bool(cut[0]), bool(cut[-1])


def _label_box(glyphs: Glyphs, box: Ints, axis: int) -> Box:
    x0, y0, x1, y1 = box + _LEADING * (box[3 - axis] - box[1 - axis]) * np.array([-1, -1, 1, 1])
    corners = _on_sheet(glyphs, np.array([[x0, y0], [x1, y0], [x0, y1], [x1, y1]]))
    return (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())


def _believable(reading: Reading) -> bool:
    least = _LEAST if len(reading.text) > 1 else _LEAST_LONE
    least = _LEAST_TAG if _TAG.fullmatch(reading.text) else least
    return reading.confidence >= least and not _SHAPES.fullmatch(reading.text)


def _picture(glyphs: Glyphs, word: Word) -> Bytes:
    """A word's own ink as the model takes it, turned as if sideways text were read upwards."""
    x0, y0, x1, y1 = word.box
    height = y1 - y0 if word.axis == 0 else x1 - x0
    zoom = _CAPITALS / height
    length = max(HEIGHT // 2, round((x1 - x0 + y1 - y0 - height) * zoom) + 2 * _MARGIN)
    left, top, right, bottom = (union(glyphs.boxes[word.glyphs]) + np.array([-1, -1, 1, 1])).clip(0)
    own = np.isin(glyphs.numbers[top:bottom, left:right], word.glyphs + 1).view(np.uint8)
    crop = glyphs.picture[top:bottom, left:right] * cv2.dilate(own, np.ones((3, 3), np.uint8))
    soft = np.asarray(cv2.GaussianBlur(np.pad(crop, 3), (0, 0), max(_BLUR, 0.5 / zoom)), np.uint8)
    middle = np.array([(x0 + x1 - 1) / 2 - left, (y0 + y1 - 1) / 2 - top]) + 3
    turn = zoom * np.array([[0, -1], [1, 0]] if word.axis else [[1, 0], [0, 1]])
    shift = np.array([length - 1, HEIGHT - 1]) / 2 - turn @ middle
    return 255 - warped(soft, np.column_stack([turn, shift]), (length, HEIGHT))


def _read_either_way(pictures: list[Bytes]) -> tuple[list[Reading], Flags]:
    """Read pictures the way up that a sample of them stands, and doubtful ones the other way too.

    It also returns which were read upside down.
    """

    def read(chosen: list[int], flip: bool) -> list[Reading]:
        return recognise([pictures[n][::-1, ::-1] if flip else pictures[n] for n in chosen])

    by_fit = sorted(range(len(pictures)), key=lambda n: abs(pictures[n].shape[1] - 2.5 * HEIGHT))
    sample, rest = by_fit[:_SAMPLE], by_fit[_SAMPLE:]
    both = read(sample, False), read(sample, True)
    usual = sum(each.confidence for each in both[1]) > sum(each.confidence for each in both[0])
    first = dict(zip(sample + rest, both[usual] + read(rest, usual), strict=True))
    doubted = [n for n in rest if first[n].confidence < _SURE and len(first[n].text) > 1]
    second = dict(zip(sample + doubted, both[not usual] + read(doubted, not usual), strict=True))
    flipped = np.full(len(pictures), usual)
    for n, other in second.items():
        if (
            first[n].confidence < _SURE
            and other.confidence > max(_SURE, first[n].confidence + 0.1)
            and len(other.text) > 2
        ):
            first[n], flipped[n] = other, not usual
    return [first[n] for n in range(len(pictures))], flipped
