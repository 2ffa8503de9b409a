"""Sending a result to the user's own storage."""

import time
from pathlib import Path

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, Retryable
from backroom.backbone.files import outbound
from backroom.conversion.jobs.conversions import Destination


def deliver(path: Path, media_type: str, destination: Destination) -> None:
    """It retries by itself: left to the machine, a storage fault would bring on the next engine."""
    headers = {"content-type": media_type} | {name.lower(): value for name, value in destination.headers.items()}
    for pause in (0, 2, 4):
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
