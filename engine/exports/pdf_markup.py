"""Annotations and layers on one page of a PDF, placed in the sheet's own coordinates."""

import math
import zlib
from collections.abc import Sequence

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name

from ridgefind.engine.arrays import Box, Bytes
from ridgefind.engine.exports.views import valid
from ridgefind.engine.sheets.pdf_frame import PageFrame
from ridgefind.engine.takeoff.spots import Point, centre, corners, size

_PEN = 1.0  # points
_CLEARANCE = 1.5  # points from a symbol to the middle of its frame
_DASHES = (3, 2)  # points
_PRINTED = 4  # the flag of an annotation that shows on paper too
_RING_CORNERS = 32

Layers = dict[tuple[str, bool], pikepdf.Object]  # by name, and whether that is a symbol's


class Markup:
    """Draws on a page. `layers` is shared by the pages of the document, and filled as needed."""

    def __init__(
        self,
        document: pikepdf.Pdf,
        layers: Layers,
        page: int,
        sheet_size: tuple[float, float],
    ) -> None:
        self.document, self.page, self._layers = document, document.pages[page - 1], layers
        media, crop = (pikepdf.Rectangle(box) for box in (self.page.mediabox, self.page.cropbox))
        shown = media & crop
        turn, unit = int(self.page.obj.get("/Rotate", 0)), float(self.page.obj.get("/UserUnit", 1))
        self.frame = PageFrame((shown.llx, shown.lly, shown.urx, shown.ury), turn % 360, unit)
        self._points = self.frame.size[0] / sheet_size[0]  # to one unit of the sheet

    def square(self, box: Box, colour: str, symbol: str, comment: str) -> None:
        """Frame a counted hit, on its symbol's layer."""
        gap = _CLEARANCE / self._points
        outline = corners((box[0] - gap, box[1] - gap, box[2] + gap, box[3] + gap))
        self._annotate(Name.Square, outline, colour, symbol, comment)

    def ring(self, box: Box, colour: str, layer: str, comment: str) -> None:
        """Draw a dashed circle round a box."""
        outline = self._round(box, _RING_CORNERS, 0.7)
        self._annotate(Name.Circle, outline, colour, layer, comment, dashed=True)

    def diamond(self, box: Box, colour: str, layer: str, comment: str) -> None:
        """Draw a diamond round a box, clear of its frame."""
        self.polygon(self._round(box, 4, 1.2), colour, layer, comment)

    def polygon(
        self, points: Sequence[Point], colour: str, layer: str, comment: str, dashed: bool = False
    ) -> None:
        """Draw a closed outline."""
        self._annotate(Name.Polygon, points, colour, layer, comment, dashed)

    def line(self, points: Sequence[Point], colour: str, layer: str, comment: str) -> None:
        """Draw a dashed line between two points."""
        self._annotate(Name.PolyLine, points, colour, layer, comment, dashed=True)

    def add(
        self, kind: Name, bounds: list[float], look: pikepdf.Object, layer: str, comment: str
    ) -> pikepdf.Object:
        """Add an annotation with its appearance. Its bounds are in the page's user space."""
        annotation = self.document.make_indirect(
            Dictionary(
                Type=Name.Annot, Subtype=kind, Rect=bounds, F=_PRINTED, AP=Dictionary(N=look)
            )
        )
        annotation.T, annotation.Subj, annotation.Contents = (
            "ridgefind",
            valid(layer),
            valid(comment),
        )
        annotation.OC = look.OC = self._layer(layer, is_symbol=kind == Name.Square)
        _entry(self.page.obj, "/Annots", Array()).append(annotation)
        return annotation

    def to_user_space(self, x: float, y: float) -> Point:
        """Where a point lies on the page, given in points from the corner that a viewer shows."""
        return self.frame.to_user_space((x, y, x, y))[:2]

    def _layer(self, name: str, is_symbol: bool) -> pikepdf.Object:
        """The optional content group with a name. The drawing's own layers stay as they are."""
        if (name, is_symbol) not in self._layers:
            group = self.document.make_indirect(Dictionary(Type=Name.OCG, Name=valid(name)))
            properties = _entry(self.document.Root, "/OCProperties", Dictionary())
            view = _entry(properties, "/D", Dictionary())
            groups = _entry(properties, "/OCGs", Array())
            _entry(view, "/Order", Array(list(groups))).append(group)
            _entry(view, "/ON", Array()).append(group)
            groups.append(group)
            self._layers[name, is_symbol] = group
        return self._layers[name, is_symbol]

    def _round(self, box: Box, sides: int, reach: float) -> list[Point]:
        (x, y), radius = centre(box), reach * size(box) + 2 * _CLEARANCE / self._points
        angles = (2 * math.pi * n / sides for n in range(sides))
        return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]

    def _annotate(
        self,
        kind: Name,
        points: Sequence[Point],
        colour: str,
        layer: str,
        comment: str,
        dashed: bool = False,
    ) -> None:
        path = np.array([self.to_user_space(x * self._points, y * self._points) for x, y in points])
        pen, dashes = _PEN / self.frame.unit, [each / self.frame.unit for each in _DASHES * dashed]
        bounds = [*(path.min(axis=0) - pen / 2).tolist(), *(path.max(axis=0) + pen / 2).tolist()]
        # Some viewers and printers show only annotations that bring their own appearance.
        steps = " ".join(f"{x:f} {y:f} {'l' if n else 'm'}" for n, (x, y) in enumerate(path))
        style = f"{numbers(rgb(colour))} RG {pen:f} w [{numbers(dashes)}] 0 d"
        drawing = f"{style} {steps} {'S' if kind == Name.PolyLine else 's'}".encode()
        look = pikepdf.Stream(self.document, drawing, Subtype=Name.Form, BBox=bounds)
        annotation = self.add(kind, bounds, look, layer, comment)
        annotation.C = rgb(colour)
        annotation.BS = Dictionary(W=pen, S=Name.D, D=dashes) if dashed else Dictionary(W=pen)
        if kind in (Name.Polygon, Name.PolyLine):
            annotation.Vertices = path.ravel().tolist()


def image_object(document: pikepdf.Pdf, picture: Bytes) -> pikepdf.Object:
    """A grey or RGB picture, without loss."""
    return pikepdf.Stream(
        document,
        zlib.compress(np.ascontiguousarray(picture).data, 3),
        Subtype=Name.Image,
        Filter=Name.FlateDecode,
        Width=picture.shape[1],
        Height=picture.shape[0],
        ColorSpace=Name.DeviceRGB if picture.ndim == 3 else Name.DeviceGray,
        BitsPerComponent=8,
    )


def rgb(colour: str) -> list[float]:
    """The channels of #rrggbb, from 0 to 1."""
    return [round(channel / 255, 3) for channel in bytes.fromhex(colour[1:])]


def numbers(values: Sequence[float]) -> str:
    """Operands for a content stream."""
    return " ".join(f"{value:f}" for value in values)


def _entry(owner: pikepdf.Object, key: str, default: pikepdf.Object) -> pikepdf.Object:
    if owner.get(key) is None:
        owner[key] = default
    return owner[key]
