"""A segment's inverted index of words: which of its sheets have each word in some label.

It is packed as little-endian 32-bit numbers followed by text: the numbers of sheets, words and
postings; each sheet's number of labels; where each word's postings start; the postings, which are
sheets' positions in the segment; and the sorted words, each between two spaces.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ridgefind.engine.arrays import Flags
from ridgefind.engine.store.labels import Labels, plain

_HEADER = 3
_COMMON = 2000  # a piece that is in more words than this narrows a search too little to pay


def pack_vocabulary(sheets: Iterable[Labels]) -> bytes:
    """Invert the labels of a segment's sheets, given in the segment's order."""
    postings: defaultdict[str, list[int]] = defaultdict(list)
    labels: list[int] = []
    for position, sheet in enumerate(sheets):
        labels.append(len(sheet.texts))
        for word in set(plain(" ".join(sheet.texts)).split()):
            postings[word].append(position)
    words = sorted(postings)
    starts = list(itertools.accumulate((len(postings[word]) for word in words), initial=0))
    flat = itertools.chain.from_iterable(postings[word] for word in words)
    numbers = np.array([len(labels), len(words), starts[-1], *labels, *starts, *flat], "<u4")
    return numbers.tobytes() + _encoded(" ".join(["", *words, ""]))


class Vocabulary:
    """Reads what `pack_vocabulary` wrote. `label_counts` has a number for each sheet."""

    def __init__(self, data: bytes | memoryview) -> None:
        sheets, words, postings = np.frombuffer(data, "<u4", _HEADER).tolist()
        ends = np.cumsum([_HEADER, sheets, words + 1, postings])
        numbers = np.frombuffer(data, "<u4", ends[-1])
        _, self.label_counts, self._starts, self._postings = np.split(numbers, ends[:-1])
        self._words = bytes(data[numbers.nbytes :])

    def sheets_with(self, pieces: Iterable[str]) -> Flags:
        """Flag every sheet that has each piece in some word, and few others.

        A space at either end of a piece stands for that end of the word.
        """
        possible = self.label_counts > 0
        for piece in pieces:
            words = self._words_with(_encoded(piece))
            if len(words) <= _COMMON:
                present = np.zeros_like(possible)
                for word in words:
                    present[self._postings[self._starts[word] : self._starts[word + 1]]] = True
                possible &= present
        return possible

    def _words_with(self, piece: bytes) -> list[int]:
        """The numbers of the words that contain a piece. It gives up after `_COMMON` of them."""
        found: list[int] = []
        word, counted = -1, 0
        while len(found) <= _COMMON and (at := self._words.find(piece, counted)) >= 0:
            word += self._words.count(b" ", counted, at + 1)
            found.append(word)
            counted = at + 1
        return found


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
