"""A browser tab: it loads a page as the options say, and notes whatever the page could not load."""

import re
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Error, Request, Response
from playwright.sync_api import TimeoutError as BrowserTimeout

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.backbone.models import Model
from backroom.conversion.engines.chromium.proxy import NO_BYPASS, Proxy
from backroom.conversion.rules.web_options import BrowserOptions

_INSPECT = Path(__file__).with_name("inspect.js").read_text()
_VISIBLE_KINDS = ("document", "stylesheet", "image", "font", "script", "xhr", "fetch")
_LOCAL_FILE = "Not allowed to load local resource: "
_MAX_NOTED = 1000
_RESET_MILLISECONDS = 2000


class Findings(Model):
    """What inspect.js found. Widths are in CSS pixels."""

    broken: list[str]
    fonts: list[str]
    text: str
    unseen: str
    width: float
    media_type: str


class Tab:
    """Each tab has its own browser context, so it shares no cookies or storage with another."""

    def __init__(self, browser: Browser, proxy: Proxy, *, runs_scripts: bool, user_agent: str | None = None) -> None:
        self._context = browser.new_context(
            proxy={"server": proxy.url, "bypass": NO_BYPASS},
            java_script_enabled=runs_scripts,
            user_agent=user_agent,
            no_viewport=True,
            accept_downloads=False,
            service_workers="block",
            bypass_csp=runs_scripts,  # a page's own policy could forbid `wait_for_expression`
        )
        if runs_scripts:  # many invoices open the print dialog, which would make our own printing fail
            self._context.add_init_script("window.print = () => {}")
        self.page = self._context.new_page()
        self.devtools = self._context.new_cdp_session(self.page)
        self.failed: dict[str, str] = {}  # by URL, Chromium's error
        self.statuses: dict[str, int] = {}  # by URL, for all but the page itself
        self.page_url, self.page_status = "", 0  # of the latest answer for the page itself
        self.script_errors: list[str] = []
        self.spare_fonts: set[str] = set()  # URLs that the page can do without, since each of its fonts has loaded
        self._font_urls: set[str] = set()
        self._pending: set[Request] = set()
        self._emulated: dict[str, object] = {}
        self._deadline = 0.0
        self.page.on("request", self._note_request)
        self.page.on("requestfinished", lambda request: self._pending.discard(request))
        self.page.on("requestfailed", self._note_failure)
        self.page.on("response", self._note_status)
        self.page.on("console", self._note_local_file)
        self.page.on("pageerror", self._note_script_error)

    def close(self) -> None:
        self._context.close()

    def reset(self) -> bool:
        """Stop the page's scripts, and remove what they could leave for the next page. False if that is not certain."""
        try:
            self.page.goto("about:blank", timeout=_RESET_MILLISECONDS)
            self.page.evaluate("window.name = ''")
        except Error:
            return False
        return len(self._context.pages) == 1 and not self._context.cookies()

    def emulate(self, method: str, **parameters: object) -> None:
        if self._emulated.get(method) != parameters:
            self.devtools.send(f"Emulation.{method}", parameters)
            self._emulated[method] = parameters

    def open(self, url: str, options: BrowserOptions, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self.page_status = 0
        for noted in (self.failed, self.statuses, self.script_errors, self._font_urls, self._pending):
            noted.clear()
        features = [{"name": name, "value": value} for name, value in options.media_features.items()]
        self.emulate("setEmulatedMedia", media=options.media, features=features)
        self._set_cookies(options)
        self._add_headers(url, options)
        self.page.goto(url, timeout=self._milliseconds_left())

    def wait(self, options: BrowserOptions) -> None:
        """Wait for what the options name."""
        name = "wait_for_network_idle"
        try:
            if options.wait_for_network_idle:
                self.page.wait_for_load_state("networkidle", timeout=self._milliseconds_left())
            if options.wait_seconds:
                self.page.wait_for_timeout(options.wait_seconds * 1000)
            if options.wait_for_expression:
                name = "wait_for_expression"
                self.page.wait_for_function(options.wait_for_expression, polling=50, timeout=self._milliseconds_left())
            if options.wait_for_selector:
                name, selector = "wait_for_selector", f"css={options.wait_for_selector}"
                self.page.wait_for_selector(selector, state="attached", timeout=self._milliseconds_left())
        except BrowserTimeout:
            raise Permanent("timeout", f"`{name}` was still waiting at the deadline") from None
        except Error as error:
            if "crashed" in error.message or self.page.is_closed():
                raise
            raise Permanent("invalid_request", f"`{name}` failed: {error.message.splitlines()[0][:300]}") from None

    def inspect(self) -> Findings:
        """Wait for requests that are still running, such as a script's for its data, and then look at the page."""
        found = self._evaluate_on_last_page()
        if self._pending_urls():
            wait_until = min(self._deadline - 2, time.monotonic() + 10)  # a page may poll for ever
            while self._pending_urls() and time.monotonic() < wait_until:
                self.page.wait_for_timeout(20)
            self.failed |= dict.fromkeys(self._pending_urls(), "still loading")
            found = self._evaluate_on_last_page()
        findings = Findings.model_validate(found)
        self.spare_fonts = set() if findings.fonts else set(self._font_urls)
        return findings

    def evaluate(self, expression: str) -> Any:
        """Run JavaScript in a world of its own, where the page's scripts and element names change no built-in."""
        frame = self.devtools.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
        world = self.devtools.send("Page.createIsolatedWorld", {"frameId": frame, "worldName": "backroom"})
        call = {"expression": expression, "contextId": world["executionContextId"]}
        reply = self.devtools.send("Runtime.evaluate", call | {"awaitPromise": True, "returnByValue": True})
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"].get("description"))
        return reply["result"].get("value")

    def _evaluate_on_last_page(self) -> object:
        """A page may lead on to another once it has loaded, by a script or a refresh."""
        for _ in range(limits.REDIRECTS + 1):
            try:
                self.page.wait_for_load_state(timeout=self._milliseconds_left())
                return self.evaluate(_INSPECT)
            except Error as error:
                if not re.search("context was destroyed|Cannot find context|navigated", error.message):
                    raise
        raise Permanent("source_unavailable", f"it leads on to other pages more than {limits.REDIRECTS} times")

    def _pending_urls(self) -> list[str]:
        return [request.url for request in self._pending if request.resource_type in _VISIBLE_KINDS]

    def _milliseconds_left(self) -> float:
        return max(1, (self._deadline - time.monotonic()) * 1000)

    def _set_cookies(self, options: BrowserOptions) -> None:
        cookies: list[Any] = [
            each.model_dump(exclude={"http_only", "same_site"})
            | {"httpOnly": each.http_only, "sameSite": each.same_site or "Lax"}
            for each in options.cookies
        ]
        try:
            if cookies:
                self._context.add_cookies(cookies)
        except Error:
            raise Permanent("invalid_request", "Chromium refuses one of the `cookies`; check its fields") from None

    def _add_headers(self, url: str, options: BrowserOptions) -> None:
        """Decide for each request. Playwright's own routes would send the headers on to a redirect's target."""

        def resume(event: dict[str, Any]) -> None:
            asked = event["request"]["url"]
            headers = {name.lower(): value for name, value in event["request"]["headers"].items()} | {
                each.name.lower(): each.value
                for each in options.headers
                if (re.search(each.scope, asked) if each.scope else origin(asked) == origin(url))
            }
            listed = [{"name": name, "value": value} for name, value in headers.items()]
            try:
                self.devtools.send("Fetch.continueRequest", {"requestId": event["requestId"], "headers": listed})
            except Error as error:
                if "header" in error.message.lower():  # otherwise, the page has given the request up
                    self.devtools.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Failed"})

        if options.headers:
            self.devtools.on("Fetch.requestPaused", resume)
            self.devtools.send("Fetch.enable")

    def _note_request(self, request: Request) -> None:
        self._pending.add(request)
        if request.resource_type == "font" and len(self._font_urls) < _MAX_NOTED and not request.frame.parent_frame:
            self._font_urls.add(request.url)

    def _note_failure(self, request: Request) -> None:
        self._pending.discard(request)
        # A request is aborted when the page itself no longer wants it.
        is_lost = request.resource_type in _VISIBLE_KINDS and request.failure != "net::ERR_ABORTED"
        if is_lost and len(self.failed) < _MAX_NOTED:
            self.failed[request.url] = request.failure or ""

    def _note_status(self, response: Response) -> None:
        request = response.request
        if response.status >= 400:  # a script seldom reads such a body, and then the request never finishes
            self._pending.discard(request)
        if request.is_navigation_request() and request.frame == self.page.main_frame:
            self.page_url, self.page_status = response.url, response.status
        elif request.resource_type in _VISIBLE_KINDS and len(self.statuses) < _MAX_NOTED:
            self.statuses[response.url] = response.status

    def _note_local_file(self, message: ConsoleMessage) -> None:
        if message.text.startswith(_LOCAL_FILE) and len(self.failed) < _MAX_NOTED:
            self.failed[message.text.removeprefix(_LOCAL_FILE)] = ""

    def _note_script_error(self, error: Error) -> None:
        self.script_errors[:] = [*self.script_errors, error.message[:300]][:10]


def origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
