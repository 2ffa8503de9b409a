"""What all of the console's screens share: forms, dialogs, lists, banners, numbers and times."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from backroom.local import npm, project
from support.api import unique
from support.console import GERMAN

LOCALE = project.ROOT / "functions/backroom/operations/console/locale"


@pytest.fixture(scope="module")
def call_in(browser):
    """Calls a function of locale/ on each argument, in a browser with these options."""
    esbuild = [npm.BROWSER.folder / "node_modules/.bin/esbuild", "--bundle", "--global-name=locale"]
    entry = 'export * from "./numbers.js"; export * from "./times.js";'
    script = subprocess.check_output(esbuild, input=entry, text=True, cwd=LOCALE)

    def call(function, arguments, **options):
        with browser.new_context(**options) as context:
            page = context.new_page()
            page.route("http://127.0.0.1/", lambda route: route.fulfill(content_type="text/html", body=""))
            page.goto("http://127.0.0.1/")
            page.add_script_tag(content=script)
            return page.evaluate(f"all => all.map(each => locale.{function}(each))", list(arguments))

    return call


@pytest.mark.parametrize(
    ("locale", "meanings"),
    [
        ("de-DE", {"5,50": "5.50", "1.200": "1200", "1.200,5": "1200.5", "5.50": "5.50", "0.125": "0.125"}),
        ("de-DE", {"12.34,5": None, "1,200.50": None, "1,2,3": None, "5 €": None, ",": None, "1e3": None}),
        ("en-US", {"1,200": "1200", "1.200": "1.200", "5,5": "5.5", "-.5": "-0.5", "1200,000": None}),
        ("fr-FR", {"1 200,50": "1200.50", "1.200": None}),
        ("en-IN", {"1,20,000": "120000"}),
        ("ar-EG", {"١٬٢٠٠٫٥": "1200.5", "1200": "1200"}),  # noqa: RUF001
    ],
)
def test_a_number_is_read_as_its_locale_writes_it(call_in, locale, meanings):
    assert call_in("parseNumber", meanings, locale=locale) == list(meanings.values())


def test_a_time_is_read_in_the_consoles_zone_across_daylight_saving(call_in):
    times = ["2027-11-26T00:00", "2027-03-28T02:30", "2027-03-28T03:00", "2027-10-31T02:30"]
    expected = ["2027-11-25T23:00:00.000Z", None, "2027-03-28T01:00:00.000Z", "2027-10-31T00:30:00.000Z"]
    assert call_in("fromClockTime", times, **GERMAN) == expected


@pytest.mark.parametrize("console", [GERMAN], indirect=True)
def test_a_form_shows_errors_in_place_does_its_work_once_and_keeps_its_secret_open(console, api):
    page, name = console.open("keys"), unique()
    console.begin("New key")
    page.get_by_label("composition:preview").check()
    console.enter(Origins="https://shop.example, shop.example", Requests_a_minute="1,5")
    console.press("Create")
    expect(page.get_by_role("alert")).to_have_text(["Fill this in", "Write a whole number"])
    expect(page.get_by_label("Name")).to_be_focused()
    console.enter(Name=name, Requests_a_minute="1.200")
    console.press("Create")
    expect(page.locator(".field", has_text="Origins").get_by_role("alert")).to_contain_text("Must be such as")
    console.look("key-refused")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    console.enter(Origins="https://shop.example")
    page.route("**/v1/keys", lose_the_reply, times=1)
    page.get_by_role("button", name="Create").dblclick()
    console.shows("It is not shown again")
    for _ in range(3):
        page.keyboard.press("Escape")
    console.store_secret()
    (key,) = [each for each in api.items("/v1/keys") if each["name"] == name]
    assert key["requests_per_minute"] == 1200
    api.call("DELETE", f"/v1/keys/{key['id']}")


def test_enter_confirms_nothing_and_another_tab_follows_a_change(console, api):
    key = api.post("/v1/keys", {"name": unique(), "scopes": ["captcha"]})
    # One page for all keys, however many other tests have made.
    console.page.context.route("**/v1/keys?*", lambda route: route.continue_(url=f"{api.url}/v1/keys?limit=200"))
    page, other = console.open("keys"), console.page.context.new_page()
    other.goto(f"{api.url}/console#key={api.key}")
    other.get_by_role("link", name="Keys").click()
    expect(other.get_by_text(key["name"])).to_be_visible()

    console.begin(f"Revoke {key['name']}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert key["id"] in [each["id"] for each in api.items("/v1/keys")]
    console.begin(f"Revoke {key['name']}")
    console.press("Revoke")
    expect(other.get_by_text(key["name"])).to_have_count(0)


def test_a_step_that_fails_after_its_dialog_was_dismissed_still_says_so(console, api):
    key, held = api.post("/v1/keys", {"name": unique(), "scopes": ["captcha"]}), []
    console.page.route("**/v1/keys?*", lambda route: route.fulfill(json={"items": [key], "next": None}))
    console.page.route(re.compile(r"/v1/keys(/[^/]+)?$"), lambda route: held.append(route))
    page = console.open("keys")

    def fail_after_escape(detail):
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        held.pop().fulfill(status=409, json={"code": "conflict", "detail": detail})
        console.shows(detail)

    console.begin(f"Revoke {key['name']}")
    with page.expect_request(f"**/{key['id']}"):
        console.press("Revoke")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    fail_after_escape("It was not revoked")
    console.begin("New key")
    console.enter(Name="late")
    page.get_by_label("captcha").check()
    with page.expect_request("**/v1/keys"):
        console.press("Create")
    fail_after_escape("It was not made")
    api.call("DELETE", f"/v1/keys/{key['id']}")


def test_a_paused_pipeline_and_an_outage_show_on_any_screen(console, api):
    api.set(conversion={"paused": True})
    down = {"status": "down", "stores": {"database": "down", "files": "up"}}
    console.page.route("**/health", lambda route: route.fulfill(status=503, json=down))
    console.open("keys")
    console.shows("Conversion is paused")
    console.shows("The database is down")
    console.look("banners")
