"""Serves a challenge to a visitor, and checks the answer. Each challenge can be answered once."""

import mimetypes
import secrets
from typing import NamedTuple, get_args
from urllib.parse import urlsplit

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import rate_limits
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.captcha.challenges.models import Challenge, ChallengeRequest, Verdict
from backroom.captcha.rules import media, phrases
from backroom.captcha.rules.media import Alternative, ChallengeType
from backroom.captcha.rules.sites import is_allowed
from backroom.captcha.rules.solutions import Answer, ClickSolution, Solution, WorkSolution
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock import inventory
from backroom.captcha.store import challenges, sites
from backroom.captcha.store.challenges import NewChallenge
from backroom.captcha.store.sites import SiteRow
from backroom.captcha.store.stock_items import Pool

_SECONDS_TO_ANSWER = 120
_ALTERNATIVES: tuple[Alternative, ...] = get_args(Alternative)


class _Content(NamedTuple):
    prompt: str
    media_urls: list[str]
    solution: Solution


def serve(request: ChallengeRequest, origin: str, client_ip: str, *, is_same_origin: bool) -> Challenge:
    """Create a challenge for a visitor. `is_same_origin` marks a page of this stack, which may use any site."""
    site = sites.find(request.sitekey)
    if site is None:
        raise Problem(404, "unknown_sitekey", "no site has this sitekey", path="sitekey")
    hostname = _hostname(origin)
    if not (is_same_origin or is_allowed(hostname, site.hostnames)):
        detail = f'"{hostname}" is not one of the site\'s hostnames' if hostname else "send the page's Origin header"
        raise Problem(403, "origin_refused", detail)
    rate_limits.count_request({f"{site.sitekey} {client_ip}": site.challenges_per_minute})

    lang = phrases.language(request.lang, default=site.languages[0])
    type = _choose_type(site, request.alternative)
    prompt, urls, solution = _proof_of_work(site, lang) if type == "work" else _from_stock(Pool(type, lang), request)
    challenge = NewChallenge(
        id=f"chl_{secrets.token_hex(16)}",
        sitekey=site.sitekey,
        hostname=hostname,
        type=type,
        mode=site.mode,
        solution=solution,
        action=request.action,
        cdata=request.cdata,
        unlisted_lang=None if type == "work" or lang in site.languages else lang,
    )
    expires_at = challenges.add(challenge, _SECONDS_TO_ANSWER)
    return Challenge(
        id=challenge.id,
        type=type,
        prompt=prompt,
        media=urls,
        expires_at=expires_at,
        clicks=len(solution.spots) if isinstance(solution, ClickSolution) else 0,
        alternatives=[each for each in _ALTERNATIVES if each in site.types],
        salt=solution.salt if isinstance(solution, WorkSolution) else None,
        bits=solution.bits if isinstance(solution, WorkSolution) else None,
    )


def check_answer(challenge_id: str, answer: Answer, origin: str | None) -> Verdict:
    """A right answer earns a token, which the site's server then verifies."""
    with db.transaction():
        challenge = challenges.mark_answered(challenge_id)
        if challenge is None:
            return Verdict(success=False)
        is_from_another_host = origin and _hostname(origin) != challenge.hostname
        if is_from_another_host or not challenge.solution.accepts(answer):
            return Verdict(success=False)
        token = secrets.token_urlsafe(32)
        challenges.set_token(challenge_id, crypto.hash_token(token))
    return Verdict(success=True, token=token)


def _choose_type(site: SiteRow, alternative: Alternative | None) -> ChallengeType:
    if site.mode != "live":
        return "work"
    if alternative and alternative not in site.types:
        detail = f'this site does not offer "{alternative}" challenges'
        raise Problem(422, "type_not_allowed", detail, path="alternative")
    picture_types = [type for type in site.types if type not in _ALTERNATIVES]
    return alternative or secrets.choice(picture_types or site.types[:1])


def _proof_of_work(site: SiteRow, lang: str) -> _Content:
    """A `work` challenge. For a site in a test mode it asks for zero bits, so any number solves it."""
    bits = CaptchaSettings.current().work_bits if site.mode == "live" else 0
    return _Content(phrases.PHRASES[lang]["widget"]["working"], [], WorkSolution(salt=secrets.token_hex(16), bits=bits))


def _from_stock(pool: Pool, request: ChallengeRequest) -> _Content:
    item = inventory.take(pool, CaptchaSettings.current())
    urls = [
        objects.download_url(media.object_key(item.id, name), str(mimetypes.guess_type(name)[0]))
        for name in media.file_names(pool.type, media.width_for(request.width))
    ]
    return _Content(item.prompt, urls, item.solution)


def _hostname(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""
