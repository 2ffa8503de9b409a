"""Run-time settings. PostgreSQL holds only what differs from the defaults, and is read on each use."""

from typing import Any, ClassVar, Self

from pydantic import Field, ValidationError

from backroom.backbone import database as db
from backroom.backbone import limits
from backroom.backbone.errors import Problem
from backroom.backbone.models import Model, explain


class Section(Model):
    section: ClassVar[str]

    @classmethod
    def current(cls) -> Self:
        return cls.model_validate(cls._stored(), extra="ignore")

    @classmethod
    def change(cls, patch: dict[str, Any]) -> None:
        """Set the given fields; a null goes back to the default."""
        unknown = dict.fromkeys(patch.keys() - cls.model_fields.keys())
        with db.transaction():
            db.lock("settings")
            try:
                checked = cls.model_validate(_merged(cls._stored(), patch) | unknown)
            except ValidationError as error:
                raise Problem(422, "invalid_request", explain(error, cls.section)) from error
            db.run(
                """INSERT INTO settings (section, value) VALUES (:section, :value)
                   ON CONFLICT (section) DO UPDATE SET value = excluded.value""",
                section=cls.section,
                value=checked.model_dump(mode="json", exclude_unset=True),
            )

    @classmethod
    def _stored(cls) -> dict[str, Any]:
        return db.value("SELECT value FROM settings WHERE section = :section", section=cls.section) or {}


def _merged(stored: Any, patch: Any) -> Any:
    """RFC 7396: objects merge at every depth, and a null takes a field out."""
    if not isinstance(patch, dict):
        return patch
    stored = stored if isinstance(stored, dict) else {}
    changed = stored | {name: _merged(stored.get(name), value) for name, value in patch.items()}
    return {name: value for name, value in changed.items() if value is not None}


class JobSettings(Section):
    """What every pipeline that runs jobs can be told."""

    concurrency: int = Field(default=3, ge=1, le=100, description="Jobs that run at once")
    paused: bool = Field(default=False, description="Accept jobs but start none")
    retention_days: int | None = Field(
        default=None, ge=1, le=36_500, description="Erase jobs this long after they end; null keeps them"
    )


class EngineSettings(JobSettings):
    deadline_seconds: float = Field(
        default=120, gt=0, le=limits.ENGINE_SECONDS, description="An engine is killed after this long"
    )
