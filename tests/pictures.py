"""Small drawings for the tests of reading, and ways to compare ink."""

import io

import cv2
import numpy as np
from PIL import Image

from ridgefind.engine.sheets.read import read_sheets


def cover(seed=0, size=(480, 320)):
    """How much of each pixel a little schematic covers, 0 to 1: no flip or turn leaves it alike."""
    random, zoom = np.random.default_rng(seed), 4
    canvas = np.zeros((size[1] * zoom, size[0] * zoom), np.uint8)
    for top in range(20, size[1] - 70, 100):
        for left in range(20, size[0] - 90, 110):
            corner = np.array([left, top]) * zoom + random.integers(0, 40, 2)
            x, y = corner.tolist()
            pen = int(random.integers(9, 16))
            cv2.line(canvas, (x, y + 100), (x + 300, y + 100), 255, pen)
            kind = random.integers(3)
            if kind == 0:
                cv2.fillPoly(canvas, [corner + np.array([(90, 40), (90, 160), (210, 100)])], 255)
            elif kind == 1:
                cv2.circle(canvas, (x + 150, y + 100), int(random.integers(50, 90)), 255, pen)
            else:
                cv2.rectangle(canvas, (x + 60, y + 30), (x + 240, y + 170), 255, pen)
            cv2.line(canvas, (x + 300, y + 100), (x + 340, y + 230), 255, pen)
    return cv2.resize(canvas, size, interpolation=cv2.INTER_AREA) / 255


def painted(share, pen=0, paper=255):
    """A picture in a pen's colour on a paper's, each a grey level, an RGB triple or a picture."""
    pen, paper = np.asarray(pen, float), np.asarray(paper, float)
    if (3,) in (pen.shape, paper.shape):
        share = share[..., None]
    return (paper + (pen - paper) * share).round().clip(0, 255).astype(np.uint8)


def encoded(image, form, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, form, **options
    )
    return file.getvalue()


def only_sheet(path):
    [sheet] = read_sheets(path)
    return sheet


def assert_same_ink(ink, expected, strays=0):
    """Alike but for edges that move by a pixel, and so many other pixels."""
    ink, expected = np.asarray(ink, np.uint8), np.asarray(expected, np.uint8)
    assert ink.shape == expected.shape
    square = np.ones((3, 3), np.uint8)
    extra, lost = ink > cv2.dilate(expected, square), expected > cv2.dilate(ink, square)
    assert extra.sum() + lost.sum() <= strays
    assert 0.8 < ink.sum() / expected.sum() < 1.25


def parts(ink):
    """The number of connected pieces of ink."""
    return cv2.connectedComponents(ink)[0] - 1


def ink_box(sheet):
    """The box around all of a sheet's ink, in the sheet's unit."""
    x, y, width, height = cv2.boundingRect(sheet.ink)
    return (
        np.array([x, y, x + width, y + height])
        * np.tile(sheet.size, 2)
        / np.tile(sheet.ink.shape[::-1], 2)
    )


def pdf(*contents, page="", trailer="", objects=()):
    """A PDF with a 200 × 100 pt page for each content stream. `objects` are numbered from 3."""
    first = 3 + len(objects)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(contents)))
    bodies = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]/MediaBox[0 0 200 100]>>",
        *objects,
    ]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for n, content in enumerate(contents):
        bodies.append(f"<</Type/Page/Parent 2 0 R{font}/Contents {first + 2 * n + 1} 0 R{page}>>")
        bodies.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    text, table = "%PDF-1.7\n", f"xref\n0 {len(bodies) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    ending = (
        f"trailer<</Size {len(bodies) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(text)}\n%%EOF"
    )
    return (text + table + ending).encode()
