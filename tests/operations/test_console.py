"""The main task of each console screen that belongs to no single pipeline."""

import re

import pytest
from playwright.sync_api import expect

from support.api import eventually, unique
from support.console import GERMAN, MARKUP, Console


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
    page.goto(f"{api.url}/console#/prices/sku/a")
    console.shows("This key has been revoked")


@pytest.mark.thorough
def test_a_key_is_made_and_revoked(console, api):
    page, name = console.open("keys"), unique()
    console.begin("New key")
    console.enter(Name=name)
    page.get_by_label("conversion").check()
    console.press("Create")
    key = {"Authorization": f"Bearer {page.locator('dialog pre').inner_text()}"}
    assert list(api.call("GET", "/v1/status", headers=key)) == ["conversion"]
    console.look("key")
    console.store_secret()
    while not page.get_by_role("button", name=f"Revoke {name}").count():
        rows = page.locator("tbody tr").count()
        console.press("Show more")
        expect(page.locator("tbody tr")).not_to_have_count(rows)
    console.begin(f"Revoke {name}")
    console.press("Revoke")
    eventually(lambda: api.raw("GET", "/v1/status", headers=key).status_code == 401)


@pytest.mark.parametrize("console", [GERMAN], indirect=True)
def test_settings_save_only_what_was_changed_and_ask_before_erasing(console, api):
    api.convert(api.send(b""))
    page = console.open("settings/conversion")
    console.enter(Dedup_seconds="1.200", Deadline_seconds="90,5", Cache_days="7")
    api.set(conversion={"concurrency": 4, "cache_days": 9})
    write_in_another_tab(console, api)
    expect(page.get_by_label("Concurrency")).to_have_value("4")
    console.press("Save")
    console.shows("This was changed to “9” meanwhile")
    console.look("settings")
    console.press("Save")
    console.shows("Saved")
    saved = api.get("/v1/settings")["conversion"]
    assert [saved[name] for name in ("dedup_seconds", "deadline_seconds", "cache_days")] == [1200, 90.5, 7]

    console.enter(Retention_days="3.000")
    page.keyboard.press("Enter")
    console.shows("Up to 0 conversion jobs will be erased now")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.get("/v1/settings")["conversion"]["retention_days"] is None
    assert api.get("/v1/jobs/count?kind=conversion&ended_before=2999-01-01T00:00:00Z")["count"] > 0

    page.get_by_role("link", name="Clients").click()
    console.enter(Trusted_proxies="nowhere")
    console.press("Save")
    expect(page.get_by_label("Trusted proxies")).to_have_attribute("aria-invalid", "true")


def write_in_another_tab(console, api):
    other = Console(console.page.context.new_page(), api, None)
    other.open("settings/uploads")
    other.enter(Visitor_mb_per_day="400")
    other.press("Save")
    other.shows("Saved")
    other.page.close()


def test_a_webhook_is_tested_disabled_by_its_receiver_and_replayed(console, api, mock):
    page = console.open("webhooks")
    console.begin("New webhook")
    console.enter(URL=f"{mock.url}/hook")
    page.get_by_label("conversion.failed").check()
    console.press("Create")
    console.shows("to “Allow” under Settings")
    api.set(outbound={"allow": [mock.address]})
    console.press("Create")
    console.shows("whsec_")
    console.store_secret()
    mock.replies["/hook"] = [(500, {}, b""), (410, {}, b""), (204, {}, b"")]
    console.press("Send a test")
    console.shows("The test failed: HTTP 500")
    api.convert(api.send(b""))
    console.shows("Your server answered 410 Gone")
    console.press("Enable")
    console.begin("Replay the failed")
    console.shows("Replay 1 failed delivery?")
    console.press("Replay")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("delivered.*HTTP 410.*HTTP 204"))
    console.begin("New secret")
    page.get_by_label("The present secret").select_option("3600")
    console.press("Make one")
    console.store_secret()
    console.shows("An old secret works until")
    console.look("webhook")
    page.go_back()
    expect(page.get_by_role("row").filter(has_text=mock.url)).to_contain_text("enabled")
    console.look("webhooks")
    page.go_forward()
    console.begin("Delete")
    console.press("Delete")
    expect(page.get_by_role("heading", name="Webhooks")).to_be_visible()
    assert f"{mock.url}/hook" not in [each["url"] for each in api.items("/v1/webhooks")]


def test_the_overview_shows_failures_and_redrives_dead_letters(console, api, stack):
    api.convert(api.send(b""))
    stack.cloud.client("sqs").send_message(QueueUrl=stack.cloud.resources["PricingDeadLetters"], MessageBody="{}")
    console.open()
    for text in ("empty file", "healthy", "Captcha stock"):
        console.shows(text)
    console.look("overview")
    console.press("Send back to their queues")
    console.shows("Sent back 1")


def test_the_reference_needs_no_key_and_is_searched(console, api):
    """The fixture fails the test if the page asks another host for anything, or breaks its content security policy."""
    page = console.page
    assert "script-src 'self';" in page.goto(f"{api.url}/docs").headers["content-security-policy"]
    assert "unsafe" not in api.raw("GET", "/console", keyed=False).headers["content-security-policy"]
    page.get_by_placeholder("Filter").fill("settings")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Create conversion")).to_have_count(0)
    page.locator("nav [data-content-id*=change-settings]").click()
    console.shows('{"conversion":{"concurrency":6}}')
    console.shows("Needs a key with the scope admin")
    assert api.raw("GET", "/console/..%2Fpages.py", keyed=False).status_code == 404
