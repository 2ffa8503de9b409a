"""<backroom-customizer> in Chromium, on a page of another origin, through to the printed file."""

import re
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import Route, expect

from backroom.local.demo import storefront
from support.console import MARKUP, accessibility_faults, upload
from support.customizer import (
    BLUE,
    GREEN,
    NAME,
    PHOTO,
    RED,
    WHITE,
    decoded,
    is_near,
    look_alike,
    order,
    page_of,
    picture,
    printed,
    save_template,
)
from support.documents import pages_of

PAGE = """<!doctype html><html lang="{lang}"><meta charset="utf-8"><title>Shop</title>
<meta name="viewport" content="width=device-width"><script type="module" src="{url}/customizer.js"></script>
<main><h1>Mug</h1><form><backroom-customizer template="{template}" key="{key}" name="design" {more}>
</backroom-customizer><button>Buy</button></form></main></html>"""
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
FIELDS = "Object.fromEntries(new FormData(document.forms[0]))"
STRIPES = upload("stripes.png", picture(RED, GREEN, BLUE))


@pytest.fixture
def visit(browser, mock, shopper):
    with ExitStack() as cleanup:
        errors = []

        def open_page(template, more="", lang="en", **device):
            html = PAGE.format(url=shopper.url, key=shopper.key, template=template, more=more, lang=lang)
            mock.replies["/"] = [(200, {"Content-Type": "text/html"}, html.encode())]
            page = cleanup.enter_context(browser.new_context(**device)).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(mock.url)
            return page

        yield open_page
        assert errors == []


def design_of(page):
    return page.wait_for_function(f"document.forms[0].checkValidity() && {FIELDS}.design").json_value()


def is_held_back(page):
    return page.evaluate(f"[document.forms[0].checkValidity(), {FIELDS}]") == [False, {"design": ""}]


def preview_of(page):
    return decoded(page.get_by_alt_text("Preview of your design").get_attribute("src"))


def middle_of_cropper(page):
    cropper = page.get_by_role("application")
    cropper.evaluate("element => element.scrollIntoView({block: 'end'})")
    box = cropper.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_script_is_small(api):
    reply = api.raw("GET", "/customizer.js", keyed=False, stream=True)
    assert reply.headers["Content-Encoding"] == "gzip"
    assert len(reply.raw.read()) < 50_000


def test_a_shopper_with_a_mouse_gets_what_she_saw_and_opens_it_again(api, visit):
    template = save_template(api)
    page = visit(template)
    expect(page.get_by_alt_text("Preview of your design")).to_be_visible()
    page.get_by_role("button", name="Buy").click()
    expect(page.get_by_label("Photo")).to_be_focused()
    assert is_held_back(page)
    page.get_by_label("Your name").fill("Mei")
    page.get_by_label("Photo").set_input_files(STRIPES)
    first = design_of(page)
    assert is_near(preview_of(page).getpixel((120, 150)), GREEN)

    x, y = middle_of_cropper(page)
    page.mouse.move(x - 100, y)
    page.mouse.down()
    page.mouse.move(x + 120, y, steps=4)
    page.mouse.up()
    page.get_by_role("radio", name="#c2573a").check()
    design, seen = design_of(page), preview_of(page)
    assert design != first
    assert page.evaluate(FIELDS) == {"design": design}
    page.evaluate("document.forms[0].prepend(document.querySelector('backroom-customizer'))")
    assert page.evaluate("document.forms[0].elements.design.value") == design
    page.evaluate("document.forms[0].reset()")
    assert is_held_back(page)
    expect(page.get_by_label("Your name")).to_have_value("")

    save_template(api, template, scene=page_of(PHOTO, NAME, fill="#1e3cdc"))
    image = printed(api, order(api, template, design))
    assert look_alike(image, seen)
    assert (image.getpixel((120, 150)), image.getpixel((5, 5))) == (RED, WHITE)

    page = visit(template, f'design="{design}"')
    expect(page.get_by_label("Your name")).to_have_value("Mei")
    expect(page.get_by_role("radio", name="#c2573a")).to_be_checked()
    assert (design_of(page), look_alike(preview_of(page), seen)) == (design, True)
    page.get_by_role("application").press("ArrowLeft")
    expect(page.get_by_text("This product has been updated")).to_be_visible()
    assert api.get(f"/v1/designs/{design_of(page)}")["values"]["uploads"]["photo"]["crop"]["x"] > 0
    assert is_near(preview_of(page).getpixel((5, 5)), BLUE)


