"""Each screen's main task in real Chromium. Every screen that is looked at must pass axe-core and fit a phone."""

import json
import re
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from backroom.backbone.stores import database as db
from backroom.composition import archives
from backroom.local import project
from backroom.local.commands.prices import apply
from support import artwork, captcha, documents
from support.api import eventually, tick, unique
from support.pricing import total

MARKUP = '<img src=x onerror="document.title=1">'
EXAMPLES = project.ROOT / "examples"
expect.set_options(timeout=20_000)


class Console:
    def __init__(self, page, api, folder):
        self.page, self._api, self._folder = page, api, folder

    def open(self, screen="", key=None):
        self.page.goto(f"{self._api.url}/console#key={key or self._api.key}")
        expect(self.page.locator("main h1")).to_be_visible()
        self.page.goto(f"{self._api.url}/console#/{screen}")
        return self.page

    def press(self, name):
        self._top().get_by_role("button", name=name, exact=True).click()

    def begin(self, name):
        self.press(name)
        expect(self.page.get_by_role("dialog")).to_be_visible()

    def enter(self, **by_label):
        for label, value in by_label.items():
            field = self._top().get_by_label(label.replace("_", " "), exact=True).first
            field.fill(value) if isinstance(value, str) else field.set_input_files(value)

    def shows(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def look(self, name):
        page = self.page
        for device, width, height, scheme in [("phone", 360, 740, "dark"), ("desk", 1360, 860, "light")]:
            page.set_viewport_size({"width": width, "height": height})
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("[aria-busy=true]")).to_have_count(0)
            if self._folder:
                page.screenshot(path=f"{self._folder}/{device}-{name}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            found = Axe().run(page).response["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], name

    def _top(self):
        dialogs = self.page.get_by_role("dialog")
        return dialogs.last if dialogs.count() else self.page.locator("body")


@pytest.fixture
def console(browser, api, pytestconfig):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith((api.url, "data:")) or faults.append(sent.url))
        yield Console(page, api, pytestconfig.getoption("screenshots"))
        assert (faults, page.locator("img[src=x]").count()) == ([], 0)


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def saved(console, button):
    with console.page.expect_download() as download:
        console.press(button)
    return download.value.path()


def test_a_key_signs_in_by_keyboard_and_sees_only_what_it_may_do(console, api):
    page = console.page
    assert "script-src 'self';" in page.goto(f"{api.url}/console/").headers["content-security-policy"]
    assert page.goto(api.url).url == f"{api.url}/console"
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("bk_wrong\n")
    console.shows("This key is unknown or revoked")
    console.look("sign-in")
    reader = api.post("/v1/keys", {"name": MARKUP, "scopes": ["pricing:read"]})
    console.enter(API_key=reader["key"])
    page.keyboard.press("Enter")
    expect(page.locator("nav.menu > a")).to_have_text(["Prices"])
    page.goto(f"{api.url}/console#/keys")
    console.shows("There is no such screen")
    api.call("DELETE", f"/v1/keys/{reader['id']}")
    page.goto(f"{api.url}/console#/prices?sku=a")
    console.shows("This key has been revoked")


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
    done = artwork.submit(api, artwork.template(api), *[{}] * (archives.INSTANT_FILES + 1))
    page = console.open(f"submissions/{done['id']}")
    api.set(composition={"paused": True})
    page.route("**/zip", lambda route: route.continue_(url=f"{route.request.url}?wait=0"))
    with page.expect_download() as download:
        console.press("Download ZIP")
        console.shows("Packing the ZIP file")
        api.set(composition={"paused": False})
    with zipfile.ZipFile(download.value.path()) as archive:
        assert len(archive.namelist()) == archives.INSTANT_FILES + 1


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


def test_a_failed_job_is_found_explained_and_retried(console, api, mock):
    api.set(outbound={"allow": [mock.address]})
    mock.replies["/a.docx"] = [(404, {}, b""), (200, {}, documents.word("a"))]
    job = api.convert(f"{mock.url}/a.docx", metadata={"note": MARKUP})
    page = console.open("jobs")
    page.get_by_label("Status").select_option("failed")
    console.press("Filter")
    expect(page.locator("td .badge.good")).to_have_count(0)
    console.look("jobs")
    page.get_by_role("link", name=job["id"]).click()
    console.shows("answered HTTP 404")
    console.press("Retry")
    console.shows("a.pdf")
    console.look("job")


