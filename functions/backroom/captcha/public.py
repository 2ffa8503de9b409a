"""What browsers and sites' servers call, without a key."""

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.api import Routes, no_content
from backroom.captcha import challenges, siteverify
from backroom.captcha.models import AnswerRequest, Challenge, ChallengeRequest, Verdict
from backroom.captcha.siteverify import Verification

routes = Routes("captcha")


@routes.post("/captcha/challenges", status_code=201)
def serve_challenge(request: ChallengeRequest) -> Challenge:
    """The page's `Origin` must be one of the site's hostnames."""
    event = routes.current_event
    return challenges.serve(request, event.headers.get("origin", ""), event.request_context.http.source_ip)


@routes.post("/captcha/challenges/<challenge_id>/answer")
def answer_challenge(challenge_id: str, request: AnswerRequest) -> Verdict:
    """A challenge has one try."""
    return challenges.answer(challenge_id, request.answer)


@routes.route("/captcha/challenges.*", "OPTIONS", include_in_schema=False)
def preflight() -> Response[None]:
    return no_content()


@routes.post("/recaptcha/api/siteverify", include_in_schema=False)
@routes.post("/turnstile/v0/siteverify", include_in_schema=False)
@routes.post("/captcha/siteverify")
def verify_token() -> Verification:
    """Takes `secret` and `response` as a form, JSON or multipart, and answers 200 on failure too.

    It is also at /recaptcha/api/siteverify and /turnstile/v0/siteverify.
    """
    return siteverify.verify(routes.current_event)
