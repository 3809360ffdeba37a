"""A take-off's hand-over, read back by other libraries than those that wrote it."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pypdfium2 as pdfium
import pytest
from commands import invoke, records
from floors import (
    ALARM,
    GROUND,
    LAMP,
    LEGEND,
    PANEL,
    PLAN,
    SHAPES,
    SOCKET,
    WEST,
    Device,
    draw_floor,
    totals,
)
from pypdf import PdfReader
from upkeep import add_inline

from ridgefind import OptionError
from ridgefind.exports import export

TARGETS = {"xlsx": "a.xlsx", "totals": "a.csv", "html": "a.html", "marked": "a", "coco": "a.json"}
OPTIONS = [
    *("--xlsx", "a.xlsx", "--csv", "a.csv", "--html", "a.html"),
    *("--marked", "a", "--coco", "a.json"),
]


def table(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding="utf-8-sig"))))


def annotations(path, kind):
    found = [each.get_object() for each in PdfReader(path).pages[0]["/Annots"]]
    return [each for each in found if each["/Subtype"] == kind]


def test_one_command_reruns_it_and_every_export_has_its_counts(takeoff):
    takeoff.add_area("West", PLAN, 1, WEST)
    takeoff.mark(PANEL, [(PLAN, 1, (500, 300, 516, 316))], True)
    expected = dict.fromkeys(SHAPES, 10) | {PANEL: 11}
    west = Counter(each.name for each in GROUND if each.x < 230)
    result = invoke("takeoff", "run", "Block A", "--json", *OPTIONS)
    assert {each["symbol"]: each["count"] for each in records(result)} == expected
    assert {row["symbol"]: int(row["total"]) for row in table("a.csv")} == expected

    first, second = openpyxl.load_workbook("a.xlsx").worksheets[:2]
    headings, *rows = first.values
    assert headings[:6] == ("picture", "symbol", "total", "first.pdf", "ground.pdf", "West")
    assert [row[1:6] for row in rows] == [(s, n, 5, n - 5, west[s]) for s, n in expected.items()]
    assert [image.anchor._from.row for image in first._images] == [1, 2, 3, 4]
    assert Counter(row[0] for row in list(second.values)[1:]) == expected

    data = json.loads(Path("a.json").read_text())
    names = {each["id"]: each["name"] for each in data["categories"]}
    assert Counter(names[each["category_id"]] for each in data["annotations"]) == expected
    assert f"<td>{PANEL}<td>11<td>{west[PANEL]}" in Path("a.html").read_text(encoding="utf-8")
    hits = records(invoke("search", "--saved", "Block A", "--json", "--explain"))
    assert Counter(hit["query"] for hit in hits) == expected


def test_a_marked_sheet_has_a_key_and_a_colour_and_layer_for_each_symbol(takeoff):
    scores = sorted(hit.score for hit in takeoff.count().results[LAMP].hits if hit.path == PLAN)
    takeoff.set_threshold(LAMP, min(scores[1] + 0.001, 0.99))
    count = takeoff.count()
    export(takeoff.index, count, "marked", "a")
    here = {
        name: sum(hit.path == PLAN for hit in each.hits) for name, each in count.results.items()
    }
    here = {name: number for name, number in here.items() if number}
    squares = annotations("a/ground.pdf", "/Square")
    assert Counter(each["/OC"]["/Name"] for each in squares) == here
    assert len({tuple(each["/C"]) for each in squares}) == len(here)
    doubtful = sum(hit.path == PLAN for each in count.results.values() for hit in each.review)
    assert [each["/OC"]["/Name"] for each in annotations("a/ground.pdf", "/Circle")] == [
        "To review"
    ] * doubtful
    layers = PdfReader("a/ground.pdf").root_object["/OCProperties"]["/D"]["/Order"]
    assert {each.get_object()["/Name"] for each in layers} >= {*here, "Key", "Areas"}

    [key] = annotations("a/ground.pdf", "/Stamp")
    assert all(f"{name}: {number}" in key["/Contents"] for name, number in here.items())
    page = pdfium.PdfDocument("a/ground.pdf")[0]
    left, bottom, right, top = (round(2 * side) for side in key["/Rect"])
    bare, keyed = (
        np.array(page.render(2, draw_annots=on).to_pil())[800 - top : 800 - bottom, left:right]
        for on in (False, True)
    )
    assert bare.min() == 255  # it covers no ink
    assert (keyed < 128).mean() > 0.01


def test_text_stays_text_in_every_cell(takeoff):
    names = ["=1+1", "007", "<r>図面</r>", "http://x.example/\x07"]
    for old, new in zip(SHAPES, names, strict=True):
        takeoff.rename_symbol(old, new)
    takeoff.add_area("@SUM(A1)", PLAN, 1, WEST)
    assert invoke("takeoff", "run", "Block A", "--by", "area", *OPTIONS).returncode == 0
    book = openpyxl.load_workbook("a.xlsx")
    assert [cell.value for cell in book["Totals"]["B"][1:4]] == names[:3]
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    assert [row["symbol"] for row in table("a.csv")][:2] == ["'=1+1", "'007"]
    assert "'@SUM(A1)" in table("a.csv")[0]
    assert {each["/Subj"] for each in annotations("a/first.pdf", "/Square")} == set(names)


def test_every_count_says_what_it_left_out(takeoff):
    Path("plans/torn.pdf").write_bytes(b"%PDF-1.4")
    add_inline(takeoff.index, "plans")
    draw_floor("plans/first.pdf", [], 2)
    result = invoke("takeoff", "run", "Block A", *OPTIONS)
    listed = invoke("search", "--saved", "Block A", "--csv", "hits.csv")
    for text in (
        result.stderr,
        listed.stderr,
        invoke("search", PLAN, "--box", "463,47,481,65", "--count", "--json").stderr,
        table("a.csv")[0]["left out"],
        table("hits.csv")[0]["left out"],
        str(list(openpyxl.load_workbook("a.xlsx")["Left out"].values)),
        Path("a.html").read_text(encoding="utf-8"),
        str(json.loads(Path("a.json").read_text())["info"]["left_out"]),
        annotations("a/ground.pdf", "/Stamp")[0]["/Contents"],
    ):
        assert "plans/torn.pdf:" in text
        assert "plans/first.pdf:" in text
    assert len(table("hits.csv")) == 40


def test_a_revisions_changes_are_in_a_table_and_on_the_sheet(takeoff):
    draw_floor(PLAN, [GROUND[0], *GROUND[2:], Device(ALARM, 520, 300)], 1)
    add_inline(takeoff.index, "plans")
    result = invoke("takeoff", "run", "Block A", *OPTIONS)
    assert "1 added, 1 removed, 0 moved" in result.stderr
    rows = list(openpyxl.load_workbook("a.xlsx")["Changes"].values)[1:]
    assert [row[:2] for row in rows] == [("removed", SOCKET), ("added", ALARM)]
    drawn = {each["/Contents"] for each in annotations("a/ground.pdf", "/Polygon")}
    assert drawn == {f"{SOCKET}: removed", f"{ALARM}: added", "Legend (left out)"}
    assert f"<td>removed<td>{SOCKET}" in Path("a.html").read_text(encoding="utf-8")


def test_an_export_replaces_an_earlier_one_and_nothing_else(takeoff):
    assert invoke("takeoff", "run", "Block A", *OPTIONS).returncode == 0
    takeoff.add_area("All", PLAN, 1, [(0, 0), (600, 0), (600, 400), (0, 400)], left_out=True)
    assert invoke("takeoff", "run", "Block A", *OPTIONS).returncode == 0
    assert [row["total"] for row in table("a.csv")] == ["5"] * 4
    assert [path.name for path in Path("a").glob("*.pdf")] == ["first.pdf"]

    book = openpyxl.load_workbook("a.xlsx")
    book["Totals"]["H1"] = "price"
    book.save("a.xlsx")
    for name in ("a.csv", "a.html", "a.json", "a/first.pdf"):
        Path(name).write_text("the user's own")
    before = {path: path.read_bytes() for path in Path().glob("a*/*") if path.is_file()}
    for kind, target in TARGETS.items():
        with pytest.raises(OptionError, match="in the way"):
            export(takeoff.index, takeoff.count(), kind, target)
    assert {path: path.read_bytes() for path in before} == before


def test_take_offs_are_made_listed_renamed_and_deleted_by_command(takeoff):
    box = ",".join(map(str, LEGEND))
    assert invoke("takeoff", "add", "list", PLAN, "--box", box, "--legend").returncode == 0
    assert invoke("takeoff", "rename", "list", "Block B").returncode == 0
    listed = records(invoke("takeoff", "list", "--json"))
    assert listed == [{"name": f"Block {n}", "symbols": list(SHAPES)} for n in "AB"]
    counts = records(invoke("takeoff", "run", "Block B", "--json"))
    assert [each["by"] for each in counts] == [{"first.pdf": 5, "ground.pdf": 5}] * 4
    assert invoke("takeoff", "rename", "Block B", "Block A").returncode == 2
    assert invoke("takeoff", "run", "Block B", "--by", "area", "--by", "tag").returncode == 2
    assert invoke("takeoff", "delete", "Block B").returncode == 0
    assert "(saved: Block A)" in invoke("takeoff", "run", "Block B").stderr
    assert sum(totals(takeoff).values()) == 40


def test_search_totals_by_drawing_or_tag_and_finds_text(takeoff):
    example = PLAN, "--box", "463,47,481,65", "--skip-area", "0.75,0,1,1"
    assert (
        invoke("search", *example, "--count", "--csv", "a.csv", "--xlsx", "a.xlsx").returncode == 0
    )
    assert list(table("a.csv")[0].values())[:4] == ["ground", "10", "5", "5"]
    assert openpyxl.load_workbook("a.xlsx")["Hits"].max_row == 11
    labels = records(invoke("search", "--text", "smoke*", "--json"))
    assert [each["text"] for each in labels] == [ALARM] * 2
    tags = records(invoke("search", *example[:3], "--count", "--fold", "(*) lamp", "--json"))
    assert {each["text"]: each["count"] for each in tags} == {"Ceiling": 2, None: 10}
