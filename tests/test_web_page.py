"""The page, driven through Chromium."""

import base64
import csv
import io
import zipfile
from collections import Counter
from contextlib import chdir

import numpy as np
import openpyxl
import pytest
from browsing import BROWSER, OFFLINE, Tab, needs_browser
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
    doubt_the_lamps,
    draw_floor,
)
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader
from serving import serving
from upkeep import add_inline

from ridgefind import Index
from ridgefind.takeoff import Takeoff

pytestmark = needs_browser

ALL = dict.fromkeys(SHAPES, 10)


def reindex(server):
    with chdir(server.folder), Index() as index:
        add_inline(index, "plans")


@pytest.fixture(scope="module")
def server(building, tmp_path_factory):
    with serving(building, tmp_path_factory.mktemp("served")) as running:
        reindex(running)
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def new_tab(browser, server):
    context, tabs = browser.new_context(viewport={"width": 1400, "height": 850}), []

    def new_tab(**shown):
        tabs.append(Tab(context, server.url, **shown))
        if "sheet" not in shown:
            tabs[-1].open_sheet("ground.pdf")
        return tabs[-1]

    yield new_tab
    context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(new_tab, server, request):
    """A tab on a copy of the take-off Block A, under the test's name."""
    with chdir(server.folder), Index() as index:
        Takeoff.open(index, "Block A").save(request.node.name)
    return new_tab(takeoff=request.node.name)


def lamp_picture(server):
    with chdir(server.folder), Index() as index:
        file = io.BytesIO()
        Image.fromarray(index.example(PLAN, 1, GROUND[0].box).picture()).save(file, "PNG")
        return file.getvalue()


def test_the_job_from_the_legend_to_the_workbook_and_a_revision(server, new_tab):
    tab, name = new_tab(), "Block B: 1/2 <électricité>"
    tab.drag("legend", LEGEND)
    rows = tab.locator("#gallery-rows [type=text]")
    assert [row.input_value() for row in rows.all()] == list(SHAPES)
    rows.nth(2).fill("=Board")
    tab.press("#gallery-count")
    tab.fill("#takeoff-name", name)
    assert tab.counts() == {LAMP: 10, SOCKET: 10, "=Board": 10, ALARM: 10}
    tab.click_at("area", *WEST, WEST[0])
    tab.name_area("West")
    tab.open_sheet("first.pdf")
    tab.drag("area", (450, 200, 590, 390))
    tab.name_area("Key plan", left_out=True)

    tab.open_sheet("ground.pdf")
    tab.click_at("select", GROUND[1][1:])
    tab.select_option("#give", label=LAMP)
    tab.choose(ALARM)
    tab.click_at("missed", (500, 300))
    shown = tab.counts()
    assert shown == {LAMP: 11, SOCKET: 9, "=Board": 10, ALARM: 11}

    workbook = tab.export("xlsx")
    assert workbook.suggested_filename == "Block-B-1-2-électricité.xlsx"
    totals, hits = openpyxl.load_workbook(io.BytesIO(workbook.path().read_bytes())).worksheets[:2]
    assert {row[1]: row[2] for row in totals.iter_rows(2, values_only=True)} == shown
    assert Counter(row[0] for row in hits.iter_rows(2, values_only=True)) == shown
    west = [cell.value for cell in totals[1]].index("West")
    assert totals[4][west].value == sum(each.name == PANEL and each.x < 230 for each in GROUND)
    with zipfile.ZipFile(tab.export("marked").path()) as packed:
        copies = [PdfReader(io.BytesIO(packed.read(n))) for n in packed.namelist() if ".pdf" in n]
    marks = [each.get_object() for copy in copies for each in copy.pages[0]["/Annots"]]
    assert Counter(each["/Subj"] for each in marks if each["/Subtype"] == "/Square") == shown
    rerun = records(invoke("takeoff", "run", name, "--json", cwd=server.folder))
    assert {each["symbol"]: each["count"] for each in rerun} == shown

    revised = server.folder / "plans/ground-revB.pdf"
    draw_floor(revised, [*GROUND[:-1], Device(LAMP, 520, 230)], 1, shift=(5, 3))
    try:
        reindex(server)
        tab.reload()
        assert tab.counts() == shown | {LAMP: 12, ALARM: 10}
        tab.press("[data-tab=changes]")
        expect(tab.locator("#changes-summary")).to_contain_text("1 added, 1 removed, 0 moved")
        expect(tab.locator("#left-out")).to_contain_text("ground-revB.pdf, page 1, revises it")
        tab.press("#changes button >> nth=0")
        expect(tab.locator("#sheet-name")).to_contain_text("ground-revB.pdf")
    finally:
        revised.unlink()
        reindex(server)


