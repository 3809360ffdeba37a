"""The page, driven through Chromium."""

import base64
import csv
import shutil

import pytest
from commands import PATIENCE, invoke, records
from playwright.sync_api import expect, sync_playwright
from serving import serving

from ridgefind import Index

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
MARKUP = "<img src=x onerror=alert(1)>.pdf"

pytestmark = pytest.mark.skipif(not BROWSER, reason="the web page's tests need chromium on PATH")


@pytest.fixture(scope="module")
def server(archive, tmp_path_factory):
    with serving(archive, tmp_path_factory.mktemp("served")) as running:
        sheets = running.folder / "sheets"
        (sheets / "plant-02.pdf").rename(sheets / f"plant-02 {MARKUP}")
        with Index(running.folder / ".ridgefind") as index:
            index.add(sheets)
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def page(browser, server):
    """The open page. It must raise no error, and ask no other server for anything."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 850}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
    page.goto(server.url)
    page.wait_for_selector(".sheet")
    yield page
    page.close()
    assert not faults


def settled(page):
    """Wait for the page to finish what it was asked, and give the number of hits that it shows."""
    page.wait_for_selector("#query")
    page.wait_for_selector("body:not(.busy)", state="attached")
    return int(page.text_content("[data-band=hit] h2 span"))


def stroke(page, *points, button="left"):
    page.mouse.move(*points[0])
    page.mouse.down(button=button)
    for point in points[1:]:
        page.mouse.move(*point, steps=2)
    page.mouse.up(button=button)


def count(server, name):
    return len(records(invoke("search", f"examples/{name}.png", "--json", cwd=server.folder)))


def test_drag_a_box_mark_a_hit_and_export(archive, server, page):
    lamps = [each for each in archive.placements if each.name == "lamp"]
    lamp = lamps[0]
    page.get_by_role("button", name=f"{lamp.path.name}, page {lamp.page}").click()
    view = page.locator("#viewer").bounding_box()
    zoom = 0.97 * view["width"] / lamp.page_size[0]
    x = view["x"] + view["width"] / 2 + zoom * (sum(lamp.box[::2]) - lamp.page_size[0]) / 2
    y = view["y"] + view["height"] / 2 + zoom * (sum(lamp.box[1::2]) - lamp.page_size[1]) / 2
    x, y = round(x), round(y)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -400)  # zooms about the lamp, by e
    stroke(page, (x, y), (700, 400), button="right")
    across, down = (1.36 * zoom * (lamp.box[n + 2] - lamp.box[n]) + 2 for n in (0, 1))
    stroke(page, (700 - across, 400 - down), (700 + across, 400 + down))
    found = settled(page)
    assert found == pytest.approx(len(lamps), rel=0.25)
    assert sum(map(int, page.locator(".sheet b:visible").all_text_contents())) == found

    page.mouse.click(700, 400)
    expect(page.locator("#whereabouts")).to_contain_text(lamp.path.name)
    page.check("#weakest")
    settled(page)
    page.locator("[data-band=hit] .wrong").first.click()
    kept = settled(page)
    assert kept < found
    expect(page.locator("[data-band=wrong] .card")).to_have_count(1)

    page.fill("#name", "lampe à incandescence")
    with page.expect_download() as started:
        page.get_by_role("button", name="CSV").click()
    assert started.value.suggested_filename == "lampe-à-incandescence.csv"
    with started.value.path().open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == kept

    page.click("#save")
    expect(page.locator("#message")).to_contain_text("Saved")
    again = invoke("search", "--saved", "lampe à incandescence", "--json", cwd=server.folder)
    assert len(records(again)) == kept
    page.reload()
    assert settled(page) == kept
    page.click("#undo")
    assert settled(page) == found


@pytest.mark.parametrize("gesture", ["drop", "paste"])
def test_a_picture_can_be_dropped_or_pasted_and_the_threshold_slid(server, page, gesture):
    page.evaluate(
        """([gesture, data]) => {
            const carrier = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
            carrier.items.add(new File([bytes], "diode.png"));
            dispatchEvent(gesture === "drop"
                ? new DragEvent(gesture, { dataTransfer: carrier })
                : new ClipboardEvent(gesture, { clipboardData: carrier }));
        }""",
        [gesture, base64.b64encode((server.folder / "examples/diode.png").read_bytes()).decode()],
    )
    assert settled(page) == count(server, "diode")
    page.fill("#threshold", "0.99")
    assert settled(page) < count(server, "diode")


def test_a_sketch_finds_its_symbol_once_the_stray_part_is_rubbed_out(server, page):
    page.click("#sketch")
    pad = page.locator("#pad").bounding_box()

    def draw(*points):
        stroke(page, *((pad["x"] + x, pad["y"] + y) for x, y in points))

    draw((70, 130), (350, 290), (350, 130), (70, 290), (70, 130))
    draw((30, 210), (70, 210))
    draw((350, 210), (390, 210))
    draw((210, 210), (210, 380), (150, 380), (270, 380))
    page.click("#editor-search")
    assert settled(page) == 0
    page.click("#edit")
    draw((210, 228), (210, 380), (140, 380), (280, 380))
    with page.expect_response("**/search"):
        page.click("#editor-search")
    expect(page.locator("#total")).to_contain_text("hits on")
    assert settled(page) == pytest.approx(count(server, "gate-valve"), rel=0.25)


def test_names_stay_text_and_a_blank_box_says_so(page):
    page.fill("#sheet-filter", "onerror")
    expect(page.locator(".sheet")).to_have_count(3)
    expect(page.locator(".sheet").first).to_contain_text(MARKUP)
    stroke(page, (560, 660), (580, 670))
    expect(page.locator("#message")).to_contain_text("blank", timeout=1000 * PATIENCE)
