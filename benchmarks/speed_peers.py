"""What ridgefind's speed is set beside: a template sweep, and the bare rendering of PDFs."""

import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from ridgefind import Example, Index

SWEEP_DPI = 150  # lower sweeps faster, and loses small symbols
RENDERING_DPI = 300  # as indexing renders
LEAST_CORRELATION = 0.7  # of a peak that the sweep reports: lower lists more, and more false
SWEPT_SHEETS = 4  # a sweep's time goes by the area, so a few sheets stand for them all


def sweep_seconds(index: Index, example: Example) -> float:
    """What OpenCV needs to match an example in eight turns and mirrors over every sheet.

    The sheets are rendered beforehand and the scale is given, both of which favour the sweep.
    """
    zoom = SWEEP_DPI / example.dpi
    upright = cv2.resize(example.picture(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    templates = [np.rot90(side, n).copy() for side in (upright, upright[:, ::-1]) for n in range(4)]
    sheets = [sheet for sheet in index.sheets() if sheet.block is None]
    sizes = np.array([np.multiply(sheet.pixels, SWEEP_DPI / sheet.dpi) for sheet in sheets])
    swept = np.unique(np.linspace(0, len(sheets) - 1, SWEPT_SHEETS).astype(int))
    pictures = [
        index.picture(sheets[n].path, sheets[n].page, longest=round(sizes[n].max())) for n in swept
    ]
    start = time.perf_counter()
    for picture in pictures:
        peaks(picture, templates)
    areas = sizes.prod(axis=1)
    return (time.perf_counter() - start) * areas.sum() / areas[swept].sum()


def peaks(picture: np.ndarray, templates: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each template, the places where its correlation with the picture peaks."""
    found = []
    for template in templates:
        scores = cv2.matchTemplate(picture, template, cv2.TM_CCOEFF_NORMED)
        highest = cv2.dilate(scores, np.ones((3, 3), np.uint8))
        found.append(np.argwhere((scores >= LEAST_CORRELATION) & (scores == highest)))
    return found


def rendering_seconds(pdfs: Sequence[Path]) -> float:
    """The processor time that PDFium takes to draw every page in grey."""
    start = time.process_time()
    for path in pdfs:
        with pypdfium2.PdfDocument(path) as document:
            for page in document:
                page.render(RENDERING_DPI / 72, grayscale=True).close()
                page.close()
    return time.process_time() - start