def test_the_gallery_offers_what_is_not_counted_to_name_merge_and_drop(tab):
    for name in (LAMP, SOCKET, PANEL):
        tab.choose(name)
        tab.press("#remove")
    tab.press("#suggest")
    remarks = tab.locator("#gallery-rows small").all_text_contents()
    rows = [n for n, remark in enumerate(remarks) if remark.startswith(("10 on 2", "12 on 2"))]
    assert len(rows) == 3
    tab.fill(f"#gallery-rows [type=text] >> nth={rows[0]}", "Either")
    tab.check(f"#gallery-rows [type=checkbox] >> nth={rows[1]}")
    tab.click("#gallery-merge")
    tab.press("#gallery-count")
    assert tab.counts() == {ALARM: 10, "Either": 20}


def test_a_tab_that_is_behind_neither_exports_nor_overwrites(tab, new_tab):
    other = new_tab(**tab.shown)
    for each in (tab, other):
        each.evaluate("addEventListener('focus', (event) => event.stopPropagation(), true)")
    tab.press(".card .wrong >> nth=0")
    other.click("#export-menu")
    other.press("[data-kind=csv]")
    expect(other.locator("#message")).to_contain_text("changed in another tab")
    assert other.counts() == ALL | {LAMP: 9}

    other.choose(SOCKET)
    other.press(".card .wrong >> nth=0")
    tab.press("#undo")
    expect(tab.locator("#message")).to_contain_text("changed in another tab")
    assert tab.counts() == ALL | {LAMP: 9, SOCKET: 9}
    with tab.export("csv").path().open(encoding="utf-8-sig") as file:
        assert Counter(row["symbol"] for row in csv.DictReader(file)) == tab.counts()


def test_cards_stay_in_place_and_keep_the_focus_while_they_are_marked(tab):
    def order():
        return tab.eval_on_selector_all(".card", "cards => cards.map((card) => card.dataset.key)")

    before = order()
    tab.dblclick(".card .wrong >> nth=0")
    assert tab.counts()[LAMP] == 9
    tab.press(".card .show >> nth=1")
    for key in "nyn":
        tab.keyboard.press(key)
    assert tab.counts()[LAMP] == 7
    assert order() == before
    assert tab.evaluate("document.activeElement.closest('.card').dataset.key") == before[4]
    tab.press(".card .show >> nth=6", modifiers=["Shift"])
    tab.press("#all-wrong")
    assert tab.counts()[LAMP] == 4
    tab.press("#open-menu")
    tab.keyboard.press("Control+z")
    assert tab.counts()[LAMP] == 7
    tab.keyboard.press("Escape")
    tab.press("#arrange")
    expect(tab.locator("section[data-status=wrong] .card")).to_have_count(3)
    tab.press(".card .show >> nth=3")
    tab.press("#again")
    expect(tab.locator("#message")).to_contain_text("marks are kept")
    assert tab.counts()[LAMP] == 7


def test_what_marks_teach_is_shown_and_taken_with_one_key(server, tab):
    with chdir(server.folder), Index() as index:
        doubt_the_lamps(Takeoff.open(index, tab.shown["takeoff"]))
    tab.reload()
    assert tab.counts()[LAMP] == 0
    expect(tab.locator("#advice")).to_be_visible()
    tab.click_at("missed", *(lamp[1:] for lamp in GROUND[:12:4]))
    assert tab.counts()[LAMP] == 3
    expect(tab.locator("#offer")).to_contain_text("7 more like these")
    expect(tab.locator("#offered .add")).to_have_count(7)
    tab.keyboard.press("t")
    assert tab.counts() == ALL


def test_fading_leaves_only_what_is_not_counted(tab):
    def darkest(device):
        tab.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        x, y = tab.at(device.x, device.y)
        shot = tab.screenshot(clip={"x": x - 3, "y": y - 3, "width": 6, "height": 6})
        return np.array(Image.open(io.BytesIO(shot)).convert("L")).min()

    tab.drag("select", GROUND[0].box)
    tab.press("#all-wrong")
    expect(tab.locator("#loading")).to_be_empty()
    assert darkest(GROUND[4]) < 150
    tab.click("#fade")
    assert darkest(GROUND[0]) < 150 < 215 < darkest(GROUND[4])


def test_a_reload_and_a_restart_lose_nothing(server, tab):
    tab.press(".card .wrong >> nth=0")
    tab.mouse.move(*tab.at(200, 200))
    tab.mouse.wheel(0, -100)
    tab.fill("#name", "Half a nam")
    before = tab.shown
    tab.reload()
    assert tab.counts()["Half a nam"] == 9
    assert tab.shown == before

    server.stop()
    tab.open_sheet("first.pdf")
    expect(tab.locator("#loading")).to_contain_text("does not answer")
    server.start()
    expect(tab.locator("#loading")).to_be_empty()
    tab.choose(PANEL)
    tab.press("#remove")
    tab.drag("symbol", (463, 113, 481, 131))
    assert tab.counts() == {"Half a nam": 9, SOCKET: 10, ALARM: 10, "symbol": 10}


