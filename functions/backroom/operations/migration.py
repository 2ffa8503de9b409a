"""Migrating the database, and reporting the outcome to CloudFormation."""

import signal
import time
from contextlib import suppress
from typing import NoReturn

import requests
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from pydantic import BaseModel
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from backroom.backbone import crypto, migrations
from backroom.backbone.errors import Outage
from backroom.backbone.http import keys
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import aws

# Time reserved for replying to CloudFormation. Without a reply, CloudFormation waits until its own timeout.
_RESPONSE_SECONDS = 60
# The migration is retried, because a new database's DNS name and a new IAM role take a while to propagate.
_TRIES = 20
_PAUSE_SECONDS = 10


class CustomResourceRequest(BaseModel):
    """The fields that we read from CloudFormation's event, spelt as CloudFormation spells them."""

    RequestType: str
    ResponseURL: str
    StackId: str
    RequestId: str
    LogicalResourceId: str


class OutOfTime(BaseException):
    """The migration has run out of time. This is a BaseException, so that no library catches it and carries on."""


def migrate() -> str:
    """Bring the schema up to date and add the stack's first admin key. It is safe to repeat. Returns the revision."""
    revision = migrations.upgrade()
    token = aws.secret("ADMIN_KEY_SECRET", max_age=0)
    keys.add(f"key_{crypto.keyed_hash('first key', token)[:24]}", token, "first admin key", ["admin"])
    return revision


def run_for_cloudformation(request: CustomResourceRequest, seconds_left: float) -> dict[str, str]:
    """Migrate, and send the outcome to the request's URL whatever happens."""
    outcome = {"Status": "SUCCESS"}
    try:
        if request.RequestType != "Delete":
            _migrate_within(seconds_left - _RESPONSE_SECONDS)
    except (Exception, OutOfTime) as error:
        logger.exception("the migration failed")
        reason = f"{error!r}"[:500] + f"; the log has it under {logger.get_correlation_id()}"
        outcome = {"Status": "FAILED", "Reason": reason}
    _respond(request, outcome)
    return outcome


def _migrate_within(seconds: float) -> None:
    previous_handler = signal.signal(signal.SIGALRM, _raise_out_of_time)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        for _ in range(_TRIES - 1):
            with suppress(Outage):
                migrate()
                return
            time.sleep(_PAUSE_SECONDS)
        migrate()
    except CommandError as error:
        # After a rollback, older code meets a revision that it does not know. Failing would block the rollback.
        if not isinstance(error.__cause__, ResolutionError):
            raise
        logger.warning("the schema is newer than this code, and stays as it is")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


def _raise_out_of_time(*_: object) -> NoReturn:
    raise OutOfTime


def _respond(request: CustomResourceRequest, outcome: dict[str, str]) -> None:
    ids = request.model_dump(include={"StackId", "RequestId", "LogicalResourceId"})
    # The physical id is constant: if it changed, CloudFormation would ask to delete the old resource.
    body = outcome | ids | {"PhysicalResourceId": "schema"}
    retry = Retry(4, backoff_factor=1, status_forcelist=(500, 502, 503, 504))
    with requests.Session() as session:
        session.mount(request.ResponseURL, HTTPAdapter(max_retries=retry))
        # The URL is signed for an empty Content-Type.
        session.put(request.ResponseURL, json=body, headers={"Content-Type": ""}, timeout=4).raise_for_status()
