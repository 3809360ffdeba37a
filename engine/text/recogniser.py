"""RapidOCR's recognition model, run on pictures of single words.

The model is loaded from RapidOCR's wheel and run directly, because the library's own call pads
every picture to 320 pixels, which is several times the length of a tag, and may download files.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ridgefind.engine.arrays import Bytes, Doubles, Floats
from ridgefind.engine.errors import OptionError

HEIGHT = 48  # pixels of a picture that the model takes
_STEP = 8  # it gives a character, or none, for each so many pixels along the picture

_MODEL = "models/PP-OCRv6_rec_small.onnx"
# The model's time goes with a picture's length. Long words can be squeezed at little loss, since
# their letters help each other, but tags cannot.
_SHORT, _SQUEEZE = 128, 0.6
_PITCH = 2.4 * _STEP  # what a letter needs at least; with less, narrow ones are skipped
_BATCH_PIXELS = 1024  # of length in all; larger batches are no quicker, and take more memory


class Reading(NamedTuple):
    """A picture's text, and the mean of its characters' probabilities."""

    text: str
    confidence: float
    positions: Doubles  # of each character along the picture, in pixels
    odds: Floats  # (characters, 128): the probability that each is this or that ASCII character


def has_ocr() -> bool:
    """Whether the `ocr` extra is installed."""
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))


def require_ocr() -> None:
    """Refuse to go on without the `ocr` extra."""
    if not has_ocr():
        raise OptionError("OCR needs the ocr extra: pip install 'ridgefind[ocr]'")


def recognise(pictures: Sequence[Bytes]) -> list[Reading]:
    """Read upright words, black on white, each `HEIGHT` pixels high."""
    readings: dict[int, Reading] = {}
    widths = np.array([picture.shape[1] for picture in pictures])
    letters = np.array([np.diff((each < 128).any(axis=0)).sum() / 2 for each in pictures])
    squeezed = np.minimum(widths, np.maximum(_SQUEEZE * widths, (_PITCH * letters).clip(_SHORT)))
    lengths = np.ceil(squeezed / _STEP).astype(int) * _STEP
    for length in np.unique(lengths).tolist():
        alike, size = np.flatnonzero(lengths == length), max(1, _BATCH_PIXELS // length)
        for batch in np.split(alike, range(size, len(alike), size)):
            grey = np.stack([cv2.resize(pictures[n], (length, HEIGHT)) for n in batch])
            colour = np.repeat(grey[:, None].astype(np.float32) / 127.5 - 1, 3, axis=1)
            (odds,) = _model().session.run(None, {"x": colour})
            readings |= {n: _decoded(each, widths[n]) for n, each in zip(batch, odds, strict=True)}
    return [readings[n] for n in range(len(pictures))]


def _decoded(odds: Floats, width: int) -> Reading:
    """Greedy CTC decoding: the likeliest output at each step, without blanks and repeats."""
    model, best = _model(), odds.argmax(axis=1)
    kept = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
    return Reading(
        text="".join(model.characters[code] for code in best[kept]),
        confidence=float(odds[kept, best[kept]].mean()) if len(kept) else 0.0,
        positions=(kept + 0.5) * width / len(odds),
        odds=odds[kept][:, model.ascii_outputs],
    )


class _Model(NamedTuple):
    session: Any
    characters: list[str]  # for each output
    ascii_outputs: list[int]  # for each ASCII character


@cache
def _model() -> _Model:
    """Load the model, with one thread, since each worker has one core."""
    require_ocr()
    import onnxruntime

    spec = find_spec("rapidocr")
    assert spec and spec.origin
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    path = Path(spec.origin).parent / _MODEL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    listed = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    characters = ["", *listed, " "]
    codes = {character: code for code, character in enumerate(characters)}
    return _Model(session, characters, [codes.get(chr(n), 0) for n in range(128)])
