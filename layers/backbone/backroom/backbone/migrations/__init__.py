"""The database schema, as Alembic revisions in plain SQL. It includes the pipelines that are switched off."""

from pathlib import Path

import sqlalchemy
from alembic import command, op
from alembic.config import Config

from backroom.backbone.errors import Outage
from backroom.backbone.stores import database as db


def upgrade(revision: str = "head") -> str:
    """Bring the database to a revision, in one transaction, and return its number."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with db.transaction() as connection:
        connection.set_timeout(None)
        db.lock("migrations")
        # Alembic needs SQLAlchemy. These options make it run inside our transaction, and leave that open.
        engine = sqlalchemy.create_engine(
            "postgresql+pg8000://",
            creator=lambda: connection,
            poolclass=sqlalchemy.StaticPool,
            skip_autocommit_rollback=True,
        )
        try:
            with engine.connect() as config.attributes["connection"]:
                config.attributes["connection"].begin()
                command.upgrade(config, revision)
        except sqlalchemy.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise Outage("the connection to PostgreSQL was lost") from error
            raise
        return str(db.value("SELECT version_num FROM alembic_version"))


def execute(script: str) -> None:
    """Run a revision's statements, each of which ends its last line with a semicolon."""
    for statement in filter(str.strip, script.split(";\n")):
        op.get_bind().exec_driver_sql(statement)
