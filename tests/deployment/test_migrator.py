"""The migrator as CloudFormation calls it."""

import json
import time
from types import SimpleNamespace

import pytest

from backroom.backbone import migrations
from backroom.backbone.errors import Outage
from backroom.backbone.stores import connections
from backroom.backbone.stores import database as db
from backroom.operations import migration
from backroom.operations.handlers import migrator

NAMES = {"StackId": "stack", "RequestId": "request", "LogicalResourceId": "Migrations"}


@pytest.fixture
def deploy(inside, mock, monkeypatch):
    monkeypatch.setenv("ADMIN_KEY_SECRET", "admin_key")
    monkeypatch.setattr(migration, "_PAUSE_SECONDS", 0)

    def call(kind, seconds=900):
        context = SimpleNamespace(
            function_name="f", aws_request_id="r", get_remaining_time_in_millis=lambda: seconds * 1000
        )
        migrator.handler(NAMES | {"RequestType": kind, "ResponseURL": f"{mock.url}/answer?signed=1"}, context)
        return json.loads(mock.received[-1].body)

    return call


def upgrading(monkeypatch, *steps):
    """Each try at the schema raises or does the next step."""
    left = list(steps)

    def upgrade():
        step = left.pop(0)
        if isinstance(step, Exception):
            raise step
        return step()

    monkeypatch.setattr(migrations, "upgrade", upgrade)
    return left


def test_the_deployed_function_answers_at_the_signed_url_even_if_s3_stumbles(stack, mock):
    mock.replies["/answer"] = [(503, {}, b""), (200, {}, b"")]
    stack.cloud.invoke("Migrator", NAMES | {"RequestType": "Create", "ResponseURL": f"{mock.url}/answer?s=a%2Bb"})
    _, answer = mock.received
    assert (answer.path, answer.headers["Content-Type"]) == ("/answer?s=a%2Bb", "")
    assert json.loads(answer.body) == NAMES | {"Status": "SUCCESS", "PhysicalResourceId": "schema"}


def test_a_database_that_is_not_yet_reachable_is_waited_for(deploy, monkeypatch):
    left = upgrading(monkeypatch, Outage(), Outage(), migrations.upgrade)
    assert (deploy("Create")["Status"], left) == ("SUCCESS", [])


def test_a_failure_is_answered_with_its_cause_and_a_deletion_needs_no_database(deploy, monkeypatch):
    upgrading(monkeypatch, ValueError("no such column"))
    answer = deploy("Update")
    assert (answer["Status"], "no such column" in answer["Reason"]) == ("FAILED", True)
    assert deploy("Delete")["Status"] == "SUCCESS"


def test_a_migration_that_would_outlast_the_function_is_answered(deploy, monkeypatch):
    upgrading(monkeypatch, lambda: time.sleep(600))
    assert "OutOfTime" in deploy("Update", seconds=60.01)["Reason"]


def test_a_migrations_statement_may_outlast_the_usual_timeout(deploy, monkeypatch):
    monkeypatch.setattr(connections, "_STATEMENT_SECONDS", 0.2)
    monkeypatch.setattr(migration, "_TRIES", 1)
    monkeypatch.setattr(migrations.command, "upgrade", lambda *_: db.run("SELECT pg_sleep(0.4)"))
    monkeypatch.setattr(migration.keys, "add", lambda *_: None)
    assert deploy("Update")["Status"] == "SUCCESS"
    with pytest.raises(Outage):
        db.run("SELECT pg_sleep(0.4)")


def test_a_rollback_to_older_code_leaves_the_newer_schema(deploy):
    current = db.value("SELECT version_num FROM alembic_version")
    db.run("UPDATE alembic_version SET version_num = '9999'")
    try:
        assert deploy("Update")["Status"] == "SUCCESS"
    finally:
        db.run("UPDATE alembic_version SET version_num = :current", current=current)
