"""`search`, from the arguments to the output and the exit status."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from commands import holds, invoke, records, run
from PIL import Image, ImageDraw, ImageFont
from upkeep import built

from ridgefind.demo import draw_archive

LAMP, DIODE = "examples/lamp.png", "examples/diode.png"


@pytest.fixture
def search(archive):
    return lambda *arguments: invoke("search", *arguments, cwd=archive.folder)


def drawn_at(archive, hit):
    """The name of the symbol under a hit."""
    place = archive.folder / hit["path"], hit["page"]
    here = (each for each in archive.placements if (each.path, each.page) == place)
    return next((each.name for each in here if holds(each.box, hit["box"])), None)


def test_json_lines_name_every_lamp_and_nothing_else(archive):
    result = run("search", f"./{LAMP}", "--json", "--all", cwd=archive.folder)
    hits = records(result)
    assert result.returncode == 0
    lamps = [each.name for each in archive.placements if each.name == "lamp"]
    assert [drawn_at(archive, hit) for hit in hits] == lamps
    assert [hit["rank"] for hit in hits] == list(range(1, len(hits) + 1))
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert {hit["query"] for hit in hits} == {f"./{LAMP}"}
    assert hits[0].keys() >= {"page_size", "angle", "scale", "mirrored", "text"}


def test_a_pipe_gets_every_hit_as_plain_text_without_asking(search):
    hits = records(search(DIODE, "--json", "--all"))
    heading, *rows = (line.split("\t") for line in search(DIODE).stdout.splitlines())
    assert len(hits) > 20
    assert [row[heading.index("file")] for row in rows] == [hit["path"] for hit in hits]


def test_top_gives_exactly_so_many_and_says_that_it_is_no_count(search):
    assert len(records(search(LAMP, "--json", "--top", 3))) == 3
    assert "leave out --top for a count" in search(LAMP, "--top", 3).stderr


def test_counts_add_up_to_the_hits(search):
    hits = Counter((hit["path"], hit["page"]) for hit in records(search(DIODE, "--json")))
    counts = records(search(DIODE, "--json", "--count"))
    assert {(each["path"], each["page"]): each["count"] for each in counts} == hits


def test_a_higher_threshold_moves_hits_to_the_review_band(search):
    scores = [hit["score"] for hit in records(search(DIODE, "--json"))]
    cut = min(scores[len(scores) // 2], 0.99)
    listed = records(search(DIODE, "--json", "--threshold", cut, "--review", "--explain"))
    assert {hit["status"] for hit in listed} == {"hit", "review"}
    assert all((hit["score"] >= cut) == (hit["status"] == "hit") for hit in listed)
    assert listed[0]["weights"].keys() <= listed[0]["measures"].keys()


def test_a_box_on_a_sheet_is_an_example_even_with_the_drawing_offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lamps = [each for each in draw_archive(Path("sheets"), 2, scans=0) if each.name == "lamp"]
    assert invoke("index", "sheets", "--workers", 1).returncode == 0
    lamp = lamps[0]
    box = ",".join(map(str, lamp.box))
    arguments = "search", f"sheets/{lamp.path.name}", "--page", lamp.page, "--box", box, "--json"
    online = records(invoke(*arguments))
    shutil.rmtree("sheets")
    assert len(online) == len(lamps)
    assert len(records(invoke(*arguments))) == len(online)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--path", "*.tif"], lambda hit: hit["path"].endswith(".tif")),
        (["--skip-path", "plant-01.pdf"], lambda hit: "plant-01" not in hit["path"]),
        (["--area", "0,0,0.5,1"], lambda hit: hit["box"][0] < hit["page_size"][0] / 2),
        (["--skip-area", "0,0,0.5,1"], lambda hit: hit["box"][2] > hit["page_size"][0] / 2),
        (["--angle", "0,180"], lambda hit: abs(hit["angle"] % 180 - 90) > 80),
        (["--angle", "0", "--angle", "180"], lambda hit: abs(hit["angle"] % 180 - 90) > 80),
        (["--scale", "0.95,2"], lambda hit: hit["scale"] >= 0.95),
    ],
)
def test_a_filter_keeps_what_it_allows(search, options, wanted):
    assert not all(map(wanted, records(search(DIODE, "--json"))))
    kept = records(search(DIODE, "--json", *options))
    assert kept
    assert all(map(wanted, kept))


def test_no_hit_is_status_1_and_no_json(search):
    result = search(LAMP, "--json", "--pages", "3-")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no hit" in result.stderr


def test_a_folder_gives_each_spot_to_one_example_past_a_bad_one(archive, tmp_path, search):
    for name in ("gate-valve", "globe-valve"):
        shutil.copy(archive.folder / "examples" / f"{name}.png", tmp_path)
    (tmp_path / "notes.txt").write_text("not an example")
    (tmp_path / "empty.png").touch()
    line = Image.new("L", (120, 60), 255)
    line.paste(0, (10, 29, 110, 32))
    line.save(tmp_path / "line.png")
    result = search(tmp_path, "--json")
    pairs = {(Path(hit["query"]).stem, drawn_at(archive, hit)) for hit in records(result)}
    twins = {pair for pair in pairs if pair[1] in ("gate-valve", "globe-valve")}
    assert twins == {("gate-valve", "gate-valve"), ("globe-valve", "globe-valve")}
    assert result.returncode == 2
    assert [Path(line.split(": ")[1]).name for line in result.stderr.splitlines()] == [
        "empty.png",
        "line.png",
    ]


def test_a_bad_example_does_not_stop_the_others(search, tmp_path):
    Image.new("L", (80, 80), 255).save(tmp_path / "blank.png")
    result = search(tmp_path / "blank.png", LAMP, "--json", "--top", 1)
    assert result.returncode == 2
    assert [hit["query"] for hit in records(result)] == [LAMP]
    assert "blank.png: it is blank" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give an example"),
        (["nothing.png"], "nothing.png"),
        ([LAMP, "--index", "nowhere"], "nowhere"),
        ([LAMP, "--box", "5000,5000,5100,5100"], "off the page"),
        ([LAMP, "--box", "1,2,3"], "not a box"),
        ([LAMP, "--page", "7"], "no page 7"),
        ([LAMP, "--pages", "3-1"], "not a list of pages"),
        ([LAMP, "--top", "0"], "at least 1"),
        ([LAMP, "--top", "5", "--count"], "--top does not go with --count"),
        ([LAMP, "--threshold", "50"], "a threshold lies between"),
        ([LAMP, "--like", "nothing.png"], "nothing.png"),
        ([LAMP, "--csv", "sheets/plant-01.pdf"], "ends in .csv"),
        ([LAMP, "--marked", "sheets"], "in the way"),
        (["labelled"], "holds no pictures"),
        (["--saved", "nothing"], "no take-off or query is saved"),
        (["--saved", "../index"], "no take-off or query is saved"),
        *(
            ([LAMP, option, value, option, value], f"{option} takes one value")
            for option, value in [
                *(("--saved", "a"), ("--area", "0,0,1,1"), ("--box", "1,1,9,9")),
                *(("--page", "1"), ("--csv", "a.csv"), ("--top", "3")),
            ]
        ),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(search, arguments, cause):
    result = search(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr


def test_a_saved_query_keeps_its_filters_without_its_example_file(own_archive):
    first = records(invoke("search", DIODE, "--json", "--path", "*.tif", "--save", "scanned"))
    Path(DIODE).unlink()
    again = records(invoke("search", "--saved", "scanned", "--json"))
    assert first
    assert again == [hit | {"query": "scanned"} for hit in first]


def test_colour_and_letters_can_be_made_to_count(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet = Image.new("RGB", (900, 400), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(56)
    for n, (letter, colour) in enumerate([("M", "red"), ("M", "red"), ("M", "blue"), ("G", "red")]):
        x = 150 + 200 * n
        pen.regular_polygon((x, 200, 60), 6, outline=colour, width=4)
        pen.text((x, 200), letter, colour, font, anchor="mm")
    sheet.save("motors.png", dpi=(300, 300))
    built(".ridgefind", "motors.png").close()

    def found(*options):
        return len(
            records(invoke("search", "motors.png", "--box", "80,130,220,270", "--json", *options))
        )

    assert found("--no-letters") == 4
    assert found("--letters") == found("--no-letters", "--same-colour") == 3
    assert found("--letters", "--same-colour", "--save", "red motors") == 2
    saved = invoke("search", "--saved", "red motors")
    assert "2 hits on 1 sheet" in saved.stderr
    assert "its letters must match" in saved.stderr
