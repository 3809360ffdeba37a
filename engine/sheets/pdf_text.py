"""A PDF page's text layer, as labels."""

import contextlib
import re
from collections.abc import Iterator

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ridgefind.engine.arrays import Box
from ridgefind.engine.sheets.pdf_frame import PageFrame
from ridgefind.engine.sheets.sheet import Label

# Words on one line are one label if the gap is under this many line heights. A space is about
# 0.3, and up to 0.6 in a typewriter's font.
_WORD_GAP = 0.7
_WORD = re.compile(r"[^\s\x00-\x1f\ufffe]+")


def read_labels(page: pdfium.PdfPage, frame: PageFrame) -> tuple[Label, ...]:
    """The runs of words that lie on the sheet. The caller holds the lock."""
    runs: list[tuple[list[str], Box]] = []
    with contextlib.closing(page.get_textpage()) as layer:
        for word, box, same_line in _words(layer):
            if same_line and runs and _continues(runs[-1][1], box):
                words, before = runs.pop()
                words.append(word)
                runs.append((words, _union(before, box)))
            else:
                runs.append(([word], box))
    left, bottom, right, top = frame.crop
    return tuple(
        Label(" ".join(words), frame.to_sheet(box))
        for words, box in runs
        if box[0] < right and box[1] < top and box[2] > left and box[3] > bottom
    )


def _words(layer: pdfium.PdfTextPage) -> Iterator[tuple[str, Box, bool]]:
    """Each word, its rectangle, and whether only a space parts it from the last."""
    count, handle, rectangle = layer.count_chars(), layer.raw, raw.FS_RECTF()
    text = layer.get_text_range() if count else ""
    if len(text) != count:  # some characters were left out, so positions would be off
        codes = (raw.FPDFText_GetUnicode(handle, n) for n in range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def character_box(index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
        return rectangle.left, rectangle.bottom, rectangle.right, rectangle.top

    for match in _WORD.finditer(text):
        start, end = match.span()
        box = character_box(start)
        if end - start > 1:
            box = _union(box, character_box(end - 1))
        word = match[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield word, box, text[start - 1] == " "


def _continues(run: Box, word: Box) -> bool:
    """Whether a word is in line with a run and close to it, across or up the page."""
    for along, across in ((0, 1), (1, 0)):
        height = word[across + 2] - word[across]
        offset = abs(run[across] - word[across]) + abs(run[across + 2] - word[across + 2])
        gap = max(word[along] - run[along + 2], run[along] - word[along + 2])
        if offset < height / 2 and -height / 2 < gap < _WORD_GAP * height:
            return True
    return False


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
