"""Serves a challenge to a visitor, and checks the answer. Each challenge can be answered once."""

import mimetypes
import secrets
from typing import NamedTuple
from urllib.parse import urlsplit

from backroom.backbone import crypto
from backroom.backbone.errors import Problem
from backroom.backbone.http import rate_limits
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.captcha.challenges import traffic
from backroom.captcha.challenges.models import Challenge, ChallengeRequest, Verdict
from backroom.captcha.rules import media, phrases, scores
from backroom.captcha.rules.budgets import Budget, Usage
from backroom.captcha.rules.media import ALTERNATIVES, ChallengeType
from backroom.captcha.rules.sites import is_allowed
from backroom.captcha.rules.solutions import Answer, ClickSolution, Solution, WorkSolution
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock import inventory
from backroom.captcha.store import challenges, sites, usage
from backroom.captcha.store.challenges import NewChallenge
from backroom.captcha.store.sites import SiteRow
from backroom.captcha.store.stock_items import Item, Pool


class Visitor(NamedTuple):
    address: str
    origin: str
    user_agent: str
    is_same_origin: bool  # it is on a page of this stack, which may use any site


class _Admission(NamedTuple):
    """What was decided for one request."""

    site: SiteRow
    client: str | None
    type: ChallengeType
    lang: str
    budget: Budget
    score: float
    is_arriving: bool  # the client is to be counted as a visitor of the site


class _Content(NamedTuple):
    prompt: str
    media_urls: list[str]
    solution: Solution


def serve(request: ChallengeRequest, visitor: Visitor) -> Challenge:
    """In one transaction. Only a puzzle that is out of stock is generated outside it."""
    hostname = _hostname(visitor.origin)
    with db.transaction():
        admission = _admit(_site_for(request.sitekey, hostname, visitor), request, visitor)
        if admission.type == "work":
            return _create(admission, request, hostname, _proof_of_work(admission))
        pool = Pool(admission.type, admission.lang)
        item = inventory.take(pool)
        if item or pool.type in ALTERNATIVES:  # `voice` counts at once, so it must be stored under the lock
            return _create(admission, request, hostname, _content_of(item or inventory.generate(pool), pool, request))
    return _create(admission, request, hostname, _content_of(inventory.generate(pool), pool, request))


def check_answer(challenge_id: str, answer: Answer, origin: str | None) -> Verdict:
    """A right answer earns a token, which the site's server then verifies."""
    with db.transaction():
        challenge = challenges.find_open(challenge_id)
        if challenge is None:
            return Verdict(success=False)
        used = Usage()
        if challenge.client:
            used = usage.lock_and_read(challenge.sitekey, challenge.client).usage
            if Budget(challenge.tokens_per_hour, used).is_spent:  # puzzles that were fetched ahead gain nothing
                raise _budget_spent(challenge.client)
        solution = challenges.mark_answered(challenge_id)
        is_from_another_host = origin and _hostname(origin) != challenge.hostname
        if solution is None or is_from_another_host or not solution.accepts(answer):
            return Verdict(success=False)
        token = secrets.token_urlsafe(32)
        challenges.set_token(challenge_id, crypto.hash_token(token), scores.of_token(challenge.score, used))
    return Verdict(success=True, token=token)


def release(challenge_id: str) -> None:
    """The visitor has left the page, so its unused `work` stops counting. Otherwise browsing would spend a budget."""
    challenges.release(challenge_id)


def find_site(sitekey: str) -> SiteRow:
    site = sites.find(sitekey)
    if site is None:
        raise Problem(404, "unknown_sitekey", "no site has this sitekey", path="sitekey")
    return site


def _site_for(sitekey: str, hostname: str, visitor: Visitor) -> SiteRow:
    site = find_site(sitekey)
    if not (visitor.is_same_origin or is_allowed(hostname, site.hostnames)):
        detail = f'"{hostname}" is not one of the site\'s hostnames' if hostname else "send the page's Origin header"
        raise Problem(403, "origin_refused", detail)
    return site


def _admit(site: SiteRow, request: ChallengeRequest, visitor: Visitor) -> _Admission:
    """Choose the challenge's type within the client's limits, or raise a 429."""
    rate_limits.count_request({f"{site.sitekey} {visitor.address}": site.challenges_per_minute})
    lang = phrases.language(request.lang, default=site.languages[0])
    if site.mode != "live":
        return _Admission(site, None, "work", lang, Budget(site.tokens_per_hour, Usage()), scores.HIGHEST, False)
    if request.alternative and request.alternative not in site.types:
        detail = f'this site does not offer "{request.alternative}" challenges'
        raise Problem(422, "type_not_allowed", detail, path="alternative")
    client = crypto.keyed_hash(site.sitekey, visitor.address)
    # A puzzle does not count until it is answered, so serving one needs no lock.
    may_count = request.alternative or set(site.types) <= set(ALTERNATIVES)
    used, is_arriving = (usage.lock_and_read if may_count else usage.read)(site.sitekey, client)
    budget = Budget(site.tokens_per_hour, used)
    types = budget.types_to_serve(site.types, request.alternative, prefer_puzzle=request.prefer_puzzle)
    if not types:
        raise _budget_spent(client)
    type = secrets.choice(types)
    score = scores.of_challenge(type, budget, visitor.user_agent)
    return _Admission(site, client, type, lang, budget, score, is_arriving)


def _budget_spent(client: str) -> Problem:
    wait = {"Retry-After": str(usage.seconds_until_relief(client))}
    return Problem(429, "budget_spent", "this address has had its share of challenges for now; try again later", wait)


def _create(admission: _Admission, request: ChallengeRequest, hostname: str, content: _Content) -> Challenge:
    site, client, type, lang, budget, score, is_arriving = admission
    prompt, urls, solution = content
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
        client=client,
        score=score,
    )
    with db.transaction():
        expires_at = challenges.add(challenge)
        if is_arriving:
            traffic.count_visitor(site)
    return Challenge(
        id=challenge.id,
        type=type,
        lang=lang,
        prompt=prompt,
        media=urls,
        expires_at=expires_at,
        clicks=len(solution.spots) if isinstance(solution, ClickSolution) else 0,
        alternatives=budget.after_serving(type).alternatives(site.types),
        releasable=type == "work" and budget.is_work_quick,
        salt=solution.salt if isinstance(solution, WorkSolution) else None,
        bits=solution.bits if isinstance(solution, WorkSolution) else None,
    )


def _proof_of_work(admission: _Admission) -> _Content:
    """A `work` challenge. For a site in a test mode it asks for zero bits, so any number solves it."""
    bits = CaptchaSettings.current().work_bits + admission.budget.doublings if admission.site.mode == "live" else 0
    return _Content(phrases.prompt(admission.lang, "work"), [], WorkSolution(salt=secrets.token_hex(16), bits=bits))


def _content_of(item: Item, pool: Pool, request: ChallengeRequest) -> _Content:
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
