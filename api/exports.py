"""Hand a count on: as a workbook, CSV, an HTML report, marked drawings, or a COCO data set.

    export(index, takeoff.count(), "xlsx", "block-a.xlsx")
    export(index, {"valve": index.search("valve.png")}, "html", "valves.html")

The other names are the pieces that a view of a count is made from.
"""

from ridgefind.engine.exports.views import LEFT_OUT, close_up, left_out, thumbnail, to_png
from ridgefind.engine.exports.writing import (
    SUFFIXES,
    Kind,
    check_target,
    export,
    export_files,
    file_name,
    plain_name,
)
from ridgefind.engine.takeoff.count import Band, band, short_names, tally

__all__ = [
    "LEFT_OUT",
    "SUFFIXES",
    "Band",
    "Kind",
    "band",
    "check_target",
    "close_up",
    "export",
    "export_files",
    "file_name",
    "left_out",
    "plain_name",
    "short_names",
    "tally",
    "thumbnail",
    "to_png",
]
