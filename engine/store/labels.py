"""A sheet's text as the catalog keeps it, in a form that is quick to read back."""

import json
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgefind.engine.arrays import Floats
from ridgefind.engine.sheets.sheet import Label


class Labels(NamedTuple):
    """Each label's text, and a row of `boxes` for it."""

    texts: list[str]
    boxes: Floats


def pack_labels(labels: Sequence[Label]) -> bytes:
    """A line of JSON with the texts, and then the boxes."""
    texts = json.dumps([label.text for label in labels], separators=(",", ":"))
    boxes = np.array([label.box for label in labels], "<f4")
    return zlib.compress(f"{texts}\n".encode() + boxes.tobytes())


def unpack_labels(data: memoryview) -> Labels:
    """Read what `pack_labels` wrote."""
    texts, _, boxes = zlib.decompress(data).partition(b"\n")
    return Labels(json.loads(texts), np.frombuffer(boxes, "<f4").reshape(-1, 4))
