"""Sites and challenges as the API has them."""

import re
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from backroom.backbone.models import Model, Name

Type = Literal["click_text", "work"]


def _as_hostname(text: str) -> str:
    """People paste an origin or add a port; a browser sends the name in lower-case ASCII."""
    name = (urlsplit(text.strip() if "//" in text else f"//{text.strip()}").hostname or "").encode("idna").decode()
    if not re.fullmatch(r"[\w.:-]+", name):
        raise ValueError('must be a host\'s name, such as "shop.example"; its subdomains are included')
    return name


class SiteRequest(Model):
    name: Name
    hostnames: list[Annotated[Name, AfterValidator(_as_hostname)]] = Field(min_length=1, max_length=100)
    types: list[Type] = Field(default=["click_text", "work"], min_length=1, max_length=20)
    challenges_per_minute: int = Field(default=60, ge=1, le=1_000_000, description="For each client")


class Site(SiteRequest):
    sitekey: str


class NewSite(Site):
    secret: str = Field(description="Shown only here")


class Stock(Model):
    type: Type
    lang: str
    group: int
    target: int
    ready: int


class ChallengeRequest(Model):
    sitekey: Name
    lang: Name | None = Field(default=None, description="A language without stock is served in English")
    width: int = Field(default=640, ge=1, description="The pixels that the picture will fill")
    alternative: Literal["work"] | None = None


class Challenge(Model):
    id: str
    type: Type
    prompt: str
    media: list[str]
    expires_at: datetime
    salt: str | None = Field(default=None, description="Of a `work` challenge")
    bits: int | None = Field(default=None, description="Of a `work` challenge")


class Click(Model):
    """In fractions of the picture, so that it means the same at any width."""

    x: float
    y: float


Answer = Annotated[str, Field(max_length=64, coerce_numbers_to_str=True)] | Annotated[list[Click], Field(max_length=20)]


class AnswerRequest(Model):
    answer: Answer


class Verdict(Model):
    success: bool
    token: str | None = None
