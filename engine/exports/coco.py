"""Hits as a COCO data set. A detector cannot read a PDF, so the sheets come along as PNG."""

import json
from collections.abc import Iterator
from pathlib import Path

from ridgefind.engine.exports.views import Archive, left_out, to_png, whole_page
from ridgefind.engine.takeoff.count import Count, short_names, tally

_DESCRIPTION = "Symbols found by ridgefind"


def is_ours(path: Path) -> bool:
    """Whether a file is such a data set."""
    with path.open("rb") as file:
        return f'{{"info": {{"description": "{_DESCRIPTION}"'.encode() in file.read(100)


def images_folder(name: str) -> str:
    """Where the pictures of a data set go, beside its JSON file."""
    return f"{Path(name).stem}-images"


def files(index: Archive, count: Count, name: str) -> Iterator[tuple[str, bytes]]:
    """A picture of each sheet with a hit, then the JSON, whose boxes are in their pixels."""
    hits = [(n, hit) for n, each in enumerate(count.results.values(), 1) for hit in each.hits]
    stored = {(sheet.path, sheet.page): sheet for sheet in index.sheets()}
    sheets = tally(hit for _, hit in hits)
    names = short_names(path for path, _ in sheets)
    images, frames = [], {}
    for number, (path, page) in enumerate(sheets, 1):
        sheet = stored[path, page]
        picture = whole_page(index, sheet)
        height, width = picture.shape[:2]
        file_name = f"{images_folder(name)}/{number:06}.png"
        size = {"width": width, "height": height}
        source = {"drawing": names[path], "page": page}
        images.append({"id": number, "file_name": file_name, **size, **source})
        frames[path, page] = number, width, height
        yield file_name, to_png(picture)

    annotations = []
    for number, (category, hit) in enumerate(hits, 1):
        image, width, height = frames[hit.path, hit.page]
        x0, x1 = (round(width * min(max(x / hit.page_size[0], 0), 1)) for x in hit.box[::2])
        y0, y1 = (round(height * min(max(y / hit.page_size[1], 0), 1)) for y in hit.box[1::2])
        annotations.append(
            {
                "id": number,
                "image_id": image,
                "category_id": category,
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "area": (x1 - x0) * (y1 - y0),
                "segmentation": [],
                "iscrowd": 0,
                "score": round(hit.score, 4),
                "attributes": {"text": hit.text, "area": count.area(hit)},
            }
        )
    data_set = {
        "info": {"description": _DESCRIPTION, "left_out": left_out(index, count)},
        "licenses": [],
        "images": images,
        "categories": [{"id": n, "name": symbol} for n, symbol in enumerate(count.results, 1)],
        "annotations": annotations,
    }
    yield name, json.dumps(data_set).encode()
