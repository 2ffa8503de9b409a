"""Serving a challenge, and judging its one answer."""

import ipaddress
import secrets
import time
from typing import Any
from urllib.parse import urlsplit

from backroom.backbone import cache, crypto, objects
from backroom.backbone import database as db
from backroom.backbone.errors import Problem
from backroom.captcha import solutions, stock, store
from backroom.captcha.models import Answer, Challenge, ChallengeRequest, Type, Verdict
from backroom.captcha.stock import CaptchaSettings, Shelf

_LIFE_SECONDS = 120


def serve(request: ChallengeRequest, origin: str, client: str) -> Challenge:
    site = store.site(request.sitekey)
    if site is None:
        raise Problem(404, "unknown_sitekey", "no site has this sitekey")
    hostname = _allowed_hostname(origin, site.hostnames)
    _count(site.sitekey, client, site.challenges_per_minute)
    type = _pick(site.types, request.alternative)
    shown: dict[str, Any]
    if type == "work":
        solution = {"salt": secrets.token_hex(16), "bits": CaptchaSettings.current().work_bits}
        shown = {"prompt": "Your browser is doing a little work", "media": [], **solution}
    else:
        shelf = Shelf(type, request.lang or "en")
        item = stock.take(shelf if shelf in stock.SHELVES else Shelf(type, "en"))
        picture = stock.picture_key(item.id, solutions.width_for(request.width))
        solution, shown = (
            item.solution,
            {"prompt": item.prompt, "media": [objects.download_url(picture, "image/jpeg")]},
        )
    challenge_id = f"chl_{secrets.token_hex(16)}"
    expires_at = store.add_challenge(challenge_id, site.sitekey, hostname, type, solution, _LIFE_SECONDS)
    return Challenge(id=challenge_id, type=type, expires_at=expires_at, **shown)


def answer(challenge_id: str, given: Answer) -> Verdict:
    with db.transaction():
        solution = store.use_the_try(challenge_id)
        if solution is None or not solutions.is_right(solution, given):
            return Verdict(success=False)
        token = secrets.token_urlsafe(32)
        store.award(challenge_id, crypto.hashed(token))
    return Verdict(success=True, token=token)


def _pick(allowed: list[Type], alternative: Type | None) -> Type:
    if alternative and alternative not in allowed:
        raise Problem(422, "type_not_allowed", f'this site does not offer "{alternative}" challenges')
    return alternative or secrets.choice([type for type in allowed if type != "work"] or allowed)


def _allowed_hostname(origin: str, allowed: list[str]) -> str:
    try:
        hostname = urlsplit(origin).hostname or ""
    except ValueError:
        hostname = ""
    if not any(hostname == name or hostname.endswith(f".{name}") for name in allowed):
        detail = f'"{hostname}" is not one of the site\'s hostnames' if hostname else "send the page's Origin header"
        raise Problem(403, "origin_refused", detail)
    return hostname


def _count(sitekey: str, client: str, most: int) -> None:
    """Without Redis nobody is counted: visitors matter more than the limit."""
    network = ipaddress.ip_network((client, 64 if ":" in client else 32), strict=False)
    minute, second = divmod(int(time.time()), 60)
    key = f"captcha:rate:{sitekey}:{network}:{minute}"
    counted = cache.run([("INCRBY", key, 1), ("EXPIRE", key, 60)])
    if counted and counted[0] > most:
        detail = f"this site serves a client {most} challenges a minute"
        raise Problem(429, "rate_limited", detail, {"Retry-After": str(60 - second)})