def test_a_site_is_made_tried_and_stocked(console, api, stack, inside):
    api.set(captcha={"stock": 2})
    page = console.open("sites")
    console.begin("New site")
    console.enter(Name=MARKUP, Hostnames="shop.example")
    console.look("site-new")
    console.press("Create")
    secret = page.locator(".copyable", has_text="Secret").locator("pre").inner_text()
    console.press("Done")
    console.press("Copy Snippet")
    sitekey = re.search('data-sitekey="(.*?)"', page.evaluate("navigator.clipboard.readText()"))[1]
    try:
        page.get_by_role("checkbox", name="I am human").click()
        expect(page.locator(".picture")).to_be_visible()
        page.locator(".others button").last.click()
        console.shows("Passed.")
        token = page.evaluate("grecaptcha.getResponse()")
        assert captcha.verify(api, data={"secret": secret, "response": token})["error-codes"] == [
            "invalid-input-response"
        ]
        db.run("UPDATE captcha_chores SET ran_at = now() - interval '1 hour' WHERE name = 'statistics'")
        tick(stack, "CaptchaTick")
        page.reload()
        console.shows("100% of 1")
        console.look("site")
        console.begin("New secret")
        console.look("site-secret")
        console.press("Make one")
        console.press("Done")
        console.shows("One still works until")
        console.look("site-old-secrets")
        console.begin("End them now")
        console.press("End now")
        expect(page.get_by_text("One still works until")).to_have_count(0)
        refused = captcha.verify(api, data={"secret": secret, "response": token})
        assert refused["error-codes"] == ["invalid-input-secret"]

        page.get_by_role("link", name="Stock").click()
        page.get_by_label("Target").fill("3")
        console.press("Save")
        console.shows("3 of 3")
        console.enter(Your_own_pictures=[EXAMPLES / "card/lake.jpg", EXAMPLES / "card/dunes.jpg"])
        console.press("Upload")
        console.shows("Every site uses your 2 pictures.")
        console.look("stock")
    finally:
        api.call("PUT", "/v1/captcha/backgrounds", {"pictures": []})
        api.call("DELETE", f"/v1/captcha/sites/{sitekey}")


def test_a_timeline_explains_any_point_by_keyboard(console, api):
    api.set(pricing={"currency": "CNY"})
    sku = f"a/b {unique()}"
    sale = {"id": unique(), "sku": sku, "price": "80", "starts_at": "2099-11-01", "ends_at": "2099-11-11"}
    coupons = [
        {"id": unique(), "layer": "member", "percent": "5", "track": "member"},
        {"id": unique(), "layer": "shop_coupon", "amount": "10", "min_spend": "90"},
    ]
    relations = [{"coupon": each["id"], "scope": "sku", "target": sku} for each in coupons]
    apply(
        api, {"skus": [{"id": sku, "price": "100"}], "activities": [sale], "coupons": coupons, "relations": relations}
    )
    page = console.open("prices")
    console.enter(SKU=sku)
    console.press("Look up")
    console.shows("= 90.00")
    member = page.get_by_role("group", name="Member").get_by_role("radio")
    member.first.click()
    page.keyboard.press("ArrowRight")
    console.shows("= 76.00")
    expect(page.locator(".reasons")).to_contain_text(coupons[1]["id"])
    console.look("prices")


def test_a_coupon_is_simulated_saved_edited_blocked_and_deleted(console, api):
    api.set(pricing={"currency": "CNY"})
    sku, coupon = unique("sku"), unique("coupon")
    apply(api, {"skus": [{"id": sku, "price": "100"}]})
    page = console.open(f"records/coupons?id={coupon}")
    console.begin("New coupon")
    console.enter(Id=coupon, Title=MARKUP, Amount_off="15", With_the_id=sku)
    console.press("Simulate")
    console.shows("From 100.00 to")
    console.look("record")
    assert total(api, sku) == "100.00"
    console.press("Save")
    console.shows(MARKUP)
    assert total(api, sku) == "85.00"
    console.look("records")
    console.begin(f"Edit {coupon}")
    console.enter(Amount_off="", Or_percent_off="20")
    console.press("Save")
    console.shows("20% off")
    for screen, one, fields, due in [
        (f"activities?sku={sku}", "activity", {"Id": unique(), "SKU": sku, "Price": "50"}, "40.00"),
        (f"blocks?coupon={coupon}", "block", {"Coupon": coupon}, "50.00"),
    ]:
        page.goto(f"{api.url}/console#/records/{screen}")
        console.begin(f"New {one}")
        console.enter(**fields)
        console.press("Save")
        expect(page.locator("tbody tr")).to_have_count(1)
        assert total(api, sku) == due
    console.begin(f"Delete {coupon}")
    console.press("Delete")
    console.shows("None matches")
    assert total(api, sku) == "40.00"


