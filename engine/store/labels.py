"""A sheet's text as the catalog keeps it, in a form that is quick to read back."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Box, Floats
from ridgefind.engine.sheets.sheet import Label

# Typesetters and OCR write several kinds of dash where a user types a hyphen.
DASHES = re.compile("[\u2010-\u2015\u2212]")

_LOOK_BACK = 200  # a label is compared with this many earlier ones of the same text


class Labels(NamedTuple):
    """Each label's text, and a row of `boxes` for it."""

    texts: list[str]
    boxes: Floats


def plain(text: str) -> str:
    """The form in which texts are compared: no case, one kind of dash, and single spaces."""
    return DASHES.sub("-", " ".join(text.split()).casefold())


def pack_labels(labels: Iterable[Label]) -> bytes:
    """Compress a line of JSON with the texts, followed by the boxes.

    Words are parted by single spaces. A label that is written twice in one place, as plotters do
    for bold or searchable text, is kept once.
    """
    kept: list[Label] = []
    places: defaultdict[str, list[Box]] = defaultdict(list)
    for label in labels:
        text = " ".join(label.text.replace("\0", " ").split())
        if text and not any(_same_place(label.box, box) for box in places[text][-_LOOK_BACK:]):
            places[text].append(label.box)
            kept.append(Label(text, label.box))
    texts = json.dumps([label.text for label in kept], separators=(",", ":"))
    boxes = np.array([label.box for label in kept], "<f4")
    return zlib.compress(f"{texts}\n".encode() + boxes.tobytes())


def unpack_labels(data: bytes | memoryview) -> Labels:
    """Read what `pack_labels` wrote."""
    texts, _, boxes = zlib.decompress(data).partition(b"\n")
    return Labels(json.loads(texts), np.frombuffer(boxes, "<f4").reshape(-1, 4))


def _same_place(one: Box, other: Box) -> bool:
    """Whether the centre of one box lies in the other."""
    x, y = (one[0] + one[2]) / 2, (one[1] + one[3]) / 2
    return other[0] <= x <= other[2] and other[1] <= y <= other[3]
