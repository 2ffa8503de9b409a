"""Brings the database up to date and admits the stack's first admin key. It is safe to run at any time.

CloudFormation calls it as a custom resource, and waits for an answer at the URL that it gives.
"""

import signal
import time
from contextlib import suppress
from typing import NoReturn

import requests
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from aws_lambda_powertools.utilities.typing import LambdaContext
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from backroom.backbone import crypto, migrations
from backroom.backbone.errors import Outage
from backroom.backbone.http import keys
from backroom.backbone.monitoring.logs import Event, logged, logger
from backroom.backbone.stores import aws

_ANSWER_SECONDS = 60
# A new database's name, and a new role, take a while to be known everywhere.
_TRIES, _PAUSE_SECONDS = 20, 10


class OutOfTime(BaseException):
    """Not an Exception, so that no driver takes it for an error of its own and carries on."""


@logged
def handler(event: Event, context: LambdaContext) -> dict[str, str]:
    if "ResponseURL" not in event:
        return {"revision": _migrate()}
    outcome = {"Status": "SUCCESS"}
    try:
        if event["RequestType"] != "Delete":
            _deploy(context.get_remaining_time_in_millis() / 1000 - _ANSWER_SECONDS)
    except (Exception, OutOfTime) as error:
        logger.exception("the migration failed")
        reason = f"{error!r}"[:500] + f"; the log has it under {logger.get_correlation_id()}"
        outcome = {"Status": "FAILED", "Reason": reason}
    _answer(event, outcome)
    return outcome


def _migrate() -> str:
    revision = migrations.upgrade()
    token = aws.secret("ADMIN_KEY_SECRET", max_age=0)
    keys.add(f"key_{crypto.keyed_hash('first key', token)[:24]}", token, "first admin key", ["admin"])
    return revision


def _deploy(seconds: float) -> None:
    earlier = signal.signal(signal.SIGALRM, _give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        for _ in range(_TRIES - 1):
            with suppress(Outage):
                _migrate()
                return
            time.sleep(_PAUSE_SECONDS)
        _migrate()
    except CommandError as error:
        # A rollback brings older code to a newer schema. To fail here would leave the stack stuck half way back.
        if not isinstance(error.__cause__, ResolutionError):
            raise
        logger.warning("the schema is newer than this code, and stays as it is")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def _give_up(*_: object) -> NoReturn:
    raise OutOfTime


def _answer(event: Event, outcome: dict[str, str]) -> None:
    # Another physical id would have CloudFormation delete the old one.
    named = {name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")}
    with requests.Session() as session:
        patient = HTTPAdapter(max_retries=Retry(4, backoff_factor=1, status_forcelist=(500, 502, 503, 504)))
        session.mount(event["ResponseURL"], patient)
        body = outcome | named | {"PhysicalResourceId": "schema"}
        # The URL is signed for an empty type.
        session.put(event["ResponseURL"], json=body, headers={"Content-Type": ""}, timeout=4).raise_for_status()
