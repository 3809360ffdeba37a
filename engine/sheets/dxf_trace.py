"""What a plot of DXF entities shows. ezdxf expands the blocks, text, dashes and hatches."""

import contextlib
import math
import statistics
from collections import Counter
from collections.abc import Sequence

from ezdxf import bbox
from ezdxf.addons.drawing import config
from ezdxf.addons.drawing.frontend import UniversalFrontend
from ezdxf.addons.drawing.pipeline import RenderPipeline2d
from ezdxf.addons.drawing.properties import Properties, RenderContext
from ezdxf.document import Drawing
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.entities.lwpolyline import LWPolyline
from ezdxf.entities.mtext import MText
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.lldxf.const import DXFError
from ezdxf.math import BoundingBox2d, Matrix44, Vec2
from ezdxf.path import Path, make_path
from ezdxf.protocols import virtual_entities
from ezdxf.proxygraphic import ProxyGraphicError
from ezdxf.render.hatching import (
    HatchingError,
)
from ezdxf.tools.clipping_portal import ClippingShape
from ezdxf.tools.text_layout import LayoutError

from ridgefind.engine.sheets.dxf_hatch import hatch_strokes
from ridgefind.engine.sheets.dxf_load import reference_of
from ridgefind.engine.sheets.dxf_shapes import Recorder, Tracing

_SAMPLED_ENTITIES = 50  # measured for a typical size: more is steadier, and slower
# Dashes and hatches finer than this share of a typical entity are solid. It bounds their number.
_FINEST_DETAIL = 1e-3
# Words of one text are one label while the gap is under the first of these, in letter heights.
# Under the second they are one word, whose formatting changes in the middle.
_WORD_GAP, _LETTER_GAP = 2.0, 0.1
# What ezdxf raises for an entity whose geometry makes no sense, or that lacks a part of it.
_BROKEN = (
    DXFError,
    ProxyGraphicError,
    HatchingError,
    ArithmeticError,
    ValueError,
    LookupError,
    AttributeError,
)


def trace(document: Drawing, entities: Sequence[DXFGraphic]) -> Tracing:
    """The shapes and text of the entities. No image or other file is opened."""
    finest = _FINEST_DETAIL * _typical_size(entities)
    settings = config.Configuration(
        image_policy=config.ImagePolicy.IGNORE,
        background_policy=config.BackgroundPolicy.WHITE,
        max_flattening_distance=finest,
        min_dash_length=finest,
        min_hatch_line_distance=finest,
        infinite_line_length=0,
        pdmode=0,
    )
    frontend = _Frontend(document, settings)
    frontend.draw_entities(entities)
    tracing = frontend.tracing
    tracing.undrawn += [f"{count} broken {kind}" for kind, count in frontend.broken.items()]
    return tracing


