"""Reading a request's body, and the URL under which it was made."""

import base64
import json
import os
import re
from typing import Any

import pydantic_core
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from backroom.backbone import limits
from backroom.backbone.errors import Problem

_HUGE = re.compile(rb"[eE]\+?\d{3}")
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


def content(request: APIGatewayProxyEventV2) -> bytes:
    body = request.body or ""
    data = base64.b64decode(body) if request.is_base64_encoded else body.encode()
    if len(data) > limits.REQUEST_BYTES:
        raise too_large()
    return data


def too_large() -> Problem:
    detail = f"a body is at most {limits.REQUEST_BYTES // limits.MB} MB; send a file through POST /v1/uploads"
    return Problem(413, "too_large", detail)


def parse_json(data: bytes) -> Any:
    """Parse a JSON body. Refuses values that PostgreSQL cannot store: NUL, half a surrogate pair, NaN, infinity."""
    try:
        parsed = pydantic_core.from_json(data, allow_inf_nan=False)
        if _HUGE.search(data):
            json.dumps(parsed, allow_nan=False)  # 1e999 has become infinity
    except ValueError as error:
        raise Problem(400, "invalid_json", f"the body is not JSON in UTF-8: {error}") from error
    if b"\\u0000" in data and _NUL.search(data):
        raise Problem(422, "invalid_request", "the body holds a NUL character (\\u0000); remove it")
    return parsed


def base_url(request: APIGatewayProxyEventV2) -> str:
    return os.environ.get("PUBLIC_URL") or f"https://{request.request_context.domain_name}"