def test_a_shopper_on_a_phone_pinches_and_is_told_of_problems_in_plain_words(api, visit):
    page = visit(template := save_template(api), **PHONE)
    page.get_by_label("Your name").fill("Mei \U0010fffd")
    expect(page.get_by_text("We cannot print one of these characters")).to_be_visible()
    page.get_by_label("Your name").fill("Mei")
    page.get_by_label("Photo").set_input_files(upload("notes.jpg", b"not a picture"))
    expect(page.get_by_text("This file is not a picture")).to_be_visible()
    assert is_held_back(page)
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("Mei")
    page.get_by_label("Photo").set_input_files(STRIPES)
    design_of(page)
    page.get_by_label("Photo").set_input_files(upload("notes.jpg", b"not a picture"))
    expect(page.get_by_text("This file is not a picture")).to_be_visible()
    page.get_by_role("button", name="Keep the earlier one").tap()
    design_of(page)
    expect(page.get_by_text("will print blurry")).to_have_count(0)
    page.get_by_role("button", name="Enlarge the preview").tap()
    assert page.get_by_role("dialog").locator("img").bounding_box()["width"] > 320
    page.get_by_role("button", name="Close").tap()

    (x, y), touch = middle_of_cropper(page), page.context.new_cdp_session(page)
    spread = [[(x - gap, y), (x + gap, y)] for gap in (20, 50, 80)]
    swipe = [[(x + step, y)] for step in (150, 0, -150)]
    for gesture in (spread, swipe, swipe):
        for kind, fingers in zip(("touchStart", "touchMove", "touchMove", "touchEnd"), [*gesture, []], strict=True):
            points = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(fingers)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.get_by_label("Zoom")).to_have_value("4")
    expect(page.get_by_text("This photo will print blurry")).to_be_visible()
    image = printed(api, order(api, template, design_of(page)))
    assert (image.getpixel((120, 150)), look_alike(image, preview_of(page))) == (BLUE, True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert accessibility_faults(page) == []


def test_a_late_reply_replaces_nothing_and_a_lost_one_is_asked_for_again(api, visit):
    page, held = visit(save_template(api, scene=page_of(NAME))), []
    page.get_by_label("Your name").fill("First")
    design_of(page)
    fates = iter([lambda route: held.append((route, route.fetch())), lambda route: route.abort()])
    page.route("**/designs", lambda route: next(fates, Route.continue_)(route))
    with page.expect_request("**/designs"):
        page.get_by_label("Your name").fill("Older")
    assert is_held_back(page)
    page.get_by_label("Your name").fill("Newer")
    page.keyboard.press("Enter")  # too early
    design, seen = design_of(page), preview_of(page)
    expect(page.get_by_label("Your name")).to_be_focused()
    with page.expect_request_finished():
        held[0][0].fulfill(response=held[0][1])
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert (design_of(page), preview_of(page)) == (design, seen)
    assert api.get(f"/v1/designs/{design}")["values"]["texts"] == {"name": "Newer"}


def test_the_pages_variables_follow_a_changed_template_and_a_changed_attribute(api, visit):
    template = save_template(api, scene=page_of(NAME))
    page = visit(template, """variables='{"town": "Bled"}'""")
    expect(page.get_by_label("Your name")).to_be_visible()
    save_template(api, template, scene=page_of(NAME, {"tag": "Text", "text": "From {{town}}"}))
    page.get_by_label("Your name").fill("Mei")
    assert api.get(f"/v1/designs/{design_of(page)}")["values"]["variables"] == {"town": "Bled"}
    page.evaluate("document.querySelector('backroom-customizer').removeAttribute('variables')")
    assert api.get(f"/v1/designs/{design_of(page)}")["values"]["variables"] == {}


@pytest.mark.thorough
def test_every_page_must_be_printable_and_the_words_are_the_shops(api, visit):
    back = NAME | {"elementKey": "back", "data": {"label": MARKUP, "optional": True}}
    template = save_template(api, pages=[page_of(NAME), page_of(back)])
    page = visit(template, """design="expired" texts='{"label.name": "Vorname"}'""", lang="de-AT")
    expect(page.get_by_text("nicht mehr verfügbar")).to_be_visible()
    page.get_by_label(MARKUP).fill("\U0010fffd")
    expect(page.get_by_text("Seite 2 von 2")).to_be_visible()
    page.get_by_label("Vorname").fill("Mei")
    expect(page.get_by_text("Seite 1 von 2")).to_be_visible()
    expect(page.get_by_text("Eines dieser Zeichen")).to_be_visible()
    assert is_held_back(page)
    page.get_by_label(MARKUP).fill("")
    assert printed(api, order(api, template, design_of(page)), 1).getcolors() == [(600 * 300, WHITE)]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        # The diagonals of a trapezium cross at the artwork's middle, which is nearer to the shorter side.
        (
            {"corners": [[0.1, 0.1], [0.9, 0.4], [0.9, 0.6], [0.1, 0.9]]},
            {(0.6, 0.5): RED, (0.74, 0.5): GREEN, (0.86, 0.5): BLUE, (0.8, 0.2): WHITE},
        ),
        # The artwork goes 229 degrees round, so its middle third takes up 62% of the mug's width.
        (
            {"corners": [[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]], "mug": {"sag": 0.2}},
            {(0.33, 0.6): RED, (0.36, 0.6): GREEN, (0.67, 0.6): BLUE, (0.5, 0.3): WHITE, (0.5, 0.83): GREEN},
        ),
    ],
    ids=["perspective", "mug"],
)
def test_the_artwork_is_shown_on_the_product(api, visit, placement, expected):
    scene = page_of(fill={"type": "image", "url": "art", "mode": "stretch"})
    photo = {"source": api.send(picture(WHITE, size=(200, 200))), **placement}
    page = visit(save_template(api, scene=scene, assets={"art": api.send(STRIPES["buffer"])}, product_photo=photo))
    expect(product := page.get_by_alt_text("on the product")).to_have_attribute("src", re.compile("^data:image/png"))
    image = decoded(product.get_attribute("src"))
    for (x, y), colour in expected.items():
        assert is_near(image.getpixel((x * image.width, y * image.height)), colour), (x, y)


