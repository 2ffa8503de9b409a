"""Connections to PostgreSQL: opening them, keeping them for reuse, and running a statement in one round trip."""

import functools
import hashlib
import json
import re
import select
import socket
import struct
import time
from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, NamedTuple

import pg8000
from pg8000 import converters, core

from backroom.backbone.errors import Outage
from backroom.backbone.idle import database_pauses, waking
from backroom.backbone.stores import aws, tls

Row = Any  # a named tuple, whose fields are the statement's columns

_PING_SECONDS, _STATEMENT_SECONDS = 3, 120
_PING_AFTER_IDLE_SECONDS = 1
_IDLE_SESSION_SECONDS = 90
_PLAN_SECONDS = 10  # a plan that was made for an empty table must not be kept while that table grows
# Error codes that end a connection: it is lost, the server lacks resources or is shutting down, or a migration has
# changed the columns of a prepared statement.
_FATAL_CODES = ("08", "53", "57P", "0A000")
_PARAMETER = re.compile(r"(?<![:\w]):(\w+)")
# A function handles one event at a time, so this holds one connection, or two with `database.separate_connection`.
_unused: list["Connection"] = []


class Prepared(str):
    """A frequent statement that PostgreSQL should not parse and plan each time.

    Use it only if the same plan suits any values, as in a lookup by key or the insertion of one row.
    """


class _Plan(NamedTuple):
    """What the server has said about the rows of a prepared statement."""

    columns: Any
    input_funcs: Any
    made_at: float


class Connection(pg8000.Connection):  # type: ignore[misc]
    """pg8000 waits for the server three times in each statement. This class sends all of its messages at once."""

    def __init__(self, **login: Any) -> None:
        super().__init__(**login)
        self.autocommit = True  # for Alembic's statements: `begin` decides, and not pg8000's cursor
        self.register_in_adapter(converters.TIMESTAMPTZ, _parse_time)
        self.register_out_adapter(list, _format_array)
        self.last_used = time.time()
        self._opening: str | None = None
        self._plans: dict[str, _Plan] = {}

    @property
    def is_open(self) -> bool:
        return self._usock is not None

    def begin(self, statement: str) -> None:
        """Send this statement together with the next one. The server must answer it as quickly as a ping."""
        self._opening = statement

    def execute(self, sql: str, values: Mapping[str, object]) -> list[Row]:
        """Run one statement, in which `:name` stands for `values["name"]`."""
        numbered, names = _number_parameters(sql)
        parameters = converters.make_params(self.py_types, [values[name] for name in names])
        name = _name_of(numbered) if isinstance(sql, Prepared) else ""
        plan = self._plans.pop(name, None)
        if plan and time.monotonic() < plan.made_at + _PLAN_SECONDS:
            request, reply = _run(name, parameters), core.Context(sql, None, plan.columns, plan.input_funcs)
        else:
            request, reply, plan = _parse(name, numbered) + _run(name, parameters), core.Context(sql), None
        opening, self._opening = self._opening, None
        if opening is not None:  # without a Sync message, so that the statement is skipped if the opening fails
            request = _parse("", opening) + _run("", ()) + core.FLUSH_MSG + request
        with self._exchange():
            self._usock.sendall(request + core.SYNC_MSG)
            if opening is not None and not self._has_input(_PING_SECONDS):
                raise TimeoutError
            self.handle_messages(reply)
        if name:
            self._plans[name] = plan or _Plan(reply.columns, reply.input_funcs, time.monotonic())
        if not reply.columns:
            return []
        return list(map(_row_type(tuple(column["name"] for column in reply.columns))._make, reply.rows))

    def copy(self, sql: str, data: bytes) -> None:
        if self._opening:
            self.execute("", {})
        with self._exchange():
            self.execute_unnamed(sql, stream=[data])

    def end(self, statement: str) -> None:
        """COMMIT or ROLLBACK, unless the transaction has run nothing."""
        self._opening = None
        if self._in_transaction or not self.is_open:
            with self._exchange():
                self.execute_simple(statement)

    def set_timeout(self, seconds: float | None) -> None:
        self._usock.settimeout(seconds)

    def is_usable(self) -> bool:
        """A server that closes a connection says so. A network that drops an idle one does not, which takes a ping."""
        if self._has_input(0):
            return False
        if time.time() - self.last_used > _PING_AFTER_IDLE_SECONDS:
            try:
                self.begin("")
                self.execute("", {})
            except Outage:
                return False
        return True

    def discard(self) -> None:
        """Close the connection without waiting for the server."""
        with suppress(pg8000.Error, OSError):
            if self.is_open:
                self.set_timeout(0)
                self.close()

    def _has_input(self, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self._usock, select.POLLIN)
        return bool(poller.poll(seconds * 1000))

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        """Only an error that the server reports for a statement leaves the connection open."""
        if not self.is_open:
            raise Outage("the connection to PostgreSQL was lost")
        try:
            yield
        except BaseException as error:
            if isinstance(error, pg8000.DatabaseError) and not error.args[0]["C"].startswith(_FATAL_CODES):
                raise
            self.discard()
            if isinstance(error, pg8000.Error | OSError):
                raise Outage("the connection to PostgreSQL was lost") from error
            raise


