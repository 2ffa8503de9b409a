"""The widget in real Chromium, on another origin, and behind the vendors' own clients."""

import threading
from contextlib import contextmanager

import django
import flask
import flask_wtf
import pytest
from axe_playwright_python.sync_playwright import Axe
from django import forms
from django.conf import settings
from playwright.sync_api import expect
from werkzeug.serving import make_server

from backroom.backbone.stores import database as db
from support.captcha import right_answer, verify

PAGE = """<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">
<main><h1>Sign up</h1><form method="post">{}<button id="send">Send</button></form></main></html>"""


@pytest.fixture
def visit(browser, api, mock):
    contexts = []

    def open_page(html, query="", url=None, **device):
        script = f'<script src="{api.url}/captcha/api.js{query}" async defer></script>'
        mock.replies["/"] = [(200, {"Content-Type": "text/html; charset=utf-8"}, PAGE.format(html + script).encode())]
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.goto(url or f"http://localhost:{mock.server_port}/")
        return page

    yield open_page
    for context in contexts:
        assert context.cookies() == []
        context.close()


def box(site, more="", vendor="g-recaptcha"):
    return f'<div class="{vendor}" data-sitekey="{site["sitekey"]}" {more}></div>'


def answer_of(site):
    sql = "SELECT id FROM captcha_challenges WHERE sitekey = :key ORDER BY created_at DESC LIMIT 1"
    return right_answer({"id": db.value(sql, key=site["sitekey"])})


def solve(page, site, act="click"):
    getattr(page.get_by_role("checkbox"), act)()
    page.wait_for_function("stage => stage.naturalWidth", arg=page.locator(".picture").element_handle())
    area, press = page.locator(".stage").bounding_box(), page.touchscreen.tap if act == "tap" else page.mouse.click
    for click in answer_of(site):
        press(area["x"] + click["x"] * area["width"], area["y"] + click["y"] * area["height"])
    getattr(page.locator(".verify:visible"), act)()
    expect(page.get_by_role("checkbox")).to_be_checked()


def verified(api, page, site, field="g-recaptcha-response"):
    return verify(api, data={"secret": site["secret"], "response": page.input_value(f"[name={field}]")})["success"]


def violations(page):
    return [(each["id"], each["nodes"][0]["html"]) for each in Axe().run(page).response["violations"]]


@pytest.mark.parametrize("type", ["click_text", "click_icon", "word_order", "spatial", "slider", "swap"])
def test_each_picture_is_solved_by_mouse_even_under_css_scaling(api, visit, new_site, type):
    site = new_site(types=[type])
    page = visit(box(site, 'style="transform: scale(0.77); transform-origin: 0 0"'))
    solve(page, site)
    assert verified(api, page, site)


def test_one_is_solved_by_touch_on_a_narrow_phone_in_arabic(api, visit, new_site):
    site = new_site(types=["word_order", "voice", "work"])
    page = visit(box(site, vendor="cf-turnstile"), "?hl=ar", viewport={"width": 320, "height": 640}, has_touch=True)
    page.get_by_role("checkbox", name="أنا إنسان").tap()
    page.locator(".stage").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.evaluate("turnstile.reset()")
    solve(page, site, "tap")
    assert verified(api, page, site, "cf-turnstile-response")


def test_one_is_solved_by_keyboard_alone(api, visit, new_site):
    site = new_site(types=["click_text"])
    page = visit(box(site))
    page.get_by_role("checkbox").wait_for()
    for key in ("Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator(".stage")).to_be_focused()
    column = row = 0
    for click in answer_of(site):
        across, down = round((click["x"] - 0.5) / 0.025) - column, round((click["y"] - 0.5) / 0.05) - row
        for key in (
            ["ArrowRight"] * across + ["ArrowLeft"] * -across + ["ArrowDown"] * down + ["ArrowUp"] * -down + ["Enter"]
        ):
            page.keyboard.press(key)
        column, row = column + across, row + down
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_role("checkbox")).to_be_focused()
    assert verified(api, page, site)


@pytest.mark.parametrize(("theme", "type"), [("light", "click_icon"), ("dark", "slider")])
def test_voice_is_an_alternative_a_wrong_answer_brings_another_and_axe_finds_nothing(api, visit, new_site, theme, type):
    site = new_site(types=[type, "voice", "work"])
    page = visit(box(site, f'data-theme="{theme}"'))
    page.get_by_role("checkbox").click()
    page.locator(".stage").wait_for()
    assert violations(page) == []
    page.get_by_role("button", name="Listen instead").click()
    page.get_by_label("Digits you heard").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("audio")).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("not right")
    page.wait_for_function("audio => audio.duration > 5", arg=page.locator("audio").element_handle())
    assert violations(page) == []
    page.get_by_label("Digits you heard").press_sequentially(" ".join(answer_of(site)))
    page.keyboard.press("Enter")
    expect(page.get_by_role("checkbox")).to_be_checked()
    assert violations(page) == []
    assert verified(api, page, site)


