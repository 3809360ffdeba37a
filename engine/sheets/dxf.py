"""DXF and DWG drawings: model space, then each layout's own entities, then the block definitions.

A layout's viewports are left empty. They show model space again, and a symbol must count once.
"""

import contextlib
import dataclasses
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ezdxf import reorder, units
from ezdxf.document import Drawing
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.enums import InsertUnits
from ezdxf.layouts.base import BaseLayout
from ezdxf.layouts.blocklayout import BlockLayout
from ezdxf.render.arrows import ARROWS

from ridgefind.engine.errors import DrawingError
from ridgefind.engine.sheets.dxf_load import decoded, embed_references, load, reference_of
from ridgefind.engine.sheets.dxf_parts import Part, block_part, layout_parts
from ridgefind.engine.sheets.dxf_plot import plot
from ridgefind.engine.sheets.dxf_shapes import Tracing
from ridgefind.engine.sheets.dxf_trace import trace
from ridgefind.engine.sheets.limits import MAX_ENTITIES, MAX_NESTING
from ridgefind.engine.sheets.references import References
from ridgefind.engine.sheets.sheet import Options, Sheet

logging.getLogger("ezdxf").addHandler(logging.NullHandler())

_NOT_PLOTTED = {"VIEWPORT", "XLINE", "RAY", "ATTDEF", "IMAGE", "OLE2FRAME"}


class Dxf:
    """A parsed DXF or DWG file. Its layouts are traced at once, to count their parts."""

    def __init__(self, file: BinaryIO, path: Path, references: References) -> None:
        document, lost = load(file, path)
        self._document = document
        self._blocks = [block for block in document.blocks if _is_symbol(block) and _plotted(block)]
        self._lost = lost + embed_references(document, (path,), references)
        self._references = tuple(dict.fromkeys(references.tried))
        self._millimetres = _millimetres(document)
        self._expansions: dict[str, tuple[int, int]] = {}
        layouts = [document.layout(name) for name in document.layout_names_in_taborder()]
        layouts.sort(key=lambda layout: not layout.is_modelspace)
        for space in (*layouts, *self._blocks):
            self._expand(space, 0)
        tracings = [trace(document, drawn) for layout in layouts if (drawn := _plotted(layout))]
        self._parts: list[tuple[Tracing, Part]] = [
            (tracing, part)
            for tracing in tracings
            for part in layout_parts(tracing, self._millimetres)
        ]
        if not len(self):
            raise DrawingError("nothing is drawn in it")

    def __len__(self) -> int:
        return len(self._parts) + len(self._blocks)

    def sheet(self, page: int) -> Sheet:
        """Plot one part of a layout, or one block definition."""
        if page <= len(self._parts):
            tracing, part = self._parts[page - 1]
            undrawn = tuple(dict.fromkeys(tracing.undrawn + self._lost))
            sheet = plot(tracing, part, page)
            return dataclasses.replace(sheet, undrawn=undrawn, references=self._references)
        block = self._blocks[page - 1 - len(self._parts)]
        tracing = trace(self._document, _plotted(block))
        sheet = plot(tracing, block_part(tracing, self._millimetres), page)
        return dataclasses.replace(sheet, block=decoded(block.name), references=self._references)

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
def open_drawing(file: BinaryIO, options: Options) -> Iterator[Dxf]:
    """Parse a DXF or DWG file, and those that it refers to within the folders."""
    yield Dxf(file, options.path, References(options.folders))


def _millimetres(document: Drawing) -> float | None:
    """The length of the drawing's unit, if it states one that is known."""
    with contextlib.suppress(TypeError, ValueError, IndexError):
        return units.conversion_factor(InsertUnits(document.units), InsertUnits.Millimeters)
    return None


def _plotted(space: BaseLayout) -> list[DXFGraphic]:
    """What goes on paper, from back to front."""
    order = list(space.get_redraw_order())
    entities = reorder.ascending(space, order) if order else space
    return [entity for entity in entities if entity.dxftype() not in _NOT_PLOTTED]


def _is_symbol(block: BlockLayout) -> bool:
    """Whether someone named the block: layouts, dimensions and arrowheads are blocks too."""
    name = block.name
    arrowhead = name.startswith("_") and ARROWS.arrow_name(name) in ARROWS
    return not (block.is_any_layout or name.startswith("*") or arrowhead or reference_of(block))
