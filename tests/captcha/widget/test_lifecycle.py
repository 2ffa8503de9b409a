"""What the widget does when time passes, the link is slow, a request fails, or the visitor comes back."""

import pytest
from playwright.sync_api import expect

from backroom.backbone.engines import chromium
from support.api import eventually
from support.widget import (
    EXPIRY_MS,
    box,
    heard,
    hold,
    is_good,
    mark_answer,
    served,
    solve,
    solve_puzzle,
    unseen_turnstile,
    verified,
)


@pytest.fixture(scope="module")
def browser(browser):
    """With the back/forward cache, which Playwright switches off."""
    return browser.browser_type.launch(
        executable_path=chromium.find(),
        args=chromium.LOOPBACK_ONLY,
        ignore_default_args=["--disable-back-forward-cache"],
    )


def with_clock(page):
    page.clock.install()


def refuse_once(page, status, code, **headers):
    cors = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}
    reply = {"status": status, "json": {"code": code}, "headers": cors | headers}
    page.route("**/challenges", lambda route: route.fulfill(**reply), times=1)


def count_requests(page):
    """`asked` counts the calls of `fetch`, so a test can see that none was made."""
    page.add_init_script("asked = 0; fetch = new Proxy(fetch, {apply: (f, _, args) => (asked++, f(...args))})")
    with_clock(page)


def test_an_unseen_turnstile_gets_a_new_token_after_a_failure_a_reset_and_expiry(api, visit, site):
    def fail_once(page):
        with_clock(page)
        page.route("**/challenges", lambda route: route.abort(), times=1)

    page = visit(unseen_turnstile(site), before=fail_once)
    assert heard(page, "error-callback") == ["200500"]
    expect(page.get_by_text("could not be loaded")).to_be_in_viewport()
    page.clock.fast_forward(8000)
    heard(page, "callback")
    expect(page.get_by_role("checkbox")).to_be_hidden()
    page.evaluate("turnstile.reset()")
    heard(page, "callback", 2)
    page.clock.fast_forward(EXPIRY_MS)
    tokens = heard(page, "callback", 3)
    assert heard(page, "expired-callback") == [tokens[1]]
    assert len(set(tokens)) == len(served(site)) == 3
    assert verified(api, page, site, "cf-turnstile-response")


def test_it_does_not_start_when_its_options_or_a_hidden_tab_say_so(visit, site):
    page = visit(unseen_turnstile(site, 'data-execution="execute" data-retry="never"'), before=count_requests)
    page.wait_for_function("window.turnstile")

    def asked_after(milliseconds):
        page.clock.fast_forward(milliseconds)
        page.clock.run_for(2000)
        return page.evaluate("asked")

    assert asked_after(1000) == 0
    refuse_once(page, 503, "unavailable")
    page.evaluate("void turnstile.execute()")
    heard(page, "error-callback")
    assert asked_after(60_000) == 1

    render = "options => turnstile.render(document.body.appendChild(document.createElement('p')), {...options, callback: on.callback})"  # noqa: E501
    unseen = {"sitekey": site["sitekey"], "size": "invisible"}
    page.evaluate(render, unseen | {"refresh-expired": "never"})
    heard(page, "callback")
    assert asked_after(EXPIRY_MS) == 3

    page.evaluate(render, unseen)
    heard(page, "callback", 2)
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    assert asked_after(EXPIRY_MS) == 5
    page.evaluate("delete document.hidden")
    page.clock.fast_forward(1000)
    heard(page, "callback", 3)


def test_a_429_is_told_in_words_and_waited_out(visit, site):
    def limit(page):
        count_requests(page)
        refuse_once(page, 429, "budget_spent", **{"Retry-After": "600"})

    page = visit(unseen_turnstile(site), before=limit)
    expect(page.get_by_text("Try again in 10 minutes")).to_be_in_viewport()
    page.clock.fast_forward(480_000)
    page.get_by_role("checkbox").click()
    expect(page.get_by_text("Try again in 2 minutes")).to_be_visible()
    assert page.evaluate("asked") == 1
    page.clock.fast_forward(121_000)
    heard(page, "callback")


def test_browsing_pages_and_views_with_an_unseen_widget_brings_no_puzzle(api, visit, new_site):
    site = new_site(tokens_per_hour=10)  # its fourth `work` would be a puzzle
    page = visit(unseen_turnstile(site))
    page.context.unroute_all()  # Playwright drops a routed request when its page goes
    for _ in range(3):
        heard(page, "callback")
        page.reload()
    for count in (1, 2, 3):
        heard(page, "callback", count)
        page.evaluate("turnstile.remove(), void turnstile.render('.cf-turnstile')")
    assert is_good(api, site, heard(page, "callback", 4)[-1])


def test_an_app_that_executes_on_every_view_brings_no_puzzle(api, visit, new_site):
    site = new_site(tokens_per_hour=10)  # its fourth `work` would be a puzzle
    page = visit("")
    page.wait_for_function("window.grecaptcha")
    for view in range(1, 6):
        page.evaluate(f"history.pushState(null, '', '/{view}')")
        page.evaluate("key => void grecaptcha.execute(key).then(on.callback)", site["sitekey"])
        tokens = heard(page, "callback", view)
    assert is_good(api, site, tokens[-1])
    assert is_good(api, site, tokens[-2])


