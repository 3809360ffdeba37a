"""One entity as ezdwg decodes it, to its twin in an ezdxf layout."""

from typing import Any

from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.insert import Insert
from ezdxf.layouts.base import BaseLayout

Fields = dict[str, Any]

_TEXT = (
    "text insert align_point height rotation oblique width text_generation_flag halign valign "
    "extrusion"
)
_INSERT = "name insert xscale yscale zscale rotation extrusion"
# The entities that are only their fields: the DXF type, and the fields, as DXF's name=ezdwg's.
_PLAIN = {
    "LINE": ("LINE", "start end"),
    "POINT": ("POINT", "location"),
    "CIRCLE": ("CIRCLE", "center radius extrusion"),
    "ARC": ("ARC", "center radius start_angle end_angle extrusion"),
    "ELLIPSE": (
        "ELLIPSE",
        "center major_axis ratio=axis_ratio start_param=start_angle end_param=end_angle extrusion",
    ),
    "TEXT": ("TEXT", _TEXT),
    "ATTDEF": ("ATTDEF", f"{_TEXT} flags=attribute_flags"),
    "INSERT": ("INSERT", _INSERT),
    "MINSERT": ("INSERT", f"{_INSERT} column_count row_count column_spacing row_spacing"),
}
_MTEXT = (
    "insert char_height width=rect_width attachment_point text_direction line_spacing_factor "
    "extrusion"
)
_POLYLINES = ("LWPOLYLINE", "POLYLINE_2D", "POLYLINE_3D", "LEADER")

DRAWN = {*_PLAIN, *_POLYLINES, "MTEXT", "SPLINE", "HATCH", "SOLID", "TRACE", "3DFACE", "DIMENSION"}


def add_entity(space: BaseLayout, kind: str, fields: Fields, names: dict[int, str]) -> DXFGraphic:
    """Add an entity of one of the `DRAWN` types. `names` holds the tables' entries by handle."""
    look = _look(fields, names)
    if kind in _PLAIN:
        return space.new_entity(_PLAIN[kind][0], look | _picked(fields, _PLAIN[kind][1]))
    if kind == "MTEXT":
        return space.add_mtext(fields["raw_text"], look | _picked(fields, _MTEXT))
    if kind == "DIMENSION":  # its picture is a block
        return space.new_entity("DIMENSION", look | {"geometry": fields["name"]})
    if kind == "3DFACE":
        hidden = _picked(fields, "invisible_edges=invisible_edge_flags")
        return space.add_3dface(fields["points"], look | hidden)
    if kind == "SPLINE":
        spline = space.add_spline(fields["fit_points"], fields["degree"], look)
        spline.control_points, spline.knots = fields["control_points"], fields["knots"]
        spline.weights, spline.closed = fields["weights"], fields["closed"]
        return spline
    look |= _picked(fields, "extrusion")
    if kind in _POLYLINES:
        return _polyline(space, fields, look)
    if kind == "HATCH":
        return _hatch(space, fields, look)
    return space.add_solid(fields["points"], look)


def add_attribute(insertion: Insert, fields: Fields, names: dict[int, str]) -> None:
    """Give an insertion one of its attributes."""
    placing = _look(fields, names) | _picked(fields, f"{_TEXT} flags=attribute_flags")
    insertion.add_attrib("TAG", fields["text"], fields["insert"], placing)


def _polyline(space: BaseLayout, fields: Fields, look: Fields) -> DXFGraphic:
    points = fields.get("interpolated_points") or fields["points"]
    vertices = [[x, y, 0.0, 0.0, 0.0] for x, y, *_ in points]
    if points is fields["points"]:
        for vertex, widths in zip(vertices, fields.get("widths") or (), strict=False):
            vertex[2:4] = widths
        for vertex, bulge in zip(vertices, fields.get("bulges") or (), strict=False):
            vertex[4] = bulge
    look |= _picked(fields, "const_width")
    return space.add_lwpolyline(vertices, close=bool(fields.get("closed")), dxfattribs=look)


def _hatch(space: BaseLayout, fields: Fields, look: Fields) -> DXFGraphic:
    hatch = space.add_hatch(look["color"], look)
    for path in fields["paths"]:
        hatch.paths.add_polyline_path([point[:2] for point in path["points"]])
    hatch.dxf.hatch_style = 0  # islands alternate, whichever loop is the outermost
    if not fields["solid_fill"]:
        hatch.dxf.solid_fill, hatch.dxf.pattern_name = 0, "USER"
        lines = fields.get("pattern_lines") or ()
        hatch.set_pattern_definition(
            [(line["angle"], line["base"], line["offset"], line["dashes"]) for line in lines]
        )
    return hatch


def _look(fields: Fields, names: dict[int, str]) -> Fields:
    """An entity's layer, colour, line type and text style."""
    look = _picked(fields, "true_color ltscale=linetype_scale lineweight")
    colour = fields.get("color_index")
    look["color"] = colour if colour in range(257) else 256
    look["layer"] = names.get(fields.get("layer_handle", 0), "0")
    look["linetype"] = names.get(
        fields.get("linetype_handle", 0), fields.get("linetype") or "BYLAYER"
    )
    look["invisible"] = int(fields.get("invisible") or 0)
    if fields.get("style_handle") in names:
        look["style"] = names[fields["style_handle"]]
    return look


def _picked(fields: Fields, wanted: str) -> Fields:
    pairs = ((word.partition("=")[0], word.rpartition("=")[2]) for word in wanted.split())
    return {name: fields[key] for name, key in pairs if fields.get(key) is not None}
