"""Exports put each hit in its place, keep text as text, and never harm a drawing."""

import csv
import io
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pypdfium2 as pdfium
import pytest
from commands import invoke
from pictures import pdf
from PIL import Image
from pypdf import PdfReader

from ridgefind import Index, OptionError, StoreError
from ridgefind.exports import export, tally

# A lamp: a circle with a cross, 30 points wide.
LAMP = (
    "1 w 115 90 m 115 98.3 108.3 105 100 105 c 91.7 105 85 98.3 85 90 c "
    "85 81.7 91.7 75 100 75 c 108.3 75 115 81.7 115 90 c S "
    "89.4 79.4 m 110.6 100.6 l S 89.4 100.6 m 110.6 79.4 l S 80 90 m 85 90 l S 115 90 m 120 90 l S"
)


@pytest.fixture
def index(own_archive):
    with Index() as opened:
        yield opened


@pytest.fixture
def diodes(index):
    return index.search("examples/diode.png")


def with_texts(ranking, texts):
    """A stand-in for the ranking, whose best hits have these labels."""
    same = "example", "threshold", "top", "right", "wrong", "review"
    hits = [replace(hit, text=text) for hit, text in zip(ranking.hits, texts, strict=False)]
    return SimpleNamespace(
        **{name: getattr(ranking, name) for name in same}, hits=hits, candidates=ranking.candidates
    )


def annotations(page, kind):
    return [
        each
        for each in (a.get_object() for a in page.get("/Annots", ()))
        if each["/Subtype"] == kind
    ]


def bounds(flags):
    y, x = np.nonzero(flags)
    return np.array([x.min(), y.min(), x.max(), y.max()])