@contextmanager
def borrowed() -> Iterator[Connection]:
    connection = _reuse() or _connect()
    connection.set_timeout(_STATEMENT_SECONDS)
    try:
        yield connection
    finally:
        if connection.is_open:
            connection.last_used = time.time()
            _unused.append(connection)


def close_unused() -> None:
    while _unused:
        _unused.pop().discard()


def _reuse() -> Connection | None:
    with suppress(IndexError):
        connection = _unused.pop()
        if connection.is_usable():
            return connection
        connection.discard()
        close_unused()  # they have been idle for longer still
    return None


def _connect() -> Connection:
    secret = json.loads(aws.secret("DATABASE_SECRET"))
    # pg8000 verifies no certificate unless it is handed a context.
    ssl_context = secret.get("sslmode") != "disable" and tls.ssl_context(secret.get("ca"))
    host, port, user = secret["host"], int(secret["port"]), secret["username"]
    password = (
        secret["password"] if "password" in secret else aws.client("rds").generate_db_auth_token(host, port, user)
    )
    try:
        with waking.connecting(_PING_SECONDS) as seconds:
            sock = socket.create_connection((host, port), timeout=seconds)
            # pg8000 leaves Nagle's algorithm on, which stalls every statement of more than a few kilobytes for 40 ms.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection = Connection(
                sock=sock, host=host, user=user, password=password, database=secret["dbname"], ssl_context=ssl_context
            )
    except (pg8000.Error, OSError) as error:
        raise Outage("PostgreSQL is unreachable") from error
    if database_pauses():
        # An open connection keeps the database awake, and a frozen function cannot close its own.
        connection.execute(f"SET idle_session_timeout = '{_IDLE_SESSION_SECONDS}s'", {})
    return connection


@functools.lru_cache(maxsize=2000)
def _number_parameters(sql: str) -> tuple[str, list[str]]:
    """Replace `:name` by `$1` and so on. Each use gets its own number, so that PostgreSQL infers a type for each."""
    names: list[str] = []

    def number(found: re.Match[str]) -> str:
        names.append(found[1])
        return f"${len(names)}"

    return _PARAMETER.sub(number, sql), names


@functools.cache
def _name_of(sql: str) -> str:
    return hashlib.sha256(sql.encode()).hexdigest()[:32]


def _parse(name: str, sql: str) -> bytes:
    """The messages of PostgreSQL's extended query protocol that replace a statement, and ask for its columns."""
    statement = b"S%b\0" % name.encode()
    parse = _message(core.PARSE, b"%b\0%b\0\0\0" % (name.encode(), sql.encode()))
    return _message(core.CLOSE, statement) + parse + _message(core.DESCRIBE, statement)


def _run(name: str, parameters: Sequence[str | None]) -> bytes:
    """The messages that run a parsed statement, with all values as text."""
    values = (struct.pack("!i", -1) if each is None else _with_length(each.encode()) for each in parameters)
    bind = b"\0%b\0\0\0%b%b\0\0" % (name.encode(), struct.pack("!H", len(parameters)), b"".join(values))
    return _message(core.BIND, bind) + bytes(core.EXECUTE_MSG)


def _message(code: bytes, body: bytes) -> bytes:
    return b"%b%b%b" % (code, struct.pack("!i", len(body) + 4), body)


def _with_length(value: bytes) -> bytes:
    return struct.pack("!i", len(value)) + value


@functools.cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


def _parse_time(text: str) -> Any:
    try:
        return datetime.fromisoformat(text)  # many times faster than pg8000's parser
    except ValueError:
        return converters.timestamptz_in(text)


def _format_array(items: list[object]) -> str:
    """Quote every string. pg8000 leaves `null` bare, which PostgreSQL then reads as NULL."""
    elements = (
        '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' if type(item) is str else converters.array_out(item)
        for item in items
    )
    return "{" + ",".join(elements) + "}"
