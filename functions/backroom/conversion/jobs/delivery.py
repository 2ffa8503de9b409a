"""Sending a result to the user's own storage, or to a webhook."""

import re
import time
from pathlib import Path
from urllib.parse import quote

from backroom.backbone import limits
from backroom.backbone.errors import Permanent, Retryable
from backroom.backbone.files import outbound, slow_hosts
from backroom.conversion.jobs.models import Destination, StoredRequest
from backroom.conversion.rules.warnings import ConversionWarning

_SECONDS_BEFORE_EACH_TRY = (0, 2, 4)


def is_wanted(request: StoredRequest) -> bool:
    return bool(request.deliver or (request.adapter and request.adapter.webhook))


def send(request: StoredRequest, path: Path, name: str, media_type: str, warnings: list[ConversionWarning]) -> None:
    """Send the file to the request's `deliver` URL or webhook, if it has one."""
    if request.deliver:
        _deliver("PUT", request.deliver, path, {"content-type": media_type})
    if request.adapter and (webhook := request.adapter.webhook):
        headers = {"content-type": media_type, "content-disposition": as_attachment(name)}
        # A receiver often works on the file before it answers. Giving up early would send it the file twice.
        with slow_hosts.impatient(False):
            _deliver(webhook.method, webhook, path, headers | warnings_header(warnings))


def as_attachment(name: str) -> str:
    """A Content-Disposition header. A name that is not plain ASCII is given twice, for old clients and new ones."""
    plain = re.sub(r'[^ -~]|["\\]', "_", name)
    return f'attachment; filename="{plain}"' + (f"; filename*=UTF-8''{quote(name, safe='')}" if plain != name else "")


def warnings_header(warnings: list[ConversionWarning]) -> dict[str, str]:
    """The warnings' codes, for a caller who gets only the file."""
    return {"backroom-warnings": ", ".join(dict.fromkeys(each.code for each in warnings))} if warnings else {}


def _deliver(method: str, destination: Destination, path: Path, own_headers: dict[str, str]) -> None:
    """Retries happen here, because a retry by the state machine would convert the document again."""
    headers = own_headers | {name.lower(): value for name, value in destination.headers.items()}
    for pause in _SECONDS_BEFORE_EACH_TRY:
        time.sleep(pause)
        try:
            with path.open("rb") as body:
                status = outbound.send(method, destination.url, body, headers, limits.FETCH_SECONDS / 2).status
        except Retryable as failure:
            cause = failure.detail
            continue
        if 200 <= status < 300:
            return
        cause = f"{outbound.redacted(destination.url)} answered HTTP {status}"
        if status < 500 and status not in (408, 429):
            break
    raise Permanent("delivery_failed", f"the result was made but not delivered: {cause}")
