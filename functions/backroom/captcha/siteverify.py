"""Redeeming a token, on the terms that reCAPTCHA, hCaptcha and Turnstile share."""

import email.policy
from datetime import datetime
from urllib.parse import parse_qsl

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from pydantic import Field

from backroom.backbone import crypto, incoming
from backroom.backbone.errors import Problem
from backroom.backbone.logs import logger
from backroom.backbone.models import Model
from backroom.captcha import store

_TOKEN_SECONDS = 300


class Verification(Model):
    success: bool
    challenge_ts: datetime | None = None
    hostname: str | None = None
    error_codes: list[str] = Field(default=[], alias="error-codes")


def verify(request: APIGatewayProxyEventV2) -> Verification:
    """Every failure is a 200, because the vendors' clients crash on anything else."""
    try:
        return _redeem(dict(parse_qsl(request.raw_query_string)) | _fields(request))
    except (Problem, ValueError):
        return _failure("bad-request")
    except Exception:
        logger.exception("a token could not be verified")
        return _failure("internal-error")


def _redeem(fields: dict[str, str]) -> Verification:
    if missing := [f"missing-input-{name}" for name in ("secret", "response") if not fields.get(name)]:
        return _failure(*missing)
    sitekey = store.sitekey_of(crypto.hashed(fields["secret"]))
    if sitekey is None or (fields.get("sitekey") or sitekey) != sitekey:
        return _failure("invalid-input-secret")
    token, repeat = crypto.hashed(fields["response"]), fields.get("idempotency_key")
    if passed := store.redeem(token, sitekey, crypto.hashed(repeat) if repeat else None, _TOKEN_SECONDS):
        return Verification(
            success=True, challenge_ts=passed.answered_at.replace(microsecond=0), hostname=passed.hostname
        )
    return _failure("timeout-or-duplicate" if store.was_awarded(token, sitekey) else "invalid-input-response")


def _fields(request: APIGatewayProxyEventV2) -> dict[str, str]:
    body, media_type = incoming.content(request), request.headers.get("content-type", "")
    if body.lstrip().startswith(b"{"):
        return {name: str(value) for name, value in incoming.parse_json(body).items() if value is not None}
    if media_type.lower().startswith("multipart/"):
        form = email.message_from_bytes(f"Content-Type: {media_type}\r\n\r\n".encode() + body, policy=email.policy.HTTP)
        return {
            str(part.get_param("name", header="content-disposition")): str(part.get_payload())
            for part in form.iter_parts()
        }
    return dict(parse_qsl(body.decode()))


def _failure(*codes: str) -> Verification:
    return Verification.model_validate({"success": False, "error-codes": codes})
