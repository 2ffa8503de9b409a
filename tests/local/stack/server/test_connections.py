"""Clients that stop sending or reading, against the real server with a short patience."""

import asyncio
import contextlib
import socket
import threading
import time

import pytest
import uvloop
from starlette.requests import Request
from starlette.responses import Response

from backroom.backbone.errors import Problem
from backroom.local.stack.server import connections
from support.api import eventually

TIMEOUT = 0.5
POST = b"POST /%s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"
GET = b"GET /%s HTTP/1.1\r\nHost: a\r\n\r\n"


async def app(scope, receive, send):
    if scope["type"] != "http":
        return
    try:
        body = b"" if scope["path"] == "/unread" else await Request(scope, receive).body()
        await asyncio.sleep(3 * TIMEOUT if scope["path"] == "/slow" else 0)
        answer = Response(bytes(20_000_000) if scope["path"] == "/large" else b"got %d" % len(body))
    except Problem as problem:
        answer = Response(problem.code, problem.status, problem.headers)
    await answer(scope, receive, send)


@pytest.fixture
def server(monkeypatch):
    """A function that connects and sends, and the set of connections that the server holds."""
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", TIMEOUT)
    listening, serving = socket.create_server(("127.0.0.1", 0)), connections.server(app)
    address = listening.getsockname()
    (thread := threading.Thread(target=uvloop.run, args=[serving.serve([listening])])).start()
    with contextlib.ExitStack() as lines:

        def connect(data):
            line = lines.enter_context(socket.create_connection(address, timeout=20))
            line.sendall(data)
            return line

        yield connect, connections._open.setdefault(address[1], set())
    serving.should_exit = True
    thread.join()


def read_until(line, ending):
    said = b""
    while not said.endswith(ending):
        more = line.recv(9999)
        assert more, said
        said += more
    return said


@pytest.mark.parametrize(
    ("sent", "then"),
    [
        (b"", b""),
        (b"GET / HTTP/1.1\r\nHo", b""),
        (b"GET / HTTP/1.1\r\nX: ", b"a"),
        (POST % (b"", 9999) + b"half", b""),
        (POST % (b"", 9999), b"a"),
        (POST % (b"unread", 9999), b"a"),
        (POST % (b"unread", 10**12), bytes(1_000_000)),
        (GET % b"large", b""),
    ],
    ids=["silent", "headers", "slow headers", "body", "slow body", "unread body", "endless body", "no reader"],
)
def test_a_client_that_stops_or_trickles_is_dropped(server, sent, then):
    connect, held = server
    line = connect(sent)
    eventually(lambda: held)

    def is_dropped():
        with contextlib.suppress(OSError):
            line.sendall(then)
        return not held

    eventually(is_dropped, 20)


def test_half_a_body_is_told_why_and_half_a_second_request_is_dropped_too(server):
    connect, held = server
    assert b" 408 " in read_until(connect(POST % (b"", 9) + b"half"), b"request_timeout")
    read_until(line := connect(GET % b""), b"got 0")
    time.sleep(2 * TIMEOUT)
    assert len(held) == 1  # an idle connection is kept for longer
    line.sendall(b"GET / HT")
    eventually(lambda: not held, 20)


def test_a_steady_sender_and_a_slow_answer_take_as_long_as_they_need(server):
    line = server[0](POST % (b"slow", 20 * 2048))
    for _ in range(20):
        line.sendall(bytes(2048))
        time.sleep(TIMEOUT / 10)
    assert b" 200 " in read_until(line, b"got 40960")


def test_a_client_that_sends_all_before_it_reads_gets_an_early_answer(server):
    assert b" 200 " in read_until(server[0](POST % (b"unread", 9_000_000) + bytes(9_000_000)), b"got 0")


def test_past_the_most_connections_the_longest_silent_one_makes_room(server, monkeypatch):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 60)
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    connect, held = server
    silent = [connect(b"") for _ in range(3)]
    eventually(lambda: len(held) == 3)
    read_until(connect(GET % b""), b"got 0")
    assert (silent[0].recv(1), len(held)) == (b"", 3)


@pytest.mark.parametrize(
    "sent",
    [b"GET / HTTP/1.1\r\nX: " + b"a" * 100_000, GET % b"slow" * 100, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"],
    ids=["endless header", "pipelined requests", "HTTP/2"],
)
def test_a_client_that_sends_too_much_or_another_protocol_is_dropped_at_once(server, monkeypatch, sent):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 60)
    with contextlib.suppress(ConnectionResetError), server[0](sent).makefile("rb") as answer:
        assert b" 200 " not in answer.read()


def test_a_request_that_offers_an_upgrade_keeps_its_body(server):
    offer = b"POST / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 4\r\n\r\nbody"
    read_until(line := server[0](offer), b"got 4")
    line.sendall(GET % b"")
    assert b" 200 " in read_until(line, b"got 0")
