"""Walks over an SVG's elements: its links, the copies that `use` makes, and its stroke widths."""

import copy
import functools
import math
import re
from collections.abc import Callable, Iterator

import tinycss2

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.limits import MAX_SVG_COPIES
from ridgefind.engine.sheets.svg_style import Element, length, local_name, numbers, restyle, setting

SHAPES = {"path", "line", "polyline", "polygon", "rect", "circle", "ellipse"}

_GROUPS = {"svg", "g", "a", "switch", "use"}
_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_EMBEDDED = re.compile(r"\s*data:[^,#]*,")


def view_box(element: Element) -> list[float] | None:
    """The left, top, width and height of a valid viewBox."""
    box = numbers(element.get("viewBox", ""))
    return box if len(box) == 4 and min(box[2:]) > 0 and math.isfinite(sum(box)) else None


def cut_links(root: Element) -> None:
    """Keep only links to embedded data and to the drawing's own elements."""
    own = _by_link(root)
    for element in root.iter():
        for name, target in element.items():
            internal = target in own and local_name(element.tag) not in ("image", "feImage")
            if local_name(name) == "href" and not (internal or _EMBEDDED.match(target)):
                del element.attrib[name]


def unshare(root: Element, matters: Callable[[Element], bool]) -> None:
    """Give each `use` a copy of its own, as its child, if its target leads to what matters."""
    targets, copied = _by_link(root), 0

    @functools.cache
    def leads_there(link: str, depth: int = 32) -> bool:
        inside = targets[link].iter() if link in targets and depth else ()
        return any(matters(it) or leads_there(_link(it), depth - 1) for it in inside)

    waiting: list[tuple[Element, tuple[str, ...]]] = [(use, ()) for use in root.iter("{*}use")]
    originals = {
        _link(use): copy.deepcopy(targets[_link(use)])
        for use, _ in waiting
        if leads_there(_link(use))
    }
    while waiting:
        use, above = waiting.pop()
        if (link := _link(use)) not in originals or link in above:
            continue
        twin = copy.deepcopy(originals[link])
        waiting += [(inner, (*above, link)) for inner in twin.iter("{*}use")]
        for element in twin.iter():
            element.attrib.pop("id", None)
            copied += 1
        if copied > MAX_SVG_COPIES:
            raise DrawingError(f"too large: `use` repeats over {MAX_SVG_COPIES:,} elements")
        twin.set("id", name := f"ridgefind-copy-{len(targets) + copied}")
        use[:] = [twin]  # renderers draw no child of a `use`, but it can be linked to
        use.attrib.pop(_HREFS[1], None)
        use.set("href", f"#{name}")


def fix_strokes(root: Element) -> None:
    """Give each non-scaling stroke the width that it has on the screen."""

    def is_fixed(element: Element) -> bool:
        return setting(element, "vector-effect") == "non-scaling-stroke"

    unshare(root, is_fixed)
    for shape, width, scale in strokes(root):
        if scale and is_fixed(shape):
            restyle(shape, {"stroke-width": repr(width / scale)})


def strokes(root: Element) -> Iterator[tuple[Element, float, float]]:
    """Each stroked shape, its stroke's width, and the CSS pixels to one unit of that width."""
    waiting = [(root, "none", 1.0, 1.0)]
    while waiting:
        element, paint, width, scale = waiting.pop()
        name, parent = local_name(element.tag), element.getparent()
        is_used = name == "symbol" and local_name(parent.tag) == "use"
        if name not in SHAPES and name not in _GROUPS and not is_used:
            continue
        paint = setting(element, "stroke") or paint
        if given := setting(element, "stroke-width"):
            width = length(given)
        scale *= _scale(setting(element, "transform") or "")
        if name in ("svg", "symbol") and (box := view_box(element)):
            sized = parent if is_used else element
            ratios = length(sized.get("width")) / box[2], length(sized.get("height")) / box[3]
            scale *= min(ratios) or 1.0
        if name in SHAPES and paint != "none":
            yield element, width, scale
        waiting += [(child, paint, width, scale) for child in element]


@functools.lru_cache(4096)
def _scale(transform: str) -> float:
    """By how much a transform enlarges lengths, on average."""
    area = 1.0
    for token in tinycss2.parse_component_value_list(re.sub(r"\s+\(", "(", transform)):
        values = numbers(tinycss2.serialize(token.arguments)) if token.type == "function" else []
        if values and token.lower_name == "scale":
            area *= values[0] * values[-1]
        elif len(values) == 6 and token.lower_name == "matrix":
            area *= values[0] * values[3] - values[1] * values[2]
    return math.sqrt(abs(area))


def _by_link(root: Element) -> dict[str, Element]:
    return {f"#{element.get('id')}": element for element in root.iterfind(".//*[@id]")}


def _link(element: Element) -> str:
    """What a `use` points to. It is empty for any other element."""
    is_use = local_name(element.tag) == "use"
    return (element.get(_HREFS[0]) or element.get(_HREFS[1]) or "") if is_use else ""
