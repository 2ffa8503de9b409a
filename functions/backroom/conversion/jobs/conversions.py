"""Defines the conversion kind of job, and checks and submits new conversions."""

from backroom.backbone import crypto
from backroom.backbone.errors import FieldError, Permanent, Problem, located
from backroom.backbone.files import outbound, sources, stored_files
from backroom.backbone.files.outbound import OutboundSettings
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Groups, JobKind
from backroom.backbone.jobs.rules import NO_ENGINE
from backroom.backbone.models import is_url
from backroom.backbone.stores import database as db
from backroom.conversion.jobs.models import (
    AdapterOptions,
    ConversionRequest,
    ConversionResult,
    GivenPasswords,
    Secrets,
    StoredRequest,
    StoredResult,
)
from backroom.conversion.output.options import Encryption
from backroom.conversion.rules import ranges
from backroom.conversion.rules.web_options import BrowserOptions
from backroom.conversion.settings import ConversionSettings

# The jobs of Gotenberg's and Tika's routes form this group, and no other conversion has one. They send no events.
TRANSIENT_GROUP = "transient"
_ONLY_FOR_PDF = ("pdfa", "split", "properties", "result_password")


def _show(result: StoredResult) -> ConversionResult:
    return ConversionResult.from_fields(result, files=stored_files.show_existing(result.files))


CONVERSIONS = JobKind(
    ConversionSettings,
    StoredRequest,
    StoredResult,
    _show,
    groups=Groups(on_change=lambda _group, _erased: None, is_silent=lambda _group: True),
    sources_of=lambda request: [*request.inputs, *request.assets],
)


def submit(request: ConversionRequest, call: ApiCall) -> str:
    """Check the request and start its job. Returns the job's id."""
    job_id = call.id("job")
    with db.transaction():
        if call.is_first(job_id):
            check(request)
            for position, source in enumerate(request.inputs):
                with located(f"sources[{position}]" if request.sources else "source", None if request.sources else ""):
                    sources.check([source], call.key)
            with located("browser.assets", label=""):
                sources.check(request.assets, call.key)
            add(job_id, request)
    lifecycle.dispatch(CONVERSIONS)
    return job_id


def add(job_id: str, request: ConversionRequest, adapter: AdapterOptions | None = None) -> None:
    """Store the job for a request that has been checked. Dispatch after the commit."""
    browser = request.browser
    stored = StoredRequest.from_fields(
        request,
        browser=browser and browser.model_copy(update={"headers": [], "cookies": []}),
        is_encrypted=bool(request.result_password),
        has_credentials=bool(browser and (browser.headers or browser.cookies)),
        adapter=adapter,
    )
    lifecycle.submit(
        CONVERSIONS,
        job_id,
        stored,
        engines=[NO_ENGINE],  # the worker chooses them once it knows the document's type
        name=sources.name_of(request.inputs),
        derived_from=request.inputs,
        metadata=request.metadata,
        priority=request.priority,
        encrypted_secret=_encrypted_secret(request, browser),
        group_id=TRANSIENT_GROUP if adapter else None,
    )


def give_passwords(job_id: str, given: GivenPasswords) -> None:
    """A job forgets its passwords when it ends. Call this in the transaction that retries it."""
    request = CONVERSIONS.parse_request(jobs.request_of(job_id))
    if request.has_credentials:
        raise _conflict("password", "is not enough, as this job also had headers or cookies; send a new conversion")
    if request.is_encrypted and not given.result_password:
        raise _conflict("result_password", "must be given again, because this job protects its result")
    if not request.is_encrypted and (given.result_password or given.owner_password):
        raise _conflict("result_password", "is only for a job that had one")
    jobs.set_secret(job_id, _encrypted_secret(given))


def _encrypted_secret(given: GivenPasswords, browser: BrowserOptions | None = None) -> str | None:
    secrets = Secrets.from_fields(browser, password=given.password)
    if given.result_password:
        secrets.encryption = Encryption(password=given.result_password, owner_password=given.owner_password)
    secret = secrets.model_dump_json() if secrets.encryption or secrets.headers or secrets.cookies else given.password
    return crypto.encrypt(secret) if secret else None


def check(request: ConversionRequest, adapter: AdapterOptions | None = None) -> None:
    """Refuse a request whose fields are valid one by one, but cannot work."""
    if not request.inputs:
        missing = FieldError("source", "missing_field", "give `source`, or `sources` to merge several")
        raise Problem(422, "invalid_request", f"source: {missing.detail}", errors=[missing])
    if request.source and request.sources:
        raise _conflict("sources", "cannot be given together with `source`")
    _check_combination(request)
    try:
        _check_pages_and_destination(request, adapter)
    except Permanent as fault:
        raise Problem(422, fault.code, fault.detail, errors=fault.errors) from fault


def _check_combination(request: ConversionRequest) -> None:
    if request.width and not request.wants_pictures:
        raise _conflict("width", "is only for png, jpeg and webp")
    if request.browser:
        _check_browser(request.browser, request.inputs)
    for name in _ONLY_FOR_PDF:
        if getattr(request, name) and request.to != "pdf":
            raise _conflict(name, "is only for pdf")
    if request.watermark and (request.to == "text" or request.pdfa == "1b"):
        raise _conflict("watermark", "cannot be put on text, or on PDF/A-1b, which has no transparency")
    if request.result_password and request.pdfa:
        raise _conflict("result_password", "cannot be put on PDF/A, which forbids encryption")
    if request.owner_password and not request.result_password:
        raise _conflict("owner_password", "needs the password that opens the result too")


def _check_browser(browser: BrowserOptions, inputs: list[str]) -> None:
    if browser.open_url and not any(map(is_url, inputs)):
        raise _conflict("browser.open_url", "is only for a URL")
    if browser.only_for is None and len(inputs) > 1 and (browser.own_page or browser.may_fetch):
        detail = "must list the positions of the sources that may run scripts or fetch, such as [0]"
        raise _conflict("browser.only_for", detail)
    if browser.only_for and max(browser.only_for) >= len(inputs):
        raise _conflict("browser.only_for", f"counts from 0, so the last source is {len(inputs) - 1}")


def _check_pages_and_destination(request: ConversionRequest, adapter: AdapterOptions | None) -> None:
    (first, last), *more = ranges.parse(request.pages)
    if request.split:
        ranges.parse(request.split.ranges, "split.ranges")
    if adapter:
        ranges.parse(adapter.source_pages, "source_pages")
    if request.deliver:
        with located("deliver.url", label=""):
            outbound.check(request.deliver.url, OutboundSettings.current().allow)
        if request.wants_pictures and (more or first != last):
            raise _conflict("pages", "must name one page, because a delivery URL takes one file")
        if request.split:
            raise _conflict("split", "cannot be delivered, because a delivery URL takes one file")


def _conflict(path: str, detail: str) -> Problem:
    """The 422 error for a field whose value does not go with the other fields."""
    return Problem(422, "invalid_request", f"`{path}` {detail}", errors=[FieldError(path, "invalid_value", detail)])