def _typical_size(entities: Sequence[DXFGraphic]) -> float:
    """A rough length in the drawing's unit, whatever that is."""
    sizes = []
    for entity in entities[:: 1 + len(entities) // _SAMPLED_ENTITIES]:
        with contextlib.suppress(*_BROKEN):
            box = bbox.extents([entity], fast=True)
            if box.has_data and 0 < box.size.magnitude < math.inf:
                sizes.append(box.size.magnitude)
    return statistics.median(sizes) if sizes else 1.0


class _Frontend(UniversalFrontend):
    """ezdxf's front end, made to survive a broken entity, and never to print."""

    def __init__(self, document: Drawing, settings: config.Configuration) -> None:
        context = RenderContext(document)
        context.set_current_layout(document.modelspace())
        self._stage = _Pipeline()
        super().__init__(context, self._stage, settings)
        self.set_background("#ffffff")
        self.tracing, self.broken = self._stage.tracing, Counter[str]()
        self._frozen = {layer.dxf.name.lower() for layer in document.layers if layer.is_frozen()}

    def override_properties(self, entity: DXFGraphic, properties: Properties) -> None:
        """Freezing a layer hides all of a block inserted on it. ezdxf treats that as off."""
        if isinstance(entity, Insert) and properties.layer.lower() in self._frozen:
            properties.is_visible = False

    def draw_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        clips = self._stage.clips
        try:
            super().draw_entity(entity, properties)
        except _BROKEN:
            self.broken[entity.dxftype()] += 1
            while self._stage.clips > clips:
                self._stage.pop_clipping_shape()
            if isinstance(entity, Insert):
                self.ctx.pop_state()
            self._stage.exit_entity(entity)

    def draw_composite_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        if not isinstance(entity, Insert):
            self.draw_entities(virtual_entities(entity))  # type: ignore[arg-type]
            return
        if (block := entity.block()) is not None and (stated := reference_of(block)):
            self.tracing.undrawn.append(stated)
        super().draw_composite_entity(entity, properties)

    def draw_complex_mtext(self, mtext: MText, properties: Properties) -> None:
        try:
            super().draw_complex_mtext(mtext, properties)
        except LayoutError:
            self.draw_simple_mtext(mtext, properties)

    def draw_polyline_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        """A wide polyline is drawn as a fill, in which its thin stretches would vanish."""
        super().draw_polyline_entity(entity, properties)
        is_flat = isinstance(entity, LWPolyline) or getattr(entity, "is_2d_polyline", False)
        if is_flat and entity.has_width:  # type: ignore[attr-defined]
            self.pipeline.draw_path(make_path(entity), properties)

    def draw_hatch_pattern(
        self, polygon: DXFPolygon, paths: list[Path], properties: Properties
    ) -> None:
        if not polygon.pattern:
            return
        ocs, z = polygon.ocs(), polygon.dxf.elevation.z
        lines = [
            (ocs.to_wcs((start.x, start.y, z)), ocs.to_wcs((end.x, end.y, z)))
            for start, end in hatch_strokes(polygon, paths, self.config.min_hatch_line_distance)
        ]
        properties.linetype_pattern = ()
        self.pipeline.draw_solid_lines(lines, properties)


class _Pipeline(RenderPipeline2d):
    """The stage between ezdxf's front end and the recorder, where text is still text."""

    def __init__(self) -> None:
        recorder = Recorder()
        super().__init__(recorder)
        self.tracing = recorder.tracing
        self.clips = 0
        self._line_end: Vec2 | None = None  # on the baseline of this entity's last word

    def push_clipping_shape(self, shape: ClippingShape, transform: Matrix44 | None) -> None:
        super().push_clipping_shape(shape, transform)
        self.clips += 1

    def pop_clipping_shape(self) -> None:
        super().pop_clipping_shape()
        self.clips -= 1

    def enter_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        super().enter_entity(entity, properties)
        self._line_end = None

    def draw_text(
        self,
        text: str,
        transform: Matrix44,
        properties: Properties,
        cap_height: float,
        dxftype: str = "TEXT",
    ) -> None:
        """Draw a line of text, or one word of a formatted line, and note its label."""
        first, texts = len(self.tracing.shapes), self.tracing.texts
        super().draw_text(text, transform, properties, cap_height, dxftype)
        box = BoundingBox2d(p for shape in self.tracing.shapes[first:] for p in shape.points)
        if not box.has_data:
            return
        font = properties.font or self.default_font_face
        width = self.text_engine.get_text_line_width(text, font, cap_height)
        corners = [(0, 0), (width, 0), (width, cap_height)]
        start, end, top = Vec2.list(transform.transform_vertices(corners))
        middle = start.lerp(end)
        box.extend([middle, middle + (top - end)])  # as tall as a capital, whatever its letters
        text = " ".join(text.split())
        if self._line_end is not None and (height := top.distance(end)):
            step, up = (start - self._line_end) / height, (top - end) / height
            if abs(step.dot(up)) < 0.5 and step.magnitude < _WORD_GAP:
                before, (left, bottom, right, upper), first = texts.pop()
                text = before + " " * (step.magnitude > _LETTER_GAP) + text
                box.extend([Vec2(left, bottom), Vec2(right, upper)])
        texts.append((text, (box.extmin.x, box.extmin.y, box.extmax.x, box.extmax.y), first))
        self._line_end = end
