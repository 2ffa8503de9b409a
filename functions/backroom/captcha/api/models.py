"""The models that only requests and responses use."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from backroom.backbone.models import Model, Source
from backroom.captcha.rules.sites import Site
from backroom.captcha.rules.solutions import Answer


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


class AnswerRequest(Model):
    answer: Answer
