"""Serving a challenge, and judging its one answer."""

import mimetypes
import secrets
from typing import Any
from urllib.parse import urlsplit

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import rate_limits
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.captcha.api.models import Answer, Challenge, ChallengeRequest, Type, Verdict
from backroom.captcha.rules import phrases, solutions
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock import inventory
from backroom.captcha.store import sites
from backroom.captcha.store.stock_items import Pool

_LIFE_SECONDS = 120
_ALTERNATIVES = ("voice", "work")


def serve(request: ChallengeRequest, origin: str, client: str, *, is_own_page: bool) -> Challenge:
    site = sites.site(request.sitekey)
    if site is None:
        raise Problem(404, "unknown_sitekey", "no site has this sitekey")
    hostname = _hostname(origin)
    if not (is_own_page or is_allowed(hostname, site.hostnames)):
        detail = f'"{hostname}" is not one of the site\'s hostnames' if hostname else "send the page's Origin header"
        raise Problem(403, "origin_refused", detail)
    rate_limits.count_request({f"{site.sitekey} {client}": site.challenges_per_minute})
    settings, lang = CaptchaSettings.current(), phrases.language(request.lang, site.languages[0])
    type = _pick(site.types, request.alternative) if site.mode == "live" else "work"
    shown: dict[str, Any]
    solution: dict[str, Any]
    if type == "work":
        solution = {"salt": secrets.token_hex(16), "bits": settings.work_bits if site.mode == "live" else 0}
        shown = {"prompt": phrases.PHRASES[lang]["widget"]["working"], "media": [], **solution}
    else:
        item = inventory.take(Pool(type, lang), settings)
        names = solutions.media_names(type, solutions.width_for(request.width))
        media = [
            objects.download_url(inventory.media_key(item.id, name), str(mimetypes.guess_type(name)[0]))
            for name in names
        ]
        solution, shown = item.solution, {"prompt": item.prompt, "media": media}
    challenge_id = f"chl_{secrets.token_hex(16)}"
    facts = {"id": challenge_id, "sitekey": site.sitekey, "hostname": hostname, "type": type, "mode": site.mode}
    unlisted_lang = None if type == "work" or lang in site.languages else lang
    expires_at = sites.add_challenge(
        _LIFE_SECONDS,
        **facts,
        solution=solution,
        action=request.action,
        cdata=request.cdata,
        unlisted_lang=unlisted_lang,
    )
    shown |= {
        "clicks": len(solution.get("spots", ())),
        "alternatives": [each for each in _ALTERNATIVES if each in site.types],
    }
    return Challenge(id=challenge_id, type=type, expires_at=expires_at, **shown)


def answer(challenge_id: str, given: Answer, origin: str | None) -> Verdict:
    with db.transaction():
        asked = sites.use_the_try(challenge_id)
        if (
            asked is None
            or (origin and _hostname(origin) != asked.hostname)
            or not solutions.is_right(asked.solution, given)
        ):
            return Verdict(success=False)
        token = secrets.token_urlsafe(32)
        sites.award(challenge_id, crypto.hash_token(token))
    return Verdict(success=True, token=token)


def is_allowed(hostname: str, allowed: list[str]) -> bool:
    return any(hostname == name or hostname.endswith(f".{name}") for name in allowed)


def _pick(allowed: list[Type], alternative: Type | None) -> Type:
    if alternative and alternative not in allowed:
        raise Problem(422, "type_not_allowed", f'this site does not offer "{alternative}" challenges')
    pictures = [type for type in allowed if type not in _ALTERNATIVES]
    return alternative or secrets.choice(pictures or allowed[:1])


def _hostname(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""
