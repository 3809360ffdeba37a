"""The plain strokes and fills that a DXF's entities come to, and the back end that records them."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ezdxf.addons.drawing.backend import Backend, BkPath2d, BkPoints2d
from ezdxf.addons.drawing.properties import BackendProperties, Properties
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.math import Vec2
from ezdxf.path import Command

from ridgefind.engine.arrays import Box, Doubles

_TEXTS = {"TEXT", "MTEXT", "ATTRIB"}
_POLYLINES = {"LWPOLYLINE", "POLYLINE"}


@dataclass
class Shape:
    """One path, in drawing units."""

    points: list[Vec2]
    commands: list[int]  # one for each segment after the first point, as ezdxf numbers them
    colour: str
    weight: float | None  # the pen's width in millimetres, or None for a fill
    entity: str  # the type of the entity that drew it

    @property
    def is_text(self) -> bool:
        """Whether it is letters."""
        return self.entity in _TEXTS

    @property
    def is_area(self) -> bool:
        """Whether it is a hatch or a solid. Letters and wide polylines are filled too."""
        return self.weight is None and not self.is_text and self.entity not in _POLYLINES


@dataclass
class Tracing:
    """Shapes in the order of drawing, with the lines of text and the insertions among them.

    Boxes here are (left, bottom, right, top), with y upwards.
    """

    shapes: list[Shape] = field(default_factory=list)
    texts: list[tuple[str, Box, int]] = field(default_factory=list)  # each with its first shape
    insertions: list[slice] = field(default_factory=list)  # inner ones before the outer
    undrawn: list[str] = field(default_factory=list)

    @functools.cached_property
    def boxes(self) -> Doubles:
        """Each shape's box."""
        if not self.shapes:
            return np.empty((0, 4))
        points = np.array([(p.x, p.y) for shape in self.shapes for p in shape.points])
        starts = np.cumsum([0, *(len(shape.points) for shape in self.shapes[:-1])])
        return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])

    @functools.cached_property
    def insertion_boxes(self) -> Doubles:
        """Each insertion's box."""
        return np.array([union(self.boxes[shapes]) for shapes in self.insertions]).reshape(-1, 4)


def union(boxes: Doubles) -> Box:
    """The box around some boxes."""
    (left, bottom), (right, top) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    return float(left), float(bottom), float(right), float(top)


class Recorder(Backend):
    """The back end that ezdxf draws on."""

    def __init__(self) -> None:
        super().__init__()
        self.tracing = Tracing()
        self._open: list[tuple[str, int]] = []  # each entity being drawn, and its first shape
        self._sealed = 0  # shapes before this one may not be extended

    def enter_entity(self, entity: DXFGraphic, properties: Properties) -> None:
        self._open.append((entity.dxftype(), len(self.tracing.shapes)))
        self._seal(entity.dxftype())

    def exit_entity(self, entity: DXFGraphic) -> None:
        kind, start = self._open.pop()
        self._seal(kind)
        # The insertions inside a dimension or a leader are arrowheads, and no symbols.
        in_blocks = all(outer == "INSERT" for outer, _ in self._open)
        if kind == "INSERT" and in_blocks and start < len(self.tracing.shapes):
            self.tracing.insertions.append(slice(start, len(self.tracing.shapes)))

    def _seal(self, kind: str) -> None:
        if kind == "INSERT" or kind in _TEXTS:
            self._sealed = len(self.tracing.shapes)

    def draw_point(self, pos: Vec2, properties: BackendProperties) -> None:
        self.draw_line(pos, pos, properties)

    def draw_line(self, start: Vec2, end: Vec2, properties: BackendProperties) -> None:
        """A line that carries on from the last joins it, so that a curve in bits is one shape."""
        last = self.tracing.shapes[-1] if len(self.tracing.shapes) > self._sealed else None
        pen = properties.color, properties.lineweight
        if last and (last.colour, last.weight) == pen and last.points[-1] == start:
            last.points += _checked([end])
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
            kind = self._open[-1][0]
            shape = Shape(_checked(points), list(commands), properties.color, weight, kind)
            self.tracing.shapes.append(shape)

    def _ignore(self, *arguments: Any) -> None:
        """There are no images, and the paper is always white."""

    draw_image = set_background = clear = _ignore  # type: ignore[assignment]


def _checked(points: list[Vec2]) -> list[Vec2]:
    """The points in the plane: dashes come with a third coordinate. All must be finite."""
    flat = Vec2.list(points)
    if not math.isfinite(Vec2.sum(flat).magnitude):
        raise ValueError("a coordinate is not finite")
    return flat
