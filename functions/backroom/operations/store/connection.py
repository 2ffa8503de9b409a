"""The database check that GET /health runs."""

from backroom.backbone.stores import database as db


def ping() -> None:
    """Raises `Outage` if PostgreSQL does not answer."""
    db.run("SELECT true")
