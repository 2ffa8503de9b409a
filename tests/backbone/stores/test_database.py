"""Statements and transactions on a real PostgreSQL."""

from datetime import UTC, datetime
from decimal import Decimal

import pg8000
import psutil
import pytest

from backroom.backbone.errors import Outage
from backroom.backbone.stores import connections
from backroom.backbone.stores import database as db
from support import worlds

TEXTS = ["null", "NULL", "", " a ", 'b"\\', "{c,d}", "é\N{GRINNING FACE}\n", ":name", "$1 %s"]


@pytest.fixture(autouse=True)
def inside(stack):
    with worlds.of_stack(stack):
        db.run("CREATE TEMPORARY TABLE numbers (number integer PRIMARY KEY)")
        yield


@pytest.mark.parametrize(
    ("column_type", "value"),
    [
        ("text[]", [*TEXTS, None]),
        ("text[]", []),
        ("text", "".join(TEXTS) * 50_000),
        ("text", None),
        ("bigint[]", [-1, 2**62]),
        ("jsonb", {"texts": TEXTS}),
        ("bytea", bytes(range(256))),
        ("numeric", Decimal("0.10")),
        ("timestamptz", datetime(2027, 3, 4, 5, 6, 7, 80_000, UTC)),
        ("timestamptz", "infinity"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_a_value_comes_back_as_it_was_sent(column_type, value):
    db.run("SET TIME ZONE 'Asia/Kathmandu'")
    assert db.value(f"SELECT CAST(:value AS {column_type})", value=value) == value


def test_a_failed_transaction_keeps_nothing_and_its_connection_goes_on():
    def add_twice():
        with db.transaction():
            db.copy("numbers", [[1]])
            db.run("INSERT INTO numbers VALUES (1)")

    with pytest.raises(pg8000.DatabaseError, match="duplicate"):
        add_twice()
    db.run("INSERT INTO numbers VALUES (2)")
    assert db.column("SELECT number FROM numbers") == [2]


def test_a_transaction_whose_connection_was_lost_never_seems_to_commit():
    with pytest.raises(Outage), db.transaction(), pytest.raises(Outage):
        db.run("SELECT pg_terminate_backend(pg_backend_pid())")


@pytest.mark.parametrize("has_been_idle", [False, True])
def test_a_server_that_hangs_is_not_waited_for(monkeypatch, has_been_idle):
    server = psutil.Process(db.value("SELECT pg_backend_pid()"))
    monkeypatch.setattr(connections, "_PING_SECONDS", 0.5)
    monkeypatch.setattr(connections, "_PING_AFTER_IDLE_SECONDS", 0 if has_been_idle else 60)
    server.suspend()
    try:
        if not has_been_idle:
            with pytest.raises(Outage):
                db.run("SELECT true")
        assert db.value("SELECT pg_backend_pid()") != server.pid
    finally:
        server.resume()


@pytest.mark.parametrize("plan_seconds", [0, 60])
def test_a_prepared_statement_gives_what_a_plain_one_does_also_after_an_error(monkeypatch, plan_seconds):
    monkeypatch.setattr(connections, "_PLAN_SECONDS", plan_seconds)
    sql = "SELECT 12 / CAST(:number AS integer) AS part, CAST(:text AS text) AS text"
    for number, text in enumerate(TEXTS, 1):
        assert db.rows(db.Prepared(sql), number=number, text=text) == db.rows(sql, number=number, text=text)
        if number % 3 == 0:
            with pytest.raises(pg8000.DatabaseError, match="zero"), db.transaction():
                db.run(db.Prepared(sql), number=0, text=text)
    assert db.value("SELECT count(*) FROM pg_prepared_statements") == 1


def test_a_migration_that_changes_a_prepared_statements_columns_is_a_passing_outage():
    db.run(sql := db.Prepared("SELECT * FROM numbers"))
    db.run("ALTER TABLE numbers ADD name text")
    with pytest.raises(Outage):
        db.run(sql)
