"""Which pixels of a picture are ink."""

import cv2

from ridgefind.engine.arrays import Bytes, Ink


def find_ink(picture: Bytes) -> tuple[Ink, Ink | None]:
    """The ink and the shade of a grey or RGB picture."""
    grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    ink = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    return (1 - ink if ink.mean() > 0.6 else ink), None
