"""The main task of each of the console's composition screens."""

import json
import zipfile

from playwright.sync_api import expect

from backroom.composition.orders import zip_files
from support import artwork, documents
from support.api import unique
from support.console import EXAMPLES, MARKUP, saved, upload


def test_a_template_is_uploaded_previewed_ordered_and_reviewed(console, api):
    page, name = console.open("templates"), unique("mug-")
    assert api.key not in page.url
    console.begin("Upload a template")
    console.enter(Name=name, Template=upload("a.json", b"{"))
    console.press("Save")
    console.shows("A.json is not JSON")
    console.enter(Template=EXAMPLES / "mug/template.json")
    console.look("template-upload")
    console.press("Save")
    console.shows("It still needs: photo, name.")
    console.enter(photo=upload("small.png", documents.plain("teal")), name="Mei")
    console.shows("low_resolution")
    console.enter(photo=EXAMPLES / "card/lake.jpg")
    console.shows("No findings.")
    console.look("template")
    console.enter(photo=upload("small.png", documents.plain("teal")))
    console.press("Compose for print")
    console.shows("needs review")
    expect(page.get_by_alt_text("Picture 1")).to_have_js_property("naturalWidth", 1181)
    console.look("submission")
    path = f"/v1/submissions/{page.url.rpartition('/')[2]}"
    console.begin("Reject")
    console.enter(Reason=MARKUP)
    console.press("Reject")
    console.shows(MARKUP)
    console.begin("Recompose")
    console.press("Recompose")
    console.shows("needs review")
    console.begin("Correct picture 1")
    expect(page.get_by_label("name", exact=True)).to_have_value("Mei")
    console.enter(photo=EXAMPLES / "card/lake.jpg", name="Zoë")
    console.look("correction")
    console.press("Recompose")
    console.shows("No findings.")
    assert api.get(f"{path}/items/{api.get(path)['items'][0]['id']}")["instances"][0]["texts"] == {"name": "Zoë"}
    api.post(f"{path}/reject", {"reason": "a colleague's doubt"})
    console.press("Approve")
    console.shows("Not approved: the submission has changed")
    expect(page.get_by_role("cell", name="a colleague's doubt")).to_be_visible()
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    console.look("reviews")
    assert (api.get(path)["review"], api.get(path)["trial"]) == ("rejected", True)
    console.press("Approve")
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    assert (api.get(path)["review"], api.get(path)["revision"]) == ("approved", 3)
    with zipfile.ZipFile(saved(console, "Download ZIP")) as archive:
        assert len(archive.namelist()) == 1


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


def test_a_templates_own_pictures_go_with_it_and_a_pdf_is_reviewed_as_a_picture(console, api):
    page, name = console.open("templates"), unique()
    scene = {"tag": "Frame", "width": 90, "height": 60, "fill": {"type": "image", "url": "assets/back.png"}}
    console.begin("Upload a template")
    console.enter(Name=name, Template=upload("a.json", json.dumps(scene).encode()))
    page.get_by_label("Its pictures").set_input_files(upload("back.png", documents.plain("navy")))
    console.press("Save")
    expect(page.get_by_alt_text(f"Preview of {name}")).to_be_visible()
    artwork.submit(api, name, order_no=MARKUP, output={"format": "pdf"})
    page.get_by_role("link", name="Submissions").click()
    expect(page.get_by_role("link", name=MARKUP).locator("img")).to_have_js_property("naturalWidth", 90)
    console.look("submissions")