def test_a_spreadsheet_runs_and_rewrites_nothing(index, diodes):
    risky = ["=1+1", "+24V", "-K1", "@SUM(A1)", "\t=1", " =1", "007", "1E5", "3/4"]
    plain = ['Ø 5", rev;=B', "4k7", "図面"]
    export(index, {"=valve": with_texts(diodes, risky + plain)}, "csv", "hits.csv")
    content = Path("hits.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row["text"] for row in rows] == [f"'{text}" for text in risky] + plain
    assert rows[0]["symbol"] == "'=valve"
    assert float(rows[0]["left"]) == pytest.approx(diodes.hits[0].box[0], abs=0.05)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_report_holds_all_its_pictures_and_the_review_band(index, diodes):
    ranking = diodes.at(diodes.hits[10].score)
    export(index, {"diode": ranking}, "html", "report.html")
    page = Page("report.html")
    sources = [each[key] for _, each in page.tags for key in ("src", "href") if key in each]
    assert ranking.review
    assert len(sources) == 1 + len(ranking.hits) + len(ranking.review)
    assert all(source.startswith("data:image/png") for source in sources)
    assert f"Found: {len(ranking.hits)}," in page.text


def test_a_report_shows_markup_as_text(index, diodes):
    export(index, {"<u>a</u>": with_texts(diodes, ["<script>b</script>"])}, "html", "report.html")
    page = Page("report.html")
    assert not {"u", "script"} & {tag for tag, _ in page.tags}
    assert "<u>a</u>" in page.text
    assert "<script>b</script>" in page.text


def test_a_report_of_the_top_few_is_not_taken_for_a_count(index):
    export(index, {"diode": index.search("examples/diode.png", top=3)}, "html", "report.html")
    assert "not a count" in Page("report.html").text


def test_coco_boxes_fit_the_ink_of_the_images_that_come_along(index, diodes):
    export(index, {"diode": diodes}, "coco", "set/coco.json")
    data = json.loads(Path("set/coco.json").read_text())
    assert data["categories"] == [{"id": 1, "name": "diode"}]
    assert len(data["annotations"]) == len(diodes.hits)
    images = {each["id"]: Image.open(Path("set", each["file_name"])) for each in data["images"]}
    assert all(
        images[each["id"]].size == (each["width"], each["height"]) for each in data["images"]
    )
    for annotation, hit in zip(data["annotations"], diodes.hits, strict=True):
        x, y, width, height = annotation["bbox"]
        ink = (
            np.array(
                images[annotation["image_id"]].crop((x, y, x + width, y + height)).convert("L")
            )
            < 128
        )
        assert ink.sum() == pytest.approx(index.example(*hit.spot).ink.sum(), rel=0.1)


def test_annotations_frame_the_symbol_on_turned_cropped_and_scaled_pages(index):
    Path("forms").mkdir()
    forms = [f"/Rotate {turn} /CropBox [30 20 190 150]" for turn in (0, 90, 180, 270)]
    for number, form in enumerate([*forms, "/UserUnit 2 /Rotate 90"]):
        Path(f"forms/{number}.pdf").write_bytes(pdf(LAMP, page=f"/MediaBox [0 0 220 170] {form}"))
    pdfium.PdfDocument("forms/1.pdf")[0].render(4).to_pil().save("forms/5.png", dpi=(288, 288))
    with Index("forms-index") as own:
        own.add("forms", workers=1)
        export(own, {"lamp": own.search("examples/lamp.png")}, "marked", "marked")
    copies = sorted(Path("marked").glob("*.pdf"))
    assert len(copies) == 6
    for copy in copies:
        page = pdfium.PdfDocument(copy)[0]
        assert pdfium.raw.FPDFPage_RemoveAnnot(page, 1)  # the key
        bare, framed = (np.array(page.render(2, draw_annots=on).to_pil(), int) for on in (0, 1))
        margins = bounds(framed[..., 0] - framed[..., 2] > 80) - bounds(bare[..., 0] < 128)
        assert np.all(np.abs(margins - [-4, -4, 4, 4]) <= 5), (copy, margins)


def test_a_copy_keeps_its_text_or_shows_what_was_indexed(index, diodes, caplog):
    shutil.copy("sheets/plant-01.pdf", "sheets/plant-02.pdf")
    export(index, {"diode": diodes}, "marked", "marked")
    for name, has_text in (("plant-01.pdf", True), ("plant-02.pdf", False)):
        pages = list(pdfium.PdfDocument(f"marked/{name}"))
        counts = [tally(diodes.hits).get((f"sheets/{name}", page), 0) for page in (1, 2, 3)]
        assert [
            len(annotations(page, "/Square")) for page in PdfReader(f"marked/{name}").pages
        ] == counts
        assert ("STAGE A" in pages[0].get_textpage().get_text_range()) == has_text
    assert "plant-02.pdf is offline or has changed" in caplog.text


def test_hits_of_a_drawing_that_has_left_the_index_are_not_exported(index, diodes):
    index.remove("sheets/plant-01.pdf")
    with pytest.raises(StoreError, match="search again"):
        export(index, {"diode": diodes}, "marked", "marked")
    assert not Path("marked").exists()


def test_no_export_overwrites_a_drawing(index, diodes):
    before = {path: path.read_bytes() for path in Path("sheets").iterdir()}
    Path("linked").symlink_to("sheets")
    Path("set-images").symlink_to("sheets")
    for kind, target in [
        *((kind, "sheets/plant-01.pdf") for kind in ("csv", "html", "coco", "marked")),
        *(("marked", folder) for folder in ("sheets", "linked", ".", "missing/../sheets")),
        ("coco", "set.json"),
    ]:
        with pytest.raises(OptionError):
            export(index, {"diode": diodes}, kind, target)
    Path("soft.csv").symlink_to("sheets/plant-01.pdf")
    Path("hard.csv").hardlink_to("sheets/plant-02.pdf")
    for target in ("soft.csv", "hard.csv"):
        with pytest.raises(OptionError, match="in the way"):
            export(index, {"diode": diodes}, "csv", target)
    assert {path: path.read_bytes() for path in Path("sheets").iterdir()} == before


def test_exports_inside_the_archive_are_not_indexed(index):
    options = "--marked", "sheets/marked", "--coco", "sheets/set.json"
    assert invoke("search", "examples/pump.png", *options).returncode == 0
    assert list(Path("sheets/marked").glob("*.pdf"))
    assert not index.add("sheets").added
