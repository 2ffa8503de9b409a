"""The console in real Chromium. Every screen that a test looks at must pass axe-core and fit a phone."""

import json

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from backroom.local import project

MARKUP = '<img src=x onerror="document.title=1">'
GERMAN = {"locale": "de-DE", "timezone_id": "Europe/Berlin"}
EXAMPLES = project.ROOT / "examples"


class Console:
    def __init__(self, page, api, folder, *, is_thorough=False):
        self.page, self._api, self._folder = page, api, folder
        self._checks_both = is_thorough or bool(folder)

    def open(self, screen="", key=None):
        """Signs in by storing the key, since the link with a key would first load the overview."""
        stored = json.dumps([f"{self._api.url}/", key or self._api.key])
        self.page.add_init_script(f"sessionStorage.setItem(...{stored})")
        self.page.goto(f"{self._api.url}/console#/{screen}")
        expect(self.page.locator("main h1")).to_be_visible()
        return self.page

    def press(self, name):
        self._top().get_by_role("button", name=name, exact=True).click()

    def begin(self, name):
        self.press(name)
        expect(self.page.get_by_role("dialog")).to_be_visible()

    def store_secret(self):
        self.page.get_by_label("I have stored it").check()
        self.press("Done")

    def enter(self, **by_label):
        for label, value in by_label.items():
            field = self._top().get_by_label(label.replace("_", " "), exact=True).first
            field.fill(value) if isinstance(value, str) else field.set_input_files(value)

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def look(self, name):
        """axe-core is slow, so it checks the dark phone view only in thorough tests, and with --screenshots."""
        page = self.page
        for device, width, height, scheme in [("phone", 360, 740, "dark"), ("desk", 1360, 860, "light")]:
            page.set_viewport_size({"width": width, "height": height})
            page.emulate_media(color_scheme=scheme)
            expect(self._top().locator("[aria-busy=true]")).to_have_count(0)
            if self._folder:
                page.screenshot(path=f"{self._folder}/{device}-{name}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            if device == "phone" and not self._checks_both:
                continue
            assert accessibility_faults(page) == [], name

    def _top(self):
        dialogs = self.page.get_by_role("dialog")
        return dialogs.last if dialogs.count() else self.page.locator("body")


def accessibility_faults(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    return page.evaluate("""async () => {
        const {violations} = await axe.run({resultTypes: ["violations"]});
        return violations.map((each) => [each.id, each.nodes[0].html]);
    }""")


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def saved(console, button):
    with console.page.expect_download() as download:
        console.press(button)
    return download.value.path()
