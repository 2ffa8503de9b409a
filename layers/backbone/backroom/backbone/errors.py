"""The ways a request or an attempt can fail. A `detail` names the thing at fault and the way out."""

from __future__ import annotations

from typing import ClassVar


class Problem(Exception):
    """A request that is refused. The API sends it as application/problem+json."""

    def __init__(self, status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(code)
        self.status = status
        self.code = code
        self.detail = detail
        self.headers = headers or {}


def not_found(thing: str, name: str) -> Problem:
    return Problem(404, "not_found", f'there is no {thing} "{name}"')


class Failure(Exception):
    """An attempt that failed. The state machine matches the exact names below, so subclass none of them.

    Only the code is the exception's text: that text enters the machine's history, which cannot be erased.
    """

    outcome: ClassVar[str]

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code)
        self.code = code
        self.detail = detail


class Retryable(Failure):
    """The same engine may succeed in a moment."""

    outcome = "retryable"


class TooSlow(Failure):
    """A user's host has stalled. The job gives its slot up and waits among the slow ones; see slow_hosts.py."""

    outcome = "retryable"


class EngineFailed(Failure):
    """This engine cannot do it; another one may."""

    outcome = "engine_failed"


class Permanent(Failure):
    """The input is at fault, so no engine and no second try will help."""

    outcome = "permanent"


class Outage(Exception):
    """A store is unreachable or throttling. It is not the work's fault and uses up none of its tries."""
