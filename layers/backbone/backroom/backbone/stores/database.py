"""PostgreSQL. A statement joins the `transaction()` around it, or else commits by itself.

Only store modules run statements. Any module may open a transaction or take a lock.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from pydantic import BaseModel

from backroom.backbone.errors import Outage
from backroom.backbone.idle import activity
from backroom.backbone.stores import connections
from backroom.backbone.stores.connections import Connection

Row = connections.Row
Prepared = connections.Prepared
T = TypeVar("T")

MAX_POSITION = 2**63 - 1  # a list that has the newest row first starts before this position

_current: ContextVar[Connection | None] = ContextVar("connection", default=None)


@contextmanager
def transaction(*, snapshot: bool = False) -> Iterator[Connection]:
    """Run the block in one transaction, or join an open one. With `snapshot`, all reads see the same moment."""
    if joined := _current.get():
        yield joined
        return
    with connections.borrowed() as connection:
        connection.begin("BEGIN ISOLATION LEVEL REPEATABLE READ" if snapshot else "BEGIN")
        token = _current.set(connection)
        try:
            yield connection
            # PostgreSQL gives a transaction an id at its first write.
            if activity.counts_writes() and value("SELECT pg_current_xact_id_if_assigned() IS NOT NULL"):
                activity.record_write()
            connection.end("COMMIT")
        except BaseException:
            with suppress(Outage):  # a lost connection has rolled back already
                connection.end("ROLLBACK")
            raise
        finally:
            _current.reset(token)


def rows(sql: str, **values: object) -> Sequence[Row]:
    if joined := _current.get():
        return joined.execute(sql, values)
    if activity.counts_writes():
        with transaction() as connection:
            return connection.execute(sql, values)
    with connections.borrowed() as connection:
        connection.begin("")  # no transaction, but a server that hangs is noticed as soon as in one
        return connection.execute(sql, values)


def run(sql: str, **values: object) -> None:
    rows(sql, **values)


def row(sql: str, **values: object) -> Row | None:
    return next(iter(rows(sql, **values)), None)


def records(record_type: type[T], sql: str, **values: object) -> list[T]:
    """Each row as a dataclass, named tuple or model, filled by column name. Other columns are left out."""
    names = _field_names(record_type)
    return [record_type(**{name: getattr(found, name) for name in names}) for found in rows(sql, **values)]


def record(record_type: type[T], sql: str, **values: object) -> T | None:
    return next(iter(records(record_type, sql, **values)), None)


def _field_names(record_type: Any) -> Sequence[str]:
    if issubclass(record_type, BaseModel):
        return list(record_type.model_fields)
    return getattr(record_type, "_fields", None) or [field.name for field in dataclasses.fields(record_type)]


def column(sql: str, **values: object) -> list[Any]:
    return [found[0] for found in rows(sql, **values)]


def pairs(sql: str, **values: object) -> dict[Any, Any]:
    """Run a query of two columns, and return a dict that maps the first to the second."""
    return {found[0]: found[1] for found in rows(sql, **values)}


def value(sql: str, **values: object) -> Any:
    return next(iter(column(sql, **values)), None)


def copy(table: str, rows: Iterable[Sequence[object]]) -> None:
    """Insert many rows at once, with COPY. `table` may name its columns."""
    lines = "".join("\t".join(map(_copy_format, row)) + "\n" for row in rows)
    with transaction() as connection:
        connection.copy(f"COPY {table} FROM STDIN", lines.encode())


def _copy_format(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r")
    return "\\N" if value is None else str(value)


def lock(name: str) -> None:
    """Wait for this lock and hold it until the surrounding transaction ends."""
    run(Prepared("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))"), name=name)


def try_lock(name: str, number: int | None = None) -> bool:
    """Like `lock`, but returns False instead of waiting. A name may have many numbered locks."""
    which = "hashtextextended(:name, 0)" if number is None else "hashtext(:name), :number"
    return bool(value(f"SELECT pg_try_advisory_xact_lock({which})", name=name, number=number))


def acquire_slot(name: str, slots: int) -> bool:
    """A semaphore: take one of this many locks until the surrounding transaction ends. False if all are taken."""
    sql = """SELECT true FROM generate_series(1, :slots) slot
             WHERE pg_try_advisory_xact_lock(hashtext(:name), slot) LIMIT 1"""
    return bool(value(sql, name=name, slots=slots))


@contextmanager
def separate_connection() -> Iterator[None]:
    """Run what is inside on a second connection, where it commits independently of the surrounding transaction.

    That transaction stays open and keeps its locks, which PostgreSQL releases as soon as this process dies.
    """
    token = _current.set(None)
    try:
        yield
    finally:
        _current.reset(token)
