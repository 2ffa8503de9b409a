"""The main task of each of the console's conversion screens."""

from playwright.sync_api import expect

from support import documents
from support.console import saved, upload


def test_a_dropped_document_is_paged_through_and_its_engines_are_ordered(console, api):
    page = console.open("convert")
    deck = documents.locked(documents.slides(*(f"Slide {number}" for number in range(1, 9))), "sesame")
    console.enter(Document=upload("deck.pptx", deck))
    console.shows("password_required")
    console.enter(Password="sesame")
    console.press("Convert")
    console.shows("Page 1 of 8")
    for _ in range(6):
        console.press("Next")
    expect(page.get_by_alt_text("Page 7")).to_have_js_property("naturalWidth", 1400)
    console.look("convert")
    assert documents.pages_of(saved(console, "Download PDF").read_bytes())[6] == "Slide 7"

    page.get_by_role("link", name="Engines").click()
    word = page.locator("section", has=page.get_by_role("heading", name="Word"))
    word.get_by_role("button", name="Move up rdocx").click()
    word.get_by_role("checkbox", name="oxide").uncheck()
    word.get_by_role("button", name="Save").click()
    console.shows("Saved")
    policy = api.get("/v1/settings")["conversion"]["word"]
    assert (policy["priority"], policy["engines"]["oxide"]) == (["rdocx", "libreoffice", "oxide"], False)
    console.look("engines")


def test_an_unclear_encoding_is_asked_for(console):
    console.open("convert")
    console.enter(Document=upload("tea.csv", "Item,Price\nTea,£4.20\n".encode("cp1252")))
    console.shows("encoding_required")
    console.enter(Encoding="windows-1252")
    console.press("Convert")
    console.shows("Page 1 of 1")
    console.look("convert-encoding")
    assert "£4.20" in documents.pages_of(saved(console, "Download PDF").read_bytes())[0]
