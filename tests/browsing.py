"""The page in Chromium, with the gestures that a user makes on it."""

import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from commands import PATIENCE
from playwright.sync_api import expect

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
needs_browser = pytest.mark.skipif(not BROWSER, reason="the web page's tests need chromium on PATH")
expect.set_options(timeout=60_000)


class Tab:
    """An open page. It must raise no error, and ask no other server for anything."""

    def __init__(self, context, url, **shown):
        self.page, self.faults = context.new_page(), []
        self.page.set_default_timeout(1000 * PATIENCE)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on(
            "request", lambda sent: sent.url.startswith(url) or self.faults.append(sent.url)
        )
        self.page.goto(f"{url}#{urlencode(shown)}")
        self.settle()

    def __getattr__(self, name):
        return getattr(self.page, name)

    def settle(self):
        """Wait for the page to finish what it was asked."""
        self.page.wait_for_selector("body:not(.busy)", state="attached")

    def press(self, selector, **options):
        self.page.click(selector, **options)
        self.settle()

    def counts(self):
        """The number beside each symbol's name."""
        self.settle()
        names, numbers = (
            self.page.locator(f".symbol {part}").all_text_contents() for part in ("span", "b")
        )
        return dict(zip(names, map(int, numbers), strict=True))

    def choose(self, symbol):
        self.press(f'.symbol:has(span:text-is("{symbol}"))')

    def open_sheet(self, name):
        self.press(f'.sheet:has-text("{name}")')

    @property
    def shown(self):
        """What the address says is on show."""
        self.page.evaluate("dispatchEvent(new Event('beforeunload'))")
        return {
            key: each[0]
            for key, each in parse_qs(
                urlsplit(self.page.evaluate("location.href")).fragment
            ).items()
        }

    def at(self, x, y):
        """Where a point of the sheet is in the window."""
        middle_x, middle_y, zoom = map(float, self.shown["view"].split(","))
        canvas = self.page.locator("#viewer").bounding_box()
        return (
            canvas["x"] + canvas["width"] / 2 + zoom * (x - middle_x),
            canvas["y"] + canvas["height"] / 2 + zoom * (y - middle_y),
        )

    def stroke(self, *points, button="left"):
        self.page.mouse.move(*points[0])
        self.page.mouse.down(button=button)
        for point in points[1:]:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up(button=button)

    def drag(self, tool, box):
        self.page.click(f"[data-tool={tool}]")
        self.stroke(self.at(*box[:2]), self.at(*box[2:]))
        self.settle()

    def click_at(self, tool, *points):
        self.page.click(f"[data-tool={tool}]")
        for point in points:
            self.page.mouse.click(*self.at(*point))
        self.settle()

    def name_area(self, name, left_out=False):
        self.page.fill("#new-area [name=title]", name)
        self.page.set_checked("#new-area [name=left_out]", left_out)
        self.press("#area-add")

    def export(self, kind):
        self.page.click("#export-menu")
        with self.page.expect_download() as started:
            self.page.click(f"[data-kind={kind}]")
        return started.value
