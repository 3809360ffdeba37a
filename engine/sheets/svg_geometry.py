"""SVG's lengths and transforms."""

import math
import re
from xml.etree.ElementTree import Element

import numpy as np

from ridgefind.engine.arrays import Doubles
from ridgefind.engine.sheets.sheet import MM_PER_INCH, POINTS_PER_INCH

CSS_DPI = 96.0
FONT_SIZE = 16.0  # the default, in CSS pixels

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PER_INCH = {"in": 1, "cm": MM_PER_INCH / 10, "mm": MM_PER_INCH, "pt": POINTS_PER_INCH, "pc": 6}
_ALIGNMENTS = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}


def local_name(name: str) -> str:
    """A tag or attribute without its namespace."""
    return name.rpartition("}")[2]


def length(text: str | None, em: float = FONT_SIZE) -> float:
    """The first length in an attribute, in CSS pixels. 0 if missing or a percentage."""
    found = re.match(rf"\s*({_NUMBER})([a-z%]*)", text or "")
    if not found or found[2] == "%":
        return 0.0
    return float(found[1]) * (
        em if found[2] == "em" else CSS_DPI / _PER_INCH.get(found[2], CSS_DPI)
    )


def view_box(element: Element) -> list[float] | None:
    """The left, top, width and height of a valid viewBox."""
    box = _numbers(element.get("viewBox", ""))
    return box if len(box) == 4 and min(box[2:]) > 0 else None


def placement(element: Element) -> Doubles:
    """The 3 × 3 matrix from an element's coordinates to its parent's."""
    matrix = np.eye(3)
    for name, numbers in re.findall(r"(\w+)\s*\(([^)]*)\)", element.get("transform", "")):
        matrix = matrix @ _transform(name, _numbers(numbers))
    if local_name(element.tag) in ("svg", "use"):
        matrix = matrix @ _affine(1, 0, 0, 1, length(element.get("x")), length(element.get("y")))
    width, height = length(element.get("width")), length(element.get("height"))
    if (box := view_box(element)) and width and height:
        matrix = matrix @ _fitted(box, width, height, element.get("preserveAspectRatio", ""))
    return matrix


def _fitted(box: list[float], width: float, height: float, aspect: str) -> Doubles:
    across, down = width / box[2], height / box[3]
    if "none" not in aspect:
        across = down = max(across, down) if "slice" in aspect else min(across, down)
    x, y, *_ = (_ALIGNMENTS[word] for word in [*re.findall("Min|Mid|Max", aspect), "Mid", "Mid"])
    left = x * (width - across * box[2]) - across * box[0]
    top = y * (height - down * box[3]) - down * box[1]
    return _affine(across, 0, 0, down, left, top)


def _transform(name: str, numbers: list[float]) -> Doubles:
    match name, numbers:
        case "matrix", [_, _, _, _, _, _]:
            return _affine(*numbers)
        case "translate", [x, *rest]:
            return _affine(1, 0, 0, 1, x, rest[0] if rest else 0)
        case "scale", [x, *_]:
            return _affine(x, 0, 0, numbers[-1], 0, 0)
        case "rotate", [degrees, *centre]:
            x, y, *_ = *centre, 0, 0
            cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            return _affine(cos, sin, -sin, cos, x, y) @ _affine(1, 0, 0, 1, -x, -y)
        case "skewX", [degrees]:
            return _affine(1, 0, math.tan(math.radians(degrees)), 1, 0, 0)
        case "skewY", [degrees]:
            return _affine(1, math.tan(math.radians(degrees)), 0, 1, 0, 0)
    return np.eye(3)


def _affine(a: float, b: float, c: float, d: float, e: float, f: float) -> Doubles:
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], np.float64)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text)]