@pytest.mark.thorough
def test_the_example_shop_sells_a_mug(api, browser):
    with (
        storefront.opened(api, 0, mode="always_pass", types=["work"]) as (server, code),
        browser.new_context() as context,
    ):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page, shop = context.new_page(), server.RequestHandlerClass.shop
        page.goto(f"http://127.0.0.1:{server.server_port}")
        page.get_by_label("Name").fill("Mei")
        page.get_by_label("Photo").set_input_files(upload("large.png", picture(RED, size=(900, 900))))
        design_of(page)
        sources = page.content()
        page.get_by_role("button", name="Add to cart").click()
        page.get_by_label("Code").wait_for()
        page.go_back()
        expect(page.get_by_label("Name")).to_have_value("Mei")
        page.go_forward()
        page.get_by_label("Code").fill(code)
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_text("17.31")).to_be_visible()
        page.get_by_label("Your name").fill(MARKUP)
        page.get_by_role("checkbox").click()
        page.wait_for_function("grecaptcha.getResponse()")
        sources += page.content()
        page.get_by_role("button", name="Place the order").click()
        invoice, mug = (
            pages_of(api.fetch({"url": page.get_by_role("link", name=name).get_attribute("href")}))[0]
            for name in ("Your invoice", "The print file")
        )
        server.shutdown()
    assert all(part in " ".join(invoice.split()) for part in ("17.31", "welcome discount", MARKUP))
    assert "Mei" in mug
    assert not any(secret in sources for secret in (shop.secret_key, shop.captcha_secret, api.key))
