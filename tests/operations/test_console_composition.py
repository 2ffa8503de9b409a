"""The console's screens for templates and submissions."""

import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from backroom.composition.orders import zip_files
from support import artwork, documents
from support.api import unique
from support.console import EXAMPLES, GERMAN, MARKUP, Console, saved, upload

BLURRY = documents.plain("teal", (20, 20))
SHARP = documents.plain("navy", (400, 400))


def held_order(api, template, number):
    instance = {"uploads": {"photo": api.send(BLURRY)}, "texts": {"name": "Mei"}}
    return artwork.submit(api, template, instance, order_no=number)


def shown_order(console, api):
    console.page.wait_for_url(re.compile("sub_"))
    return api.wait(f"/v1/submissions/{re.search(r'sub_[a-z0-9]+', console.page.url)[0]}")


@pytest.mark.parametrize("console", [GERMAN], indirect=True)
def test_a_template_is_uploaded_previewed_and_printed_as_a_trial_on_sheets(console, api):
    page, name = console.open("templates"), unique("card-")
    qr = {"tag": "Rect", "x": 550, "y": 150, "width": 250, "height": 250, "data": {"qr": "https://a.example/{{code}}"}}
    text = artwork.NAME | {"x": 60, "y": 60, "width": 400, "height": 90, "fontSize": 60, "text": "Ann"}
    text["data"] = {"label": "Guest", "choices": {"fill": ["#000000", "#c2573a"]}}
    size = {"tag": "Frame", "width": 850, "height": 550}
    back = size | {"fill": {"type": "image", "url": "art/back.png"}, "children": [artwork.FRAME]}
    design = {
        "print": {"width_mm": 85, "height_mm": 55, "min_dpi": 50},
        "pages": [size | {"children": [text, qr]}, back],
    }
    console.begin("Upload a template")
    console.enter(Name=name, Template=upload("a.json", b"{"))
    console.press("Save")
    console.shows("The file is not JSON")
    console.enter(Template=upload("a.json", json.dumps(design).encode()))
    console.press("Save")
    console.shows("Add that file here")
    page.get_by_label("Its pictures").set_input_files(upload("back.png", SHARP))
    console.enter(Name=artwork.template(api))
    console.press("Save")
    console.shows("There is already a template of this name")
    console.enter(Name=name)
    console.press("Save")

    console.shows("It still needs: Guest, photo.")
    console.press("Fill with samples")
    console.shows("No findings on this page.")
    page.get_by_label("Guest: colour").select_option("#c2573a")
    console.enter(Guest="Zoë \U0010fffd")
    expect(page.get_by_label("Guest", exact=True)).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("alert")).to_have_text(re.compile("; take it out$"))
    expect(page.get_by_alt_text(f"Preview of {name}")).to_be_hidden()
    console.enter(Guest="Zoë", photo=upload("small.png", documents.plain("teal", (8, 8))))
    console.press("Next page")
    console.shows("Blurry picture.")
    console.look("template")

    console.begin("Trial print")
    console.enter(Order_number="T-1", Copies="3")
    page.get_by_label("Format").select_option("pdf")
    page.get_by_label("Sheet").select_option("A4")
    console.enter(Gap_in_mm="2,5")
    console.press("Make the files")
    order = shown_order(console, api)
    assert (order["order_no"], order["trial"], len(order["items"][0]["images"])) == ("T-1", True, 6)
    console.shows("#c2573a")
    assert [text.count("Zoë") for text in documents.pages_of(saved(console, "Download PDF").read_bytes())] == [3, 0]
    page.go_back()
    expect(page.get_by_label("Guest", exact=True)).to_have_value("Zoë")


def test_an_order_is_found_rejected_corrected_with_a_preview_and_only_then_approved(console, api):
    number = f"{unique()} {MARKUP}"
    order = held_order(api, artwork.template(api, artwork.FRAME, artwork.NAME), number)
    path = f"/v1/submissions/{order['id']}"
    page = console.open("submissions", api.with_scopes("composition").key)
    console.enter(Part_of_an_order_number=number[2:].upper())
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_role("link", name=number).click()
    expect(page.locator(".card", has=page.get_by_role("button", name="Approve"))).to_contain_text("Blurry picture.")

    console.begin("Correct copy 1 of item 1")
    expect(page.get_by_alt_text("Current photo")).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("Blurry picture.")
    console.enter(photo=EXAMPLES / "card/lake.jpg", name="Zoë")
    console.shows("No findings.")
    console.look("correction")
    console.press("Save and draw again")
    console.shows("It was corrected.")
    assert api.get(path)["review"] == "waiting"
    assert api.get(f"{path}/items/{order['items'][0]['id']}")["instances"][0]["texts"] == {"name": "Zoë"}

    console.begin("Reject")
    console.press("Reject")
    console.shows("Fill this in")
    console.enter(Reason=MARKUP)
    console.press("Reject")
    console.shows("Rejected order")
    expect(page.get_by_role("button", name="Reject")).to_be_hidden()
    console.begin("Approve")
    api.post(f"{path}/reject", {"reason": "a colleague's doubt"})
    console.press("Approve")
    console.shows("The order has changed meanwhile")
    console.press("Cancel")
    console.shows("a colleague's doubt")
    console.press("I have looked again")
    console.look("submission")
    console.begin("Approve")
    console.shows("Your shop is told to print its 1 picture.")
    console.press("Approve")
    console.shows("Approved order")
    assert (api.get(path)["review"], api.get(path)["revision"]) == ("approved", 2)
    with zipfile.ZipFile(saved(console, "Download ZIP")) as archive:
        assert len(archive.namelist()) == 1


