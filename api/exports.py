"""Hand hits on: as CSV, an HTML report, marked copies of the drawings, or a COCO data set.

    export(index, {"valve": index.search("valve.png")}, "html", "valves.html")

The other names are the pieces that a view of a ranking is made from.
"""

from ridgefind.engine.exports.views import (
    Band,
    band,
    close_up,
    short_names,
    tally,
    thumbnail,
    to_png,
)
from ridgefind.engine.exports.writing import (
    SUFFIXES,
    Kind,
    check_target,
    export,
    export_files,
    file_name,
    plain_name,
)

__all__ = [
    "SUFFIXES",
    "Band",
    "Kind",
    "band",
    "check_target",
    "close_up",
    "export",
    "export_files",
    "file_name",
    "plain_name",
    "short_names",
    "tally",
    "thumbnail",
    "to_png",
]