def test_a_bound_button_works_unseen_and_calls_back(api, visit, site):
    button = f'<button id="go" class="h-captcha" data-sitekey="{site["sitekey"]}" data-callback="done">Go</button>'
    page = visit(button + "<script>done = (token) => (window.got = token)</script>")
    page.wait_for_selector("[name=h-captcha-response]", state="attached")
    page.click("#go")
    assert page.wait_for_function("window.got").json_value() == page.evaluate("hcaptcha.getResponse()")
    expect(page.get_by_role("checkbox")).to_be_hidden()
    assert verified(api, page, site, "h-captcha-response")


def test_an_unseen_widget_shows_its_puzzle_over_the_page_and_escape_closes_it(visit, new_site):
    page = visit('<dialog id="own">Log in</dialog>')
    page.wait_for_function("window.grecaptcha")
    start = "key => { own.showModal(); grecaptcha.execute(key).catch((code) => (window.ended = code)); }"
    page.evaluate(start, new_site(types=["click_text"])["sitekey"])
    page.locator(".stage").click()
    expect(page.locator(".mark")).to_have_count(1)
    page.keyboard.press("Escape")
    assert page.wait_for_function("window.ended").json_value() == "challenge_closed"


def test_an_emptied_container_is_rendered_anew_and_an_unseen_turnstile_runs_by_itself(api, visit, site):
    page = visit(box(site, 'id="here"') + box(site, 'data-size="invisible"', "cf-turnstile"))
    page.wait_for_function("document.querySelector('[name=cf-turnstile-response]')?.value")
    assert verified(api, page, site, "cf-turnstile-response")
    page.evaluate("here.innerHTML = ''; grecaptcha.render('here')")
    solve(page, site)
    assert page.input_value("textarea#g-recaptcha-response") == page.evaluate("grecaptcha.getResponse(here)") != ""


def test_the_explicit_api_renders_executes_resets_and_removes(api, visit, site):
    page = visit(
        '<div id="here"></div><script>started = () => (window.up = true)</script>', "?onload=started&render=explicit"
    )
    page.wait_for_function("window.up")
    story = """async (sitekey) => {
        await new Promise(grecaptcha.ready);
        const id = turnstile.render("#here", {sitekey});
        const same = (await turnstile.execute(id)) === turnstile.getResponse(id);
        turnstile.reset(id);
        const cleared = turnstile.getResponse(id) === "";
        turnstile.remove(id);
        const failed = await grecaptcha.execute("no such key").catch((code) => code);
        return [same, cleared, here.children.length, failed, await grecaptcha.execute(sitekey, {action: "buy"})];
    }"""
    *facts, token = page.evaluate(story, site["sitekey"])
    assert facts == [True, True, 0, "unknown_sitekey"]
    assert verify(api, data={"secret": site["secret"], "response": token})["action"] == "buy"


@contextmanager
def served(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://localhost:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_the_vendors_own_clients_accept_a_whole_form_once(api, visit, site):
    script, check = f"{api.url}/captcha/api.js", f"{api.url}/captcha/siteverify"
    # Before the import: their defaults are the live vendors.
    own = {"JS_API_URL": script, "VERIFY_URL": check, "SITEKEY": site["sitekey"], "SECRET": site["secret"]}
    named = {f"{vendor}_{name}": value for vendor in ("TURNSTILE", "HCAPTCHA") for name, value in own.items()}
    settings.configure(INSTALLED_APPS=["turnstile", "hcaptcha"], **named)
    django.setup()
    from hcaptcha.fields import hCaptchaField
    from turnstile.fields import TurnstileField

    app = flask.Flask("shop")
    app.config.update(WTF_CSRF_ENABLED=False, RECAPTCHA_SCRIPT=script, RECAPTCHA_VERIFY_SERVER=check)
    app.config.update(RECAPTCHA_PUBLIC_KEY=site["sitekey"], RECAPTCHA_PRIVATE_KEY=site["secret"])

    @app.route("/<client>", methods=["GET", "POST"])
    def sign_up(client):
        if client == "flask":
            form = type("Form", (flask_wtf.FlaskForm,), {"captcha": flask_wtf.RecaptchaField()})()
            return str(form.validate()) if flask.request.form else PAGE.format(form.captcha())
        field = {"turnstile": TurnstileField, "hcaptcha": hCaptchaField}.get(client, forms.Field)
        form = type("Form", (forms.Form,), {"captcha": field()})(flask.request.form or None)
        return str(form.is_valid()) if flask.request.form else PAGE.format(form["captcha"])

    with served(app) as url:
        for client in ("flask", "turnstile", "hcaptcha"):
            page = visit("", url=f"{url}/{client}")
            solve(page, site)
            with page.expect_request(lambda request: request.method == "POST") as posted:
                page.click("#send")
            expect(page.locator("body")).to_have_text("True")
            assert page.request.post(f"{url}/{client}", form=posted.value.post_data_json).text() == "False"
