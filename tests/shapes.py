"""Random line symbols, for the tests of descriptors and of evaluation."""

import cv2
import numpy as np


def line_symbol(seed, side=120):
    """The ink of a zigzag and a circle on it, with no symmetry."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(side // 6, side - side // 6, (6, 2))
    ink = np.zeros((side, side), np.uint8)
    cv2.polylines(ink, [corners.astype(np.int32)], False, 1, 3)
    cv2.circle(ink, corners[0].tolist(), side // 8, 1, 3)
    return ink
