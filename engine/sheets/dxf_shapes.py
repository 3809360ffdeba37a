"""DXF entities as plain strokes and fills. ezdxf expands the blocks, text, dashes and hatches."""

import contextlib
import io
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ezdxf import bbox
from ezdxf.addons.drawing import config
from ezdxf.addons.drawing.backend import Backend, BkPath2d, BkPoints2d
from ezdxf.addons.drawing.frontend import Frontend
from ezdxf.addons.drawing.properties import BackendProperties, Properties, RenderContext
from ezdxf.document import Drawing
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.entities.mtext import MText
from ezdxf.entities.text import Text
from ezdxf.math import Vec2
from ezdxf.path import Command

from ridgefind.engine.arrays import Doubles

_SAMPLED_ENTITIES = 50  # measured for a typical size: more is steadier, and slower
# Dashes and hatches finer than this share of a typical entity are solid. It bounds their number.
_FINEST_DETAIL = 1e-3


@dataclass
class Shape:
    """One path, in drawing units."""

    points: list[Vec2]
    commands: list[int]  # one for each segment after the first point, as ezdxf numbers them
    colour: str
    weight: float | None  # the pen's width in millimetres, or None for a fill
    is_text: bool = False
    in_block: bool = False  # set once its block is drawn

    def is_continued_by(self, start: Vec2, pen: BackendProperties) -> bool:
        """Whether a line from `start` carries on this stroke."""
        same_pen = (self.colour, self.weight) == (pen.color, pen.lineweight)
        return same_pen and not (self.is_text or self.in_block) and self.points[-1] == start


@dataclass
class Tracing:
    """Shapes in the order of drawing, and which of them make up each text and block insertion."""

    shapes: list[Shape] = field(default_factory=list)
    texts: list[tuple[str, slice]] = field(default_factory=list)
    insertions: list[slice] = field(default_factory=list)

    def boxes(self) -> Doubles:
        """Each shape's (left, bottom, right, top)."""
        points = np.array([(p.x, p.y) for shape in self.shapes for p in shape.points])
        starts = np.cumsum([0, *(len(shape.points) for shape in self.shapes[:-1])])
        return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def trace(document: Drawing, entities: Sequence[DXFGraphic]) -> Tracing:
    """What a plot of the entities would show. No image or external reference is opened."""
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
    context, recorder = RenderContext(document), _Recorder()
    context.set_current_layout(document.modelspace())
    frontend = Frontend(context, recorder, settings)
    frontend.set_background("#ffffff")
    with contextlib.redirect_stdout(io.StringIO()):  # ezdxf prints about entities that it skips
        frontend.draw_entities(entities)
    return recorder.tracing


def _typical_size(entities: Sequence[DXFGraphic]) -> float:
    """A rough length in the drawing's unit, whatever that is."""
    sample = entities[:: 1 + len(entities) // _SAMPLED_ENTITIES]
    boxes = (bbox.extents([entity], fast=True) for entity in sample)
    sizes = [size for box in boxes if box.has_data and (size := box.size.magnitude) > 0]
    return statistics.median(sizes) if sizes else 1.0


class _Recorder(Backend):
    """The back end that ezdxf draws on."""

    def __init__(self) -> None:
        super().__init__()
        self.tracing = Tracing()
        self._starts: list[int] = []

    def enter_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        super().enter_entity(entity, properties)
        self._starts.append(len(self.tracing.shapes))

    def exit_entity(self, entity: DXFGraphic) -> None:
        super().exit_entity(entity)
        drawn = slice(self._starts.pop(), len(self.tracing.shapes))
        if drawn.start == drawn.stop:
            return
        if isinstance(entity, Text | MText):
            self.tracing.texts.append((" ".join(str(entity.plain_text()).split()), drawn))
            for shape in self.tracing.shapes[drawn]:
                shape.is_text = True
        elif isinstance(entity, Insert):
            self.tracing.insertions.append(drawn)
            for shape in self.tracing.shapes[drawn]:
                shape.in_block = True

    def draw_point(self, pos: Vec2, properties: BackendProperties) -> None:
        self.draw_line(pos, pos, properties)

    def draw_line(self, start: Vec2, end: Vec2, properties: BackendProperties) -> None:
        """A line that carries on from the last joins it, so that a curve in bits is one shape."""
        shapes, block_start = self.tracing.shapes, self._starts[-2] if len(self._starts) > 1 else 0
        last = shapes[-1] if len(shapes) > block_start else None
        if last and last.is_continued_by(start, properties):
            last.points.append(Vec2(end))
            last.commands.append(Command.LINE_TO)
        else:
            self._add([start, end], [Command.LINE_TO], properties)

    def draw_solid_lines(
        self, lines: Iterable[tuple[Vec2, Vec2]], properties: BackendProperties
    ) -> None:
        points = [point for line in lines for point in line]
        commands = [Command.MOVE_TO, Command.LINE_TO] * (len(points) // 2)
        self._add(points, commands[1:], properties)

    def draw_path(self, path: BkPath2d, properties: BackendProperties) -> None:
        self._add(path.vertices(), path.command_codes(), properties)

    def draw_filled_paths(self, paths: Iterable[BkPath2d], properties: BackendProperties) -> None:
        points: list[Vec2] = []
        commands: list[int] = []
        for path in filter(len, paths):
            points += path.vertices()
            commands += [Command.MOVE_TO, *path.command_codes()]
        self._add(points, commands[1:], properties, filled=True)

    def draw_filled_polygon(self, points: BkPoints2d, properties: BackendProperties) -> None:
        self._add(points.vertices(), [Command.LINE_TO] * (len(points) - 1), properties, filled=True)

    def _add(
        self,
        points: list[Vec2],
        commands: Sequence[int],
        properties: BackendProperties,
        filled: bool = False,
    ) -> None:
        if commands:
            weight = None if filled else properties.lineweight
            flat = Vec2.list(points)  # dashes come with a third coordinate
            self.tracing.shapes.append(Shape(flat, list(commands), properties.color, weight))

    def _ignore(self, *arguments: Any) -> None:
        """There are no images, and the paper is always white."""

    draw_image = set_background = clear = _ignore  # type: ignore[assignment]