def test_an_import_names_its_bad_rows_and_an_export_has_the_good_ones(console, api):
    api.set(pricing={"currency": "CNY"})
    page, sku = console.open("feeds"), unique()
    console.enter(File=upload("skus.csv", f"id;price;colour\n{sku};4,20;red\n{unique()};<b>cheap;red\n".encode()))
    for button in ("Import", "Check"):
        console.press(button)
        console.shows({"Import": "Nothing was imported", "Check": "Ignored columns: colour"}[button])
        expect(page.locator("tr", has_text="<b>cheap").first.locator("td")).to_contain_text(["3", "price"])
    console.look("feeds")
    assert "cheap" in saved(console, "Download the bad rows").read_text()
    page.get_by_label("Import the good rows").check()
    console.press("Import")
    console.shows("New records without a currency are in CNY.")
    assert re.search(f"{sku},.*4.20", saved(console, "Export CSV").read_text())


def test_an_import_asks_about_a_doubtful_column_and_price_and_a_rule_that_reaches_nothing_is_told(console, api):
    sku = unique()
    apply(api, {"skus": [{"id": sku, "price": "50", "currency": "EUR"}]})
    page = console.open("feeds")
    console.enter(File=upload("skus.csv", f"id,price,Cost price\n{sku},4,1\n".encode()))
    console.press("Check")
    console.shows("Under “Columns”, give each its field")
    console.enter(Columns="Cost price =")
    console.press("Check")
    console.shows("falls more than tenfold, from 50")
    page.get_by_label("Take prices that move").check()
    console.press("Check")
    expect(page.locator("table", has_text="Largest drops")).to_contain_text("50.00 → 4.00 EUR")
    console.look("feed-check")
    page.goto(f"{api.url}/console#/records/activities")
    console.begin("New activity")
    console.enter(Id=unique(), SKU=sku.upper(), Price="40")
    console.press("Save")
    console.shows(f'did you mean "{sku}"?')
    console.look("record-warning")


def test_keys_settings_and_webhooks(console, api, mock):
    page, name = console.open("keys"), unique()
    console.begin("New key")
    console.enter(Name=name)
    page.get_by_label("conversion").check()
    console.press("Create")
    key = {"Authorization": f"Bearer {page.locator('dialog pre').inner_text()}"}
    assert list(api.call("GET", "/v1/status", headers=key)) == ["conversion"]
    console.look("key")
    console.press("Done")
    while not page.get_by_role("button", name=f"Revoke {name}").count():
        rows = page.locator("tbody tr").count()
        console.press("Show more")
        expect(page.locator("tbody tr")).not_to_have_count(rows)
    console.begin(f"Revoke {name}")
    console.press("Revoke")
    eventually(lambda: api.raw("GET", "/v1/status", headers=key).status_code == 401)

    page.goto(f"{api.url}/console#/settings/conversion")
    page.get_by_label("Health: period seconds").fill("45")
    console.look("settings")
    console.press("Save")
    console.shows("Saved")
    page.get_by_role("link", name="Outbound").click()
    console.enter(Allow=mock.address)
    console.press("Save")
    eventually(lambda: api.get("/v1/settings")["outbound"]["allow"])
    assert api.get("/v1/settings")["conversion"]["health"]["period_seconds"] == 45

    page.get_by_role("link", name="Webhooks").click()
    console.begin("New webhook")
    console.enter(URL=mock.url)
    page.get_by_label("conversion.completed").check()
    console.press("Create")
    console.shows("whsec_")
    console.press("Done")
    api.convert(api.send(documents.word(name)))
    eventually(lambda: mock.received)
    page.get_by_role("link", name=mock.url).click()
    console.shows("delivered")
    console.look("deliveries")
    page.go_back()
    console.begin(f"Delete {mock.url}")
    console.press("Delete")
    expect(page.get_by_role("link", name=mock.url)).to_be_hidden()


def test_the_overview_shows_failures_and_redrives_dead_letters(console, api, stack):
    api.convert(api.send(b""))
    stack.cloud.client("sqs").send_message(QueueUrl=stack.cloud.resources["PricingDeadLetters"], MessageBody="{}")
    console.open()
    for text in ("empty file", "healthy", "Captcha stock"):
        console.shows(text)
    console.look("overview")
    console.press("Redrive")
    console.shows("Sent back 1")


def test_the_reference_needs_no_key(console, api):
    console.page.goto(f"{api.url}/docs")
    console.page.get_by_text("/v1/conversions").click()
    console.shows("deliver.url")
    console.look("docs")
    assert api.raw("GET", "/console/..%2Fpages.py", keyed=False).status_code == 404
