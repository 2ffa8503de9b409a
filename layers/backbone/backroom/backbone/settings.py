"""Run-time settings. PostgreSQL holds only what differs from the defaults, and is read on each use."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationError

from backroom.backbone import limits
from backroom.backbone.models import JsonObject, Model, invalid_request
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.backbone.stores import settings_store


class Section(Model):
    """The settings under one name, such as a pipeline's. A subclass declares them as its fields."""

    section: ClassVar[str]

    @classmethod
    def current(cls) -> Self:
        """Read the section from the database.

        A stored value that is no longer valid is ignored, so its default applies.
        """
        stored = settings_store.read(cls.section)
        while True:
            try:
                return cls.model_validate(stored)
            except ValidationError as error:
                if not stored:
                    raise
                _warn_once(invalid_request(error.errors()[:1], cls.section).detail)
                if not _remove(stored, error.errors()[0]["loc"]):
                    stored = {}

    @classmethod
    def change(cls, patch: JsonObject) -> None:
        """Set the given fields. A null resets a field to its default."""
        unknown = dict.fromkeys(patch.keys() - cls.model_fields.keys())
        with db.transaction():
            db.lock("settings")
            stored = cls.current().model_dump(mode="json", exclude_unset=True)
            try:
                checked = cls.model_validate(_merged(stored, patch) | unknown)
            except ValidationError as error:
                raise invalid_request(error, cls.section) from error
            settings_store.write(cls.section, checked.model_dump(mode="json", exclude_unset=True))


def _remove(value: Any, path: Sequence[str | int]) -> bool:
    """Follow `path` into `value` as far as it exists, and delete the entry there. False if nothing was deleted."""
    places = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    if not path or path[0] not in places:
        return False
    if not _remove(value[path[0]], path[1:]):
        del value[path[0]]
    return True


@functools.cache
def _warn_once(cause: str) -> None:
    logger.warning("a stored setting is ignored", cause=cause)


def _merged(stored: Any, patch: Any) -> Any:
    """Apply a JSON merge patch (RFC 7396): objects merge at every depth, and a null removes a field."""
    if not isinstance(patch, dict):
        return patch
    stored = stored if isinstance(stored, dict) else {}
    changed = stored | {name: _merged(stored.get(name), value) for name, value in patch.items()}
    return {name: value for name, value in changed.items() if value is not None}


class JobSettings(Section):
    """The settings of every pipeline that runs jobs."""

    concurrency: int = Field(default=3, ge=1, le=100, description="Jobs that run at once")
    paused: bool = Field(default=False, description="Accept jobs but start none")
    retention_days: int | None = Field(
        default=None, ge=1, le=36_500, description="Erase jobs this long after they end; null keeps them"
    )


class EngineSettings(JobSettings):
    deadline_seconds: float = Field(
        default=120, gt=0, le=limits.ENGINE_SECONDS, description="An engine is killed after this long"
    )