def test_a_puzzle_opens_inside_a_librarys_modal_which_a_click_outside_would_close(visit, new_site):
    page = visit('<div role="dialog" id="modal"><input aria-label="Card"></div>')
    page.wait_for_function("window.grecaptcha")
    page.get_by_label("Card").focus()
    page.evaluate("key => void grecaptcha.execute(key)", new_site(types=["click_text"])["sitekey"])
    expect(page.locator("#modal .stage")).to_be_visible()


def test_a_puzzle_from_a_background_refresh_waits_for_a_click(api, visit, site):
    page = visit(unseen_turnstile(site), before=with_clock)
    heard(page, "callback")
    api.call("PATCH", f"/v1/captcha/sites/{site['sitekey']}", {"types": ["click_text"]})
    page.clock.fast_forward(EXPIRY_MS)
    expect(page.get_by_text("Please confirm")).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("checkbox").click()
    solve_puzzle(page, site)
    assert is_good(api, site, heard(page, "callback", 2)[1])
    assert len(served(site)) == 2


@pytest.mark.parametrize(
    ("fault", "code", "words"), [("key", "110100", "wrong site key"), ("host", "110200", "not set up for this domain")]
)
def test_a_wrong_site_key_or_hostname_is_named_and_not_retried(visit, new_site, fault, code, words):
    site = {"sitekey": "mistyped"} if fault == "key" else new_site(hostnames=["other.example"])
    page = visit(unseen_turnstile(site), before=count_requests)
    expect(page.get_by_text(words)).to_be_in_viewport()
    page.clock.run_for(20_000)
    assert (heard(page, "error-callback"), page.evaluate("asked")) == ([code], 1)
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text(words)).to_be_hidden()


def test_a_stalled_verify_and_an_unanswered_puzzle_are_reported(visit, new_site):
    site = new_site(types=["click_text"])
    button = box(site).replace("<div", '<button id="go"').replace("></div>", ">Go</button>")
    page = visit(button, before=with_clock)
    page.wait_for_selector("[name=g-recaptcha-response]", state="attached")
    page.click("#go")
    heard(page, "open-callback")
    page.clock.fast_forward(120_000)
    heard(page, "timeout-callback")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.dblclick("#go")
    hold(page, "**/answer")
    solve_puzzle(page, site)
    expect(page.get_by_role("status")).to_have_text("Checking…")
    page.clock.fast_forward(13_000)
    expect(page.get_by_text("did not answer in time")).to_be_in_viewport()
    assert (heard(page, "error-callback"), len(served(site))) == (["timeout"], 2)


def test_over_a_slow_link_a_puzzle_leaves_the_focus_alone_and_an_answer_is_sent_once(api, visit, site):
    page = visit(box(site) + '<input id="name" aria-label="Name">')
    challenges, answers = hold(page, "**/challenges"), hold(page, "**/answer")
    with page.expect_request("**/challenges"):
        page.get_by_role("checkbox").dblclick()
    page.locator("#name").press_sequentially("Ad")
    challenges[0].continue_()
    page.locator(".stage").wait_for()
    page.keyboard.type("a")
    expect(page.locator("#name")).to_have_value("Ada")
    page.click("#name")  # which fails if the puzzle covers it

    mark_answer(page, site)
    page.locator(".verify").dblclick()
    mark_answer(page, site)
    page.locator(".verify").click(force=True)
    page.keyboard.press("Enter")
    assert (len(challenges), len(answers)) == (1, 1)
    answers[0].continue_()
    assert is_good(api, site, *heard(page, "callback"))


def test_a_form_reset_discards_the_token(api, visit, site):
    page = visit(box(site))
    solve(page, site)
    page.evaluate("document.forms[0].reset()")
    expect(page.get_by_role("checkbox")).not_to_be_checked()
    heard(page, "expired-callback")
    solve(page, site)
    assert verified(api, page, site)


def test_back_discards_the_token_and_gets_another(api, visit, site, mock):
    # Playwright loses a page that comes from the back/forward cache, so the page reports to its server.
    story = """<script>
        tokens = [];
        on = {callback(token) {
            if (tokens.push(token) === 1) setTimeout(() => (location = "/thanks"));
            else fetch("/report", {method: "POST", body: tokens.join(" ")});
        }};
    </script>"""
    mock.replies["/thanks"] = [
        (200, {"Content-Type": "text/html"}, b"<body onload='setTimeout(() => history.back())'>")
    ]
    page = visit(story + unseen_turnstile(site).replace('class="cf-turnstile"', 'id="here"'))
    page.wait_for_function("window.turnstile")
    page.mouse.click(1, 1)  # without one, Chromium leaves the page out of the history
    page.context.unroute_all()
    page.evaluate("void turnstile.render('#here')")
    (report,) = eventually(lambda: [each for each in mock.received if each.path == "/report"])
    spent, fresh = report.body.decode().split()
    assert spent != fresh
    assert is_good(api, site, fresh)


def test_execute_shows_a_puzzle_once_work_has_become_slow(api, visit, new_site):
    site = new_site(tokens_per_hour=10)
    page = visit('<input aria-label="Name"><script>onsubmit = () => false</script>')
    page.wait_for_function("window.grecaptcha")
    page.get_by_label("Name").press("Enter")
    page.evaluate(
        """key => { for (let n = 0; n < 4; n++) grecaptcha.execute(key, {action: "buy"}).then(on.callback) }""",
        site["sitekey"],
    )
    expect(page.locator(".stage")).to_be_focused()
    assert len(heard(page, "callback")) == 3
    solve_puzzle(page, site)
    assert is_good(api, site, heard(page, "callback", 4)[3])
    expect(page.get_by_label("Name")).to_be_focused()
