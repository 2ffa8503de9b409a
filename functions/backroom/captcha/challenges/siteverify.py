"""Redeeming a token, on the terms that reCAPTCHA, hCaptcha and Turnstile share."""

import email.policy
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from pydantic import Field

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import request_body
from backroom.backbone.models import Model
from backroom.backbone.monitoring.logs import logger
from backroom.captcha.challenges import serving
from backroom.captcha.store import sites

_TOKEN_SECONDS = 300


class Verification(Model):
    success: bool
    challenge_ts: datetime | None = None
    hostname: str | None = None
    action: str | None = None
    cdata: str | None = None
    test: bool = Field(default=False, description="The site is in a test mode, and this proves nothing")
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
    site = sites.site_of(crypto.hash_token(fields["secret"]))
    if site is None or (fields.get("sitekey") or site.sitekey) != site.sitekey:
        return _failure("invalid-input-secret")
    token, repeat = crypto.hash_token(fields["response"]), fields.get("idempotency_key")
    passed = sites.redeem(token, site.sitekey, crypto.hash_token(repeat) if repeat else None, _TOKEN_SECONDS)
    if site.mode == "always_fail":
        return _failure("invalid-input-response").model_copy(update={"test": True})
    if passed is None and sites.was_awarded(token, site.sitekey):
        return _failure("timeout-or-duplicate")
    if passed is None and site.mode == "always_pass":  # any text will do, so that a test needs no browser
        return Verification(success=True, challenge_ts=_whole(datetime.now(UTC)), hostname=site.hostnames[0], test=True)
    # A token from before the site went live, or from a hostname that it has dropped, is worth nothing.
    if passed is None or passed.mode != site.mode or not serving.is_allowed(passed.hostname, site.hostnames):
        return _failure("invalid-input-response")
    facts = {name: getattr(passed, name) for name in ("hostname", "action", "cdata")}
    return Verification(success=True, challenge_ts=_whole(passed.answered_at), test=site.mode != "live", **facts)


def _whole(moment: datetime) -> datetime:
    return moment.replace(microsecond=0)


def _fields(request: APIGatewayProxyEventV2) -> dict[str, str]:
    body, media_type = request_body.content(request), request.headers.get("content-type", "")
    if body.lstrip().startswith(b"{"):
        return {name: str(value) for name, value in request_body.parse_json(body).items() if value is not None}
    if media_type.lower().startswith("multipart/"):
        form = email.message_from_bytes(f"Content-Type: {media_type}\r\n\r\n".encode() + body, policy=email.policy.HTTP)
        return {
            str(part.get_param("name", header="content-disposition")): str(part.get_payload())
            for part in form.iter_parts()
        }
    return dict(parse_qsl(body.decode()))


def _failure(*codes: str) -> Verification:
    return Verification.model_validate({"success": False, "error-codes": codes})
