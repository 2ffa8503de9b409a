"""Accepting a conversion, and showing its result."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from backroom.backbone.errors import Permanent, Problem
from backroom.backbone.files import outbound, sources, stored_files
from backroom.backbone.files.outbound import OutboundSettings
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs.kinds import JobKind
from backroom.backbone.models import Metadata, Model, Priority, Source, Url
from backroom.backbone.stores import database as db
from backroom.conversion.rules import ranges
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.settings import ConversionSettings, EngineName

_FOR_THE_CACHE = ("fingerprint", "made_at", "reusable_until")
Target = Literal["pdf", "png", "jpeg", "webp", "text"]


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError('must name an encoding, such as "gbk" or "windows-1252"') from None
    return name


class Options(Model):
    """All that decides what a document's result is."""

    to: Target = "pdf"
    pages: str | None = Field(default=None, max_length=500, description='Such as "1-3, 7, 10-"')
    width: int | None = Field(default=None, ge=16, le=10_000, description="Of a picture, in pixels; else 150 dpi")
    pdfa: Literal["1b", "2b", "3b"] | None = None
    watermark: str | None = Field(
        default=None, max_length=100, pattern=r"^ *[^\x00-\x20\uFFFE\uFFFF][^\x00-\x1f\uFFFE\uFFFF]*$"
    )
    encoding: Annotated[str, Field(max_length=40), AfterValidator(_check_encoding)] | None = Field(
        default=None, description="Of a text, CSV or HTML file; else it is detected"
    )

    @property
    def wants_pictures(self) -> bool:
        return self.to not in ("pdf", "text")

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        if self.width and not self.wants_pictures:
            raise ValueError("`width` is for png, jpeg and webp")
        if self.pdfa and self.to != "pdf":
            raise ValueError("`pdfa` is for pdf")
        if self.watermark and (self.to == "text" or self.pdfa == "1b"):
            raise ValueError("neither text nor PDF/A-1b, which has no transparency, takes a `watermark`")
        return self


class Destination(Model):
    url: Url = Field(description="A presigned PUT URL")
    headers: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")], Annotated[str, Field(pattern=r"^[!-~][ -~]*$")]
    ] = Field(default={}, max_length=20, description="Those that the URL was signed with")


class ConversionRequest(Options):
    source: Source
    password: str | None = Field(default=None, max_length=1024, repr=False)
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")
    cache: bool = Field(default=True, description="False skips both dedup and the cache")
    deliver: Destination | None = Field(default=None, description="The result is also sent there")
    priority: Priority = "normal"
    metadata: Metadata = {}


def _show(result: dict[str, Any]) -> dict[str, Any]:
    return stored_files.with_files({name: value for name, value in result.items() if name not in _FOR_THE_CACHE})


CONVERSIONS = JobKind(ConversionSettings, dict, dict, _show)


def submit(request: ConversionRequest, call: ApiCall) -> str:
    job_id = call.id("job")
    with db.transaction():
        if call.is_first(job_id):
            _check(request)
            sources.check([request.source], call.key)
            lifecycle.submit(
                CONVERSIONS,
                job_id,
                request.model_dump(exclude={"password", "priority", "metadata"}),
                # Until the worker has seen the document, and plans.
                engines=[request.engine or next(iter(ENGINES))],
                inputs=[request.source],
                derived_from=request.source,
                metadata=request.metadata,
                priority=request.priority,
                secret=request.password,
            )
    lifecycle.dispatch(CONVERSIONS)
    return job_id


def _check(request: ConversionRequest) -> None:
    try:
        (first, last), *more = ranges.parse(request.pages)
        if request.deliver:
            outbound.check(request.deliver.url, OutboundSettings.current().allow)
    except Permanent as fault:
        raise Problem(422, fault.code, fault.detail) from fault
    if request.deliver and request.wants_pictures and (more or first != last):
        raise Problem(422, "invalid_request", "deliver: a URL takes one file, so `pages` must name one page")
