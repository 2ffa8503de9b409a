"""The ways a request or an attempt can fail. A `detail` says what is wrong, where, and how to fix it.

Only the standard library is used, because LibreOffice's engine runs on the system's Python.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class FieldError:
    """An error about one field, row or element. Its `detail` can be shown beside that field."""

    path: str
    code: str
    detail: str


class ReportedError(Exception):
    """An error that the caller gets to see. Give `path` if it is about one field, or `errors` if about several.

    The exception's text is only the code, because Step Functions keeps that text in a history that cannot be erased.
    """

    def __init__(self, code: str, detail: str, *, path: str = "", errors: Sequence[FieldError] = ()) -> None:
        super().__init__(code)
        self.code = code
        self.detail = detail
        self.errors = [FieldError(path, code, detail)] if path else list(errors)


@contextmanager
def located(path: str = "", label: str | None = None) -> Iterator[None]:
    """Add a location to any `ReportedError` that is raised inside the block.

    `path` is prefixed to the path of each field error. `label`, which defaults to `path`, is prefixed to the error's
    `detail`.
    """
    try:
        yield
    except ReportedError as error:
        if path:
            inner = error.errors or [FieldError("", error.code, error.detail)]
            error.errors = [FieldError(_join(path, each.path), each.code, each.detail) for each in inner]
        if prefix := path if label is None else label:
            error.detail = f"{prefix}: {error.detail}"
        raise


def _join(outer: str, inner: str) -> str:
    return outer + inner if not inner or inner.startswith("[") else f"{outer}.{inner}"


class Problem(ReportedError):
    """A request that is refused. The API sends it as application/problem+json."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        headers: dict[str, str] | None = None,
        *,
        path: str = "",
        errors: Sequence[FieldError] = (),
    ) -> None:
        super().__init__(code, detail, path=path, errors=errors)
        self.status = status
        self.headers = headers or {}


def not_found(thing: str, name: str) -> Problem:
    return Problem(404, "not_found", f'there is no {thing} "{name}"')


def invalid_field(path: str, detail: str) -> Problem:
    return Problem(422, "invalid_request", f"{path}: {detail}", errors=[FieldError(path, "invalid_value", detail)])


class Failure(ReportedError):
    """An attempt at a job has failed.

    The state machine matches the four subclasses below by their exact names, so do not subclass those.
    """

    outcome: ClassVar[str]


class Retryable(Failure):
    """The same engine may succeed in a moment."""

    outcome = "retryable"


class TooSlow(Failure):
    """A host in a user's URL has stalled. The job moves to the slow queue; see files/slow_hosts.py."""

    outcome = "retryable"

    def __init__(self, host: str, detail: str) -> None:
        super().__init__("source_unavailable", detail)
        self.host = host


class EngineFailed(Failure):
    """This engine cannot do the job, but another engine may."""

    outcome = "engine_failed"


class Permanent(Failure):
    """The input is at fault, so neither another engine nor another try will help."""

    outcome = "permanent"


class Outage(Exception):
    """A store is unreachable or throttling. That is not the job's fault, so it uses up none of its tries."""
