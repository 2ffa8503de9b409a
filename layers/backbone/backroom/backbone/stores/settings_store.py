"""The SQL of run-time settings: one JSON object for each section."""

from backroom.backbone.models import JsonObject
from backroom.backbone.stores import database as db


def read(section: str) -> JsonObject:
    return db.value(db.Prepared("SELECT value FROM settings WHERE section = :section"), section=section) or {}


def write(section: str, value: JsonObject) -> None:
    db.run(
        """INSERT INTO settings (section, value) VALUES (:section, :value)
           ON CONFLICT (section) DO UPDATE SET value = excluded.value""",
        section=section,
        value=value,
    )
