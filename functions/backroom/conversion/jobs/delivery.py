"""Sending a result to the user's own storage."""

import time
from pathlib import Path

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, Retryable
from backroom.backbone.files import outbound
from backroom.conversion.jobs.models import Destination

_SECONDS_BEFORE_EACH_TRY = (0, 2, 4)


def deliver(path: Path, media_type: str, destination: Destination) -> None:
    """PUT the file. It retries here, because a retry by the state machine would convert the document again."""
    headers = {"content-type": media_type} | {name.lower(): value for name, value in destination.headers.items()}
    for pause in _SECONDS_BEFORE_EACH_TRY:
        time.sleep(pause)
        try:
            with path.open("rb") as body:
                status = outbound.send("PUT", destination.url, body, headers, limits.FETCH_SECONDS / 2)
        except Retryable as failure:
            cause = failure.detail
            continue
        if 200 <= status < 300:
            return
        cause = f"{outbound.redacted(destination.url)} answered HTTP {status}"
        if status < 500 and status not in (408, 429):
            break
    raise Permanent("delivery_failed", f"the result was made but not delivered: {cause}")