@pytest.mark.thorough
def test_a_correction_changes_one_copy_and_keeps_what_was_not_touched(console, api):
    note = {"tag": "Text", "elementKey": "note", "text": "Sample", "y": 50, "data": {"optional": True}}
    table = {"tag": "Text", "text": "{{table}}/{{seat}}", "y": 70}
    photo = {"source": api.send(SHARP), "crop": {"x": 0.0, "y": 0.0, "width": 0.5, "height": 0.5}}
    copy = {"uploads": {"photo": photo}, "texts": {"note": "Hi"}, "choices": {}, "variables": {"seat": "1"}}
    order = artwork.submit(api, artwork.template(api, artwork.FRAME, note, table), copy, copy, variables={"table": "A"})
    console.open(f"submissions/{order['id']}")
    console.begin("Correct copy 2 of item 1")
    console.shows("may already be printed")
    console.enter(note="", table="B", seat="2")
    console.press("Save and draw again")
    console.shows("It was corrected.")
    stored = api.get(f"/v1/submissions/{order['id']}/items/{order['items'][0]['id']}")
    assert stored["instances"] == [copy, copy | {"texts": {"note": ""}, "variables": {"seat": "2"}}]
    assert stored["variables"] == {"table": "B"}

    console.begin("Correct copy 1 of item 1")
    console.page.get_by_text("Change the crop of photo").click()
    expect(console.page.get_by_label("Zoom")).to_have_value("2")
    console.page.get_by_role("application").press("ArrowLeft")
    console.press("Save and draw again")
    console.shows("Revision 3")
    stored = api.get(f"/v1/submissions/{order['id']}/items/{order['items'][0]['id']}")
    assert stored["instances"][0]["uploads"]["photo"]["crop"] == pytest.approx(photo["crop"] | {"x": 0.02})


@pytest.mark.thorough
def test_a_reviewer_sees_both_values_of_slots_that_share_a_label(console, api):
    slots = [artwork.NAME | {"elementKey": key, "data": {"label": "Name"}} for key in ("bride", "groom")]
    order = artwork.submit(api, artwork.template(api, *slots), {"texts": {"bride": "Ana", "groom": "Tom"}})
    page = console.open(f"submissions/{order['id']}")
    expect(page.locator(".order-values dl > div")).to_have_text(["Name (bride)Ana", "Name (groom)Tom"])


@pytest.mark.thorough
def test_waiting_orders_are_reviewed_one_by_one_and_a_change_in_another_tab_stops_a_decision(console, api):
    for earlier in api.items("/v1/submissions", review="waiting"):
        api.post(f"/v1/submissions/{earlier['id']}/reject", {})
    template = artwork.template(api, artwork.FRAME, artwork.NAME)
    orders = [held_order(api, template, number) for number in ("Q1", "Q2", "Q3")]
    page = console.open("submissions")
    console.shows("Needs review (3)")
    console.look("submissions")
    console.press("Review one by one")
    expect(page.locator("h1")).to_have_text("Order Q1")
    console.press("Skip")
    expect(page.locator("h1")).to_have_text("Order Q2")
    console.begin("Approve")
    console.press("Approve")
    expect(page.locator("h1")).to_have_text("Order Q3")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()

    other = Console(page.context.new_page(), api, None)
    other.open(f"submissions/{orders[2]['id']}")
    other.begin("Draw again")
    other.press("Draw again")
    console.shows("This order has changed while you had it open")
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    console.press("Skip")
    console.shows("That was the last one")
    assert [api.get(f"/v1/submissions/{each['id']}")["review"] for each in orders] == ["waiting", "approved", "waiting"]


@pytest.mark.thorough
def test_a_slow_preview_of_earlier_values_is_never_shown(console, api):
    page, held = console.open(f"templates/{artwork.template(api, artwork.FRAME)}"), []
    page.route("**/previews", lambda route: held.append(route), times=1)
    with page.expect_request("**/previews"):
        console.enter(photo=upload("a.png", BLURRY))
    console.enter(photo=upload("a.png", SHARP))
    console.shows("No findings.")
    with page.expect_request_finished(lambda request: request.url.endswith("/previews")):
        held[0].continue_()
    page.get_by_role("button", name="Trial print").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.get_by_text("Blurry picture.")).to_be_hidden()


@pytest.mark.thorough
def test_a_large_zip_file_is_saved_once_its_job_has_built_it(console, api):
    done = artwork.submit(api, artwork.template(api), *[{}] * (zip_files.INSTANT_FILES + 1))
    page = console.open(f"submissions/{done['id']}")
    api.set(composition={"paused": True})
    page.route("**/zip", lambda route: route.continue_(url=f"{route.request.url}?wait=0"))
    with page.expect_download() as download:
        console.press("Download ZIP")
        console.shows("Packing the ZIP file")
        api.set(composition={"paused": False})
    with zipfile.ZipFile(download.value.path()) as archive:
        assert len(archive.namelist()) == zip_files.INSTANT_FILES + 1
