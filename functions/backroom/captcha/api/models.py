"""Sites and challenges as the API has them."""

import re
from datetime import date, datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

import idna
from pydantic import AfterValidator, Field

from backroom.backbone.models import Model, Name, Source

Type = Literal["click_text", "click_icon", "word_order", "spatial", "slider", "swap", "voice", "work"]
Language = Literal["zh", "en", "fr", "ru", "ja", "pt", "es", "ko", "id", "ar", "de"]
Mode = Literal["live", "always_pass", "always_fail"]


def _as_hostname(text: str) -> str:
    """People paste an origin or add a port; a browser sends the name in lower-case ASCII."""
    name = text.strip().lower()
    if not re.fullmatch(r"[0-9a-f]*:[0-9a-f:]*:[0-9a-f]*", name):  # an IPv6 address as it is stored
        name = urlsplit(name if "//" in name else f"//{name}").hostname or ""
    name = name if name.isascii() else idna.encode(name, uts46=True).decode()
    if not re.fullmatch(r"[\w.:-]+", name):
        raise ValueError('must be a host\'s name, such as "shop.example"; its subdomains are included')
    return name


Hostnames = Annotated[list[Annotated[Name, AfterValidator(_as_hostname)]], Field(min_length=1, max_length=100)]
Types = Annotated[list[Type], Field(min_length=1, max_length=20)]
Languages = Annotated[
    list[Language], Field(min_length=1, max_length=11, description="Stocked at once; the first is the default")
]
Rate = Annotated[int, Field(ge=1, le=1_000_000, description="For each client")]


class SiteRequest(Model):
    name: Name
    hostnames: Hostnames
    types: Types = ["click_text", "click_icon", "word_order", "voice", "work"]
    languages: Languages = ["en"]
    challenges_per_minute: Rate = 60
    mode: Mode = Field(default="live", description="The other two are for your own tests")


class SiteChange(Model):
    name: Name | None = None
    hostnames: Hostnames | None = None
    types: Types | None = None
    languages: Languages | None = None
    challenges_per_minute: Rate | None = None
    mode: Mode | None = None


class Site(SiteRequest):
    sitekey: str


class NewSite(Site):
    secret: str = Field(description="Shown only here")


class Rotation(Model):
    grace_seconds: int = Field(
        default=3600,
        ge=0,
        le=30 * 86_400,
        description="The replaced secret works this long. Older ones keep their own time, but 0 ends them all",
    )


class OldSecret(Model):
    expires_at: datetime


class Backgrounds(Model):
    pictures: list[Source] = Field(max_length=64, description="Uploaded files. None for the built-in scenes")


class VoicePack(Model):
    clips: dict[Annotated[str, Field(pattern=r"^[0-9]$")], Source] = Field(
        description="An uploaded file for each digit. None for the built-in voice"
    )


class Stock(Model):
    type: Type
    lang: str
    group: int
    target: int
    ready: int


class Statistic(Model):
    day: date
    sitekey: str
    type: Type
    served: int
    passed: int
    failed: int
    verified: int


class ChallengeRequest(Model):
    sitekey: Name
    lang: Name | None = Field(default=None, description="Such as pt-BR. For one that is not offered, the site's first")
    width: float = Field(default=640, gt=0, description="The pixels that the picture will fill")
    alternative: Literal["voice", "work"] | None = None
    action: str | None = Field(
        default=None, max_length=100, description="It comes back from siteverify, as does `cdata`"
    )
    cdata: str | None = Field(default=None, max_length=255)


class Challenge(Model):
    id: str
    type: Type
    prompt: str
    media: list[str] = Field(description="The picture or sound, then a slider's piece or the symbols to find")
    expires_at: datetime
    clicks: int = Field(description="How many the answer has")
    alternatives: list[Literal["voice", "work"]]
    salt: str | None = Field(default=None, description="Of a `work` challenge")
    bits: int | None = Field(default=None, description="Of a `work` challenge")


class Click(Model):
    """In fractions of the picture, so that it means the same at any width."""

    x: float
    y: float = 0.5


Answer = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)] | Annotated[list[Click], Field(max_length=20)]


class AnswerRequest(Model):
    answer: Answer


class Verdict(Model):
    success: bool
    token: str | None = None
