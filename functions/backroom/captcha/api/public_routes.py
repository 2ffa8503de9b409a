"""What browsers and sites' servers call, without a key."""

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.http import client_ip
from backroom.backbone.http.routes import Routes, no_content
from backroom.captcha.api.models import AnswerRequest, Challenge, ChallengeRequest, Verdict
from backroom.captcha.challenges import serving, siteverify
from backroom.captcha.challenges.siteverify import Verification
from backroom.captcha.widget import script

routes = Routes("captcha")


@routes.get("/captcha/api.js")
def serve_widget() -> Response[str]:
    """It takes `onload`, `render` and `hl`, as the vendors' scripts do."""
    headers = {"Cache-Control": "public, max-age=3600"}
    return Response(
        200, "text/javascript; charset=utf-8", script.script(), headers=dict(headers), compress=_takes_gzip()
    )


def _takes_gzip() -> bool:
    return "gzip" in routes.current_event.headers.get("accept-encoding", "")


@routes.post("/captcha/challenges", status_code=201)
def serve_challenge(request: ChallengeRequest) -> Challenge:
    """The page's `Origin` must be one of the site's hostnames."""
    event = routes.current_event
    # A browser lets no other page send this, so the console can try any site.
    is_own_page = event.headers.get("sec-fetch-site") == "same-origin"
    return serving.serve(request, event.headers.get("origin", ""), client_ip.address_of(event), is_own_page=is_own_page)


@routes.post("/captcha/challenges/<challenge_id>/answer")
def answer_challenge(challenge_id: str, request: AnswerRequest) -> Verdict:
    """A challenge has one try."""
    return serving.answer(challenge_id, request.answer, routes.current_event.headers.get("origin"))


@routes.route("/captcha/challenges.*", "OPTIONS", include_in_schema=False)
def preflight() -> Response[None]:
    return no_content()


@routes.get("/recaptcha/api/siteverify", include_in_schema=False)
@routes.get("/captcha/siteverify", include_in_schema=False)
@routes.post("/recaptcha/api/siteverify", include_in_schema=False)
@routes.post("/turnstile/v0/siteverify", include_in_schema=False)
@routes.post("/captcha/siteverify")
def verify_token() -> Verification:
    """Takes `secret` and `response` as a form, JSON or multipart, and answers 200 on failure too.

    It is also at /recaptcha/api/siteverify and /turnstile/v0/siteverify.
    """
    return siteverify.verify(routes.current_event)
