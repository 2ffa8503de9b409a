"""A conversion's request and result, both as the API has them and as they are stored with the job."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from backroom.backbone import limits
from backroom.backbone.crypto import Encrypted
from backroom.backbone.models import File, Metadata, Model, Priority, Source, Url
from backroom.conversion.engines.fonts import FontSubstitution
from backroom.conversion.output.options import Encryption, OutputOptions, PageRanges
from backroom.conversion.rules.office_options import OfficeOptions
from backroom.conversion.rules.warnings import ConversionWarning
from backroom.conversion.rules.web_options import BrowserOptions, Cookie, Header, PageOptions
from backroom.conversion.settings import EngineName


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError('must name an encoding, such as "gbk" or "windows-1252"') from None
    return name


def _check_password(password: str) -> str:
    if len(password.encode()) > 127:  # PDF's encryption would ignore the rest
        raise ValueError("must be at most 127 bytes in UTF-8")
    return password


class Options(OutputOptions):
    """The fields that affect the result. They are part of the cache key."""

    encoding: Annotated[str, Field(max_length=40), AfterValidator(_check_encoding)] | None = Field(
        default=None, description="Of a text, CSV or HTML file; by default it is detected"
    )
    page: PageOptions | None = None
    browser: BrowserOptions | None = None
    office: OfficeOptions = OfficeOptions()

    @property
    def assets(self) -> list[str]:
        """The sources of a web page's own files."""
        return list(self.browser.assets.values()) if self.browser else []


_Headers = dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Annotated[str, Field(pattern=r"^[!-~][ -~]*$")]]
_Method = Literal["POST", "PUT", "PATCH"]
_NewPassword = Annotated[str, Field(min_length=1), AfterValidator(_check_password)]


class Destination(Model):
    url: Url = Field(description="A presigned PUT URL")
    headers: _Headers = Field(default={}, max_length=20, description="Those that the URL was signed with")


class Webhook(Destination):
    """Where Gotenberg's caller wants the result, an error, and the event that the job has ended."""

    method: _Method = "POST"
    error_url: Url | None = None
    error_method: _Method = "POST"
    events_url: Url | None = None


class AdapterOptions(Model):
    """What Gotenberg's and Tika's routes need beyond the public request. Their result is always one file."""

    separate: bool = False  # the sources are not merged, so the result may be a ZIP file
    source_pages: PageRanges | None = None  # of each source, before merging and before `pages`
    describe: bool = False  # the result gets `descriptions`
    file_stem: str | None = None
    webhook: Encrypted[Webhook] | None = None


class _Request(Options):
    source: Source | None = None
    sources: list[Source] | None = Field(
        default=None,
        min_length=1,
        max_length=limits.MERGED_SOURCES,
        description="In place of `source`: they are merged in this order",
    )
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")
    cache: bool = Field(default=True, description="False skips both dedup and the cache")
    deliver: Destination | None = Field(default=None, description="The result is also sent there")

    @property
    def inputs(self) -> list[str]:
        return [self.source] if self.source else self.sources or []


class StoredRequest(_Request):
    # With either of these, the job's secret is `Secrets` as JSON. Otherwise it is the source's password.
    is_encrypted: bool = False  # the result gets a password
    has_credentials: bool = False  # `browser` came with headers or cookies
    adapter: AdapterOptions | None = None
    deliver: Encrypted[Destination] | None = None  # a retry needs it, so it cannot be among the `Secrets`

    @property
    def merges(self) -> bool:
        return bool(self.sources) and not (self.adapter and self.adapter.separate)


class Secrets(Model):
    """The parts of a request that are stored encrypted, and only until the job ends."""

    password: str | None = None  # of the source
    encryption: Encryption | None = None
    headers: list[Header] = []
    cookies: list[Cookie] = []


class GivenPasswords(Model):
    password: str | None = Field(default=None, max_length=1024, repr=False, description="Opens a protected source")
    result_password: _NewPassword | None = Field(default=None, repr=False, description="The PDF opens only with it")
    owner_password: _NewPassword | None = Field(default=None, repr=False, description="A second one that opens it")


class ConversionRequest(GivenPasswords, _Request):
    priority: Priority = "normal"
    metadata: Metadata = {}


class MergedSource(Model):
    name: str
    engine: str
    first_page: int = Field(description="Its first page's number in the merged document")
    pages: int


class Description(Model):
    """What a source turned out to be."""

    type: str
    pages: int
    properties: dict[str, str]


class _Outcome(Model):
    pages: int = Field(description="How many pages the result has")
    page_numbers: list[int] = Field(description="Their numbers in the document")
    engine: str
    degraded: bool = Field(description="A fallback engine made it, so the layout may differ")
    cached: bool = Field(description="The files are copies of an earlier job's")
    warnings: list[ConversionWarning]
    fonts: list[FontSubstitution]
    sources: list[MergedSource] = Field(default=[], exclude_if=lambda merged: not merged, description="Of a merge")


class ConversionResult(_Outcome):
    files: list[File]


class StoredResult(_Outcome):
    """A result as it is stored with its job, where it also serves as the cache entry. Times are Unix timestamps."""

    files: list[str]
    fingerprint: str
    made_at: float
    # Ends reuse earlier than the cache settings would, such as at midnight for pages that show today's date. It never
    # extends reuse. With None, only the settings apply.
    reusable_until: float | None = None
    # For a split PDF, the first and last of each file's page numbers.
    spans: list[tuple[int, int]] = []
    descriptions: list[Description] = []
