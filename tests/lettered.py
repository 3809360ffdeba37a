"""Sheets with lettering on them, and scans of those, for the tests of text."""

import cv2
import numpy as np
from pictures import encoded
from scenes import Scene

from ridgefind.engine.demo.symbols import SYMBOLS, line, oblong

QUALIFIERS = ["wall mounted", "type B", "with cover", "240 V supply", "existing to remain"]


def scanned(scene, random, quarter_turns=0, dpi=300):
    """A crooked, noisy scan as a PNG, and the map from the scene's millimetres to its pixels."""
    grey = scene.render(dpi)
    height, width = grey.shape
    angle = 90 * quarter_turns + random.uniform(-2, 2)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    size = (np.abs(matrix[:, :2]) @ (width, height)).astype(int)
    matrix[:, 2] += (size - (width, height)) / 2
    grey = cv2.GaussianBlur(cv2.warpAffine(grey, matrix, size, borderValue=255), (0, 0), 0.7)
    grey = (0.85 * grey + 20 + random.normal(0, 9, grey.shape)).clip(0, 255).astype(np.uint8)
    return encoded(grey, "PNG", dpi=(dpi, dpi)), matrix * (dpi / 25.4, dpi / 25.4, 1)


def legend(random):
    """A legend of a random layout, and the name of each of its stamps."""
    columns, rows = int(random.integers(1, 4)), int(random.integers(3, 7))
    ruled, text_left, capitals = random.random(3) < (0.5, 0.3, 0.5)
    pitch, size, scale = random.uniform(12, 15), random.uniform(2.4, 3.4), random.uniform(0.6, 0.9)
    width, top = 66, 8 + rows * pitch
    scene = Scene(complex(columns * width + 16, top + 20))
    scene.write("LEGEND", complex(10, top + 6), 4)
    names = []
    for n, kind in enumerate(random.choice(list(SYMBOLS), columns * rows, replace=False)):
        left, y = 8 + n // rows * width, top - (n % rows + 0.5) * pitch
        stamp = scene.stamp(kind, complex(left + (56 if text_left else 10), y), scale)
        if SYMBOLS[kind].lettered:
            scene.write(SYMBOLS[kind].tag, complex(left + (56 if text_left else 10), y), 2.5, 0.5)
        lines = [kind.replace("-", " ").capitalize()]
        lines += [random.choice(QUALIFIERS)] * (random.random() < 0.3)
        lines = [each.upper() if capitals else each for each in lines]
        for k, text in enumerate(lines):
            drop = (k - (len(lines) - 1) / 2) * 1.25 * size
            scene.write(text, complex(left + (3 if text_left else 23), y - drop), size)
        names.append((" ".join(lines), stamp))
        if ruled:
            scene.stroke(oblong(complex(left, y - pitch / 2), complex(left + width, y + pitch / 2)))
            middle = left + (46 if text_left else 20)
            scene.stroke(line(complex(middle, y - pitch / 2), complex(middle, y + pitch / 2)))
    if random.random() < 0.5:
        scene.stroke(oblong(5 + 5j, scene.size - 5 - 5j), 0.5)
    return scene, names
