"""The CSS that browsers know and resvg does not, worked out into each element's own style."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2

from ridgefind.engine.sheets.sheet import MM_PER_INCH, POINTS_PER_INCH

Element = Any  # lxml's, which has no types
Style = dict[str, str]

CSS_DPI = 96.0

_PIXELS = {"in": CSS_DPI, "pt": CSS_DPI / POINTS_PER_INCH, "pc": 16, "em": 16, "px": 1}
_PIXELS |= {"mm": CSS_DPI / MM_PER_INCH, "cm": 10 * CSS_DPI / MM_PER_INCH}
_COMPUTED = re.compile(r"(?i)\b(var|light-dark)\(")
_LONGEST_VALUE = 10_000  # characters; variables that hold variables can grow without bound


def local_name(name: str) -> str:
    """A tag or attribute without its namespace."""
    return name.rpartition("}")[2]


def setting(element: Element, name: str) -> str | None:
    """A property as an element itself sets it, in its style or as an attribute."""
    return _style_of(element.get("style", "")).get(name) or element.get(name)


def restyle(element: Element, changes: Style) -> None:
    """Set properties in an element's style."""
    style = _style_of(element.get("style", "")) | changes
    element.set("style", ";".join(f"{name}:{value}" for name, value in style.items()))


@functools.lru_cache(4096)
def length(text: str | None) -> float:
    """A length in CSS pixels. 0 if it is missing or a percentage."""
    token = tinycss2.parse_one_component_value(text or "")
    if token.type == "dimension":
        return token.value * _PIXELS.get(token.lower_unit, 1)
    return token.value if token.type == "number" else 0.0


def numbers(text: str) -> list[float]:
    """The numbers in a list of them."""
    return [it.value for it in tinycss2.parse_component_value_list(text) if it.type == "number"]


def apply_css(root: Element) -> None:
    """Move the style sheets into the elements, fill in variables, and choose light colours."""
    matcher, sheets = cssselect2.Matcher(), list(root.iter("{*}style"))
    for sheet in sheets:
        for rule in tinycss2.parse_stylesheet(sheet.text or "", True, True):
            for selector in _selectors(rule):
                matcher.add_selector(selector, list(_declarations(rule.content)))
        sheet.text = ""
    waiting = [(cssselect2.ElementWrapper.from_xml_root(root), Style())]
    while waiting:
        wrapped, variables = waiting.pop()
        element = wrapped.etree_element
        found = (
            [it for match in matcher.match(wrapped) if not match[2] for it in match[3]]
            if sheets
            else []
        )
        if found or any("--" in value or "light-dark" in value for value in element.values()):
            found[:0] = [
                (name, value, False)
                for name, value in element.items()
                if name != "style" and _COMPUTED.search(value)
            ]
            found += _declarations(element.get("style", ""))
            style = {name: value for name, value, _ in sorted(found, key=lambda it: it[2])}
            own = {name: style.pop(name) for name in list(style) if name.startswith("--")}
            variables = variables | own if own else variables
            computed = {name: _computed(value, variables) for name, value in style.items()}
            element.set("style", "")
            restyle(element, {name: value for name, value in computed.items() if value})
        waiting += [(child, variables) for child in wrapped.iter_children()]


def _selectors(rule: Any) -> list[Any]:
    """A rule's selectors. A browser skips a rule whose selector it cannot read."""
    try:
        return (
            cssselect2.compile_selector_list(rule.prelude) if rule.type == "qualified-rule" else []
        )
    except cssselect2.SelectorError:
        return []


def _declarations(source: Any) -> Iterator[tuple[str, str, bool]]:
    """Each property's name and value, and whether it is important."""
    for item in tinycss2.parse_blocks_contents(source, True, True):
        if item.type == "declaration":
            name = item.name if item.name.startswith("--") else item.lower_name
            yield name, tinycss2.serialize(item.value).strip(), item.important


@functools.lru_cache(4096)
def _style_of(text: str) -> Style:
    return {name: value for name, value, _ in _declarations(text)}


def _computed(value: str, variables: Style, depth: int = 6) -> str:
    """A value without `var()` and `light-dark()`. It is empty where a variable has no value."""
    if not _COMPUTED.search(value):
        return value
    text = ""
    for token in tinycss2.parse_component_value_list(value):
        if not depth or len(text) > _LONGEST_VALUE:
            return ""
        if token.type != "function":
            text += token.serialize()
            continue
        cut = [*token.arguments, ","].index(",")
        first, rest = (
            tinycss2.serialize(part).strip()
            for part in (token.arguments[:cut], token.arguments[cut + 1 :])
        )
        if token.lower_name == "var":
            text += _computed(variables.get(first, rest), variables, depth - 1)
        elif token.lower_name == "light-dark":
            text += _computed(first, variables, depth - 1)
        else:
            inside = _computed(tinycss2.serialize(token.arguments), variables, depth - 1)
            text += f"{token.name}({inside})"
    return text.strip()
