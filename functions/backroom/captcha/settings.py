"""The `captcha.` settings."""

from typing import Literal

from pydantic import Field

from backroom.backbone.models import Model
from backroom.backbone.settings import Section


class Periods(Model):
    """The minutes between two runs of each maintenance task."""

    expiry: int = Field(default=1, ge=1, le=10_080)
    deletion: int = Field(default=1, ge=1, le=10_080)
    reconciliation: int = Field(default=1, ge=1, le=10_080)
    statistics: int = Field(default=5, ge=1, le=1440)
    retention: int = Field(default=60, ge=1, le=10_080)


class CaptchaSettings(Section):
    section = "captcha"

    stock: int = Field(default=160, ge=0, le=100_000, description="Challenges kept ready for each type and language")
    low_water_percent: int = Field(
        default=50, ge=0, le=100, description="Below it, a refill does not wait for the tick"
    )
    work_bits: int = Field(default=18, ge=1, le=28, description="Each bit doubles the work of a `work` challenge")
    renew: Literal["mondays_and_firsts", "mondays", "firsts", "never"] = "mondays_and_firsts"
    event_days: int = Field(default=7, ge=2, le=3650, description="A challenge and its verification are kept this long")
    periods: Periods = Periods()