def test_a_real_paste_and_a_real_drop_add_symbols(server, new_tab, tmp_path):
    tab = new_tab()
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.evaluate(
        """(data) => {
            const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
            const blob = new Blob([bytes], { type: "image/png" });
            return navigator.clipboard.write([new ClipboardItem({ "image/png": blob })]);
        }""",
        base64.b64encode(lamp_picture(server)).decode(),
    )
    tab.keyboard.press("ControlOrMeta+v")
    expect(tab.locator(".symbol")).to_have_count(1)

    lines = (" ".join(f"{x},{-y}" for x, y in line) for line in SHAPES[ALARM])
    (tmp_path / "alarm.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" '
        'width="20pt" height="20pt" viewBox="-10 -10 20 20">'
        + "".join(
            f'<polyline points="{p}" fill="none" stroke="black" stroke-width=".7"/>' for p in lines
        )
        + "</svg>"
    )
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.4")
    files = [str(tmp_path / name) for name in ("alarm.svg", "torn.pdf")]
    data = {"items": [], "files": files, "dragOperationsMask": 1}
    tools = tab.context.new_cdp_session(tab.page)
    for step in ("dragEnter", "dragOver", "drop"):
        tools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})
    expect(tab.locator("#message")).to_contain_text("torn.pdf")
    assert tab.counts() == {"image": 12, "alarm": 12}


def test_a_refused_sketch_is_kept_and_a_stroke_can_be_undone(new_tab):
    tab = new_tab()
    tab.click("#sketch")
    pad = tab.locator("#pad").bounding_box()

    def draw(line):
        tab.stroke(*((pad["x"] + 210 + 20 * x, pad["y"] + 210 - 20 * y) for x, y in line))

    draw([(-8, -6), (8, -6)])
    tab.press("#editor-search")
    expect(tab.locator("#editor .refusal")).to_contain_text("this sketch")
    draw([(8, -6), (0, 8), (-8, -6)])
    draw(SHAPES[ALARM][1])
    before = tab.evaluate("pad.toDataURL()")
    draw([(-9, 9), (9, -9)])
    tab.keyboard.press("Control+z")
    assert tab.evaluate("pad.toDataURL()") == before
    tab.click("#editor-search")
    expect(tab.locator(".symbol")).to_have_count(1)
    assert tab.counts() == {"sketch": 12}


def test_a_drag_and_a_search_can_be_cancelled(tab):
    tab.mouse.move(*tab.at(*GROUND[0].box[:2]))
    tab.mouse.down()
    tab.mouse.move(*tab.at(*GROUND[0].box[2:]))
    tab.keyboard.press("Escape")
    tab.mouse.up()
    assert tab.counts() == ALL
    tab.route("**/prepare", lambda route: None)  # a search that never ends
    tab.stroke(tab.at(*GROUND[0].box[:2]), tab.at(*GROUND[0].box[2:]))
    tab.press("#cancel")
    assert tab.counts() == ALL
    tab.drag("symbol", (500, 300, 520, 320))
    expect(tab.locator("#message")).to_contain_text("this box: it is blank")


def test_a_long_list_of_sheets_is_filtered_by_words_and_shows_names_as_text(server, new_tab):
    tab = new_tab()
    real = server.request("/api/sheets")[1]
    names = (f"Kria_K26-carrier{n}<img src=x>.pdf" for n in range(1000))
    many = [
        real[0] | {"key": f"{name}{page}", "name": name, "page": page}
        for name in names
        for page in range(1, 11)
    ]
    tab.route("**/api/sheets?*", lambda route: route.fulfill(json=real + many))
    tab.reload()
    tab.settle()
    assert tab.locator(".sheet").count() < 20
    tab.fill("#sheet-filter", "kria 999 7")
    expect(tab.locator(".sheet")).to_have_text(["Kria_K26-carrier999<img src=x>.pdf, page 70"])
    tab.fill("#sheet-filter", "nothing")
    expect(tab.locator("#no-sheets")).to_contain_text("No sheet has")
    tab.mouse.move(*tab.at(100, 100))
    tab.keyboard.down(" ")
    assert tab.input_value("#sheet-filter") == "nothing"
    expect(tab.locator("#viewer")).to_have_class("pan")


def test_text_is_found_and_no_label_is_cut_off_in_a_narrow_window(tab):
    tab.set_viewport_size({"width": 1024, "height": 700})
    tab.press(".card .show >> nth=0")
    cut_off = tab.eval_on_selector_all(
        "header button, #tabs button, #adders *, #query button, #details button, nav label",
        """(all) => all.filter((each) => {
            const right = (part) => part.getBoundingClientRect().right;
            const isOutside = right(each) > right(each.closest("nav, main, aside"));
            return each.offsetParent && (each.scrollWidth > each.clientWidth + 1 || isOutside);
        }).map((each) => each.textContent)""",
    )
    assert cut_off == []
    tab.press("[data-tab=text]")
    tab.fill("#find-text [name=text]", "smoke*")
    tab.press("#find-text button")
    expect(tab.locator("#labels tr")).to_have_count(2)
