"""An SVG's text elements, as labels. Their boxes are estimated from the font size."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from ridgefind.engine.arrays import Doubles
from ridgefind.engine.sheets.sheet import Label
from ridgefind.engine.sheets.svg_geometry import FONT_SIZE, length, local_name, placement

Style = dict[str, str]

_ADVANCE, _ASCENT, _DESCENT = 0.58, 0.8, 0.2  # of an average letter, in font sizes
_ANCHORS = {"middle": 0.5, "end": 1.0}
_GROUPS = {"svg", "g", "a", "switch"}


def read_labels(root: Element) -> tuple[Label, ...]:
    """Each line of text, invisible ones included: CAD programs lay them over drawn letters."""
    return tuple(_Walk(root).labels(root, np.eye(3), {"font-size": str(FONT_SIZE)}, ()))


class _Walk:
    """A walk down the tree, through `use` elements, with the styles that place text."""

    def __init__(self, root: Element) -> None:
        self._by_id = {f"#{element.get('id')}": element for element in root.iter()}
        self._rules: dict[str, Style] = {}
        for sheet in root.iterfind(".//{*}style"):
            for rule in (sheet.text or "").split("}"):
                selectors, _, body = rule.partition("{")
                for selector in selectors.split(","):
                    self._rules.setdefault(selector.strip(), {}).update(_declarations(body))

    def labels(
        self, element: Element, matrix: Doubles, style: Style, using: tuple[Element, ...]
    ) -> Iterator[Label]:
        name, children = local_name(element.tag), []
        if name == "use":
            links = (value for key, value in element.items() if local_name(key) == "href")
            target = self._by_id.get(next(links, ""))
            if target is not None and target not in using:
                children, using = [target], (*using, target)
        elif name in _GROUPS or (name == "symbol" and element in using):
            children = list(element)
        if not children and name != "text":
            return
        matrix, style = matrix @ placement(element), self._style(element, style)
        if style.get("display") == "none":
            return
        if name == "text":
            yield from self._lines(element, matrix, style)
        for child in children:
            yield from self.labels(child, matrix, style, using)

    def _style(self, element: Element, inherited: Style) -> Style:
        own = dict(element.attrib)
        classes = (f".{name}" for name in element.get("class", "").split())
        for selector in (local_name(element.tag), *classes):
            own |= self._rules.get(selector, {})
        own |= _declarations(element.get("style", ""))
        above = float(inherited["font-size"])
        shorthand = re.search(r"[\d.]+(px|pt|mm|em)", own.get("font", "")[:100])
        size = length(own.get("font-size", shorthand[0] if shorthand else ""), above) or above
        placing = {key: own[key] for key in ("text-anchor", "display") if key in own}
        return inherited | placing | {"font-size": str(size)}

    def _lines(self, text: Element, matrix: Doubles, style: Style) -> Iterator[Label]:
        """A new line starts at each span that moves down or up."""
        words, (x, y) = text.text or "", _moved(text, 0, 0, style)
        for span in text:
            inner = self._style(span, style)
            place = _moved(span, x, y, inner)
            if place[1] != y or not words.strip():
                yield from _label(words, x, y, matrix, style)
                words, (x, y), style = "", place, inner
            if local_name(span.tag) not in ("title", "desc"):
                words += "".join(span.itertext())
            words += span.tail or ""
        yield from _label(words, x, y, matrix, style)


def _moved(element: Element, x: float, y: float, style: Style) -> tuple[float, float]:
    em = float(style["font-size"])
    return (
        length(element.get("x", str(x)), em) + length(element.get("dx"), em),
        length(element.get("y", str(y)), em) + length(element.get("dy"), em),
    )


def _label(words: str, x: float, y: float, matrix: Doubles, style: Style) -> Iterator[Label]:
    if text := " ".join(words.split()):
        em = float(style["font-size"])
        width = _ADVANCE * em * len(text)
        left = x - width * _ANCHORS.get(style.get("text-anchor", ""), 0)
        rows = (y - _ASCENT * em, y + _DESCENT * em)
        corners = np.array([(u, v, 1) for u in (left, left + width) for v in rows]) @ matrix[:2].T
        (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        yield Label(text, (x0, y0, x1, y1))


def _declarations(text: str) -> Style:
    pairs = (declaration.partition(":") for declaration in text.split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs}
