"""DXF drawings: model space, then each layout's own entities, then the block definitions.

A layout's viewports are left empty. They show model space again, and a symbol must count once.
"""

import contextlib
import logging
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from ezdxf import recover, reorder, units
from ezdxf.document import Drawing
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.enums import InsertUnits
from ezdxf.layouts.base import BaseLayout
from ezdxf.layouts.blocklayout import BlockLayout
from ezdxf.lldxf.tagger import binary_tags_loader
from ezdxf.render.arrows import ARROWS

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.dxf_plot import plot
from ridgefind.engine.sheets.dxf_shapes import trace
from ridgefind.engine.sheets.limits import MAX_ENTITIES, MAX_NESTING
from ridgefind.engine.sheets.sheet import Sheet

logging.getLogger("ezdxf").addHandler(logging.NullHandler())

_BINARY = b"AutoCAD Binary DXF"
_NOT_PLOTTED = {"VIEWPORT", "XLINE", "RAY", "ATTDEF", "IMAGE", "OLE2FRAME"}
_TAIL = 4096  # bytes in which the closing EOF must stand


class Dxf:
    """A parsed DXF file."""

    def __init__(self, document: Drawing) -> None:
        self._document = document
        self._expansions: dict[str, tuple[int, int]] = {}
        layouts = [document.layout(name) for name in document.layout_names_in_taborder()]
        layouts.sort(key=lambda layout: not layout.is_modelspace)
        spaces: list[tuple[str | None, BaseLayout]] = [(None, each) for each in layouts]
        spaces += [(block.name, block) for block in document.blocks if _is_symbol(block)]
        self._pages = [(name, drawn) for name, space in spaces if (drawn := _plotted(space))]
        if not self._pages:
            raise DrawingError("nothing is drawn in it")
        for _, entities in self._pages:
            self._expand(entities, 0)

    def __len__(self) -> int:
        return len(self._pages)

    def sheet(self, page: int) -> Sheet:
        """Plot one layout or block definition."""
        block, entities = self._pages[page - 1]
        millimetres = None
        with contextlib.suppress(TypeError, ValueError, IndexError):  # no unit, or an unknown one
            millimetres = units.conversion_factor(
                InsertUnits(self._document.units), InsertUnits.Millimeters
            )
        return plot(trace(self._document, entities), millimetres, page, block)

    def _expand(self, entities: Iterable[DXFGraphic], level: int) -> tuple[int, int]:
        """The count and depth of entities with their blocks expanded. Refuses past the limits."""
        count = depth = 0
        for entity in entities:
            count += 1
            if isinstance(entity, Insert) and (block := entity.block()) is not None:
                if block.name not in self._expansions and level < MAX_NESTING:
                    self._expansions[block.name] = self._expand(block, level + 1)
                inner, below = self._expansions.get(block.name, (0, MAX_NESTING))
                count, depth = count + entity.mcount * max(1, inner), max(depth, below + 1)
            if level + depth > MAX_NESTING:
                raise DrawingError(
                    f"its blocks hold themselves, or nest past the limit of {MAX_NESTING} levels"
                )
        if count > MAX_ENTITIES:
            raise DrawingError(
                f"too large: over the limit of {MAX_ENTITIES:,} entities a sheet; split it"
            )
        return count, depth


@contextlib.contextmanager
def open_drawing(file: BinaryIO) -> Iterator[Dxf]:
    """Parse a text or binary DXF file."""
    start = file.read(len(_BINARY))
    if start.startswith(b"AC10"):
        raise DrawingError("a DWG file named .dxf; export it from your CAD program as DXF or PDF")
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    if b"EOF" not in file.read():
        raise DrawingError("not a DXF, or damaged or truncated")
    file.seek(0)
    if start == _BINARY:
        yield Dxf(Drawing.load(binary_tags_loader(file.read())))
    else:
        yield Dxf(recover.read(file)[0])


def _plotted(space: BaseLayout) -> list[DXFGraphic]:
    """What goes on paper, from back to front."""
    order = list(space.get_redraw_order())
    entities = reorder.ascending(space, order) if order else space
    return [entity for entity in entities if entity.dxftype() not in _NOT_PLOTTED]


def _is_symbol(block: BlockLayout) -> bool:
    """Whether someone named the block: layouts, dimensions and arrowheads are blocks too."""
    name = block.name
    arrowhead = name.startswith("_") and ARROWS.arrow_name(name) in ARROWS
    return not (block.is_any_layout or name.startswith("*") or arrowhead)
