"""The routes that visitors' browsers and sites' servers call, without an API key."""

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.http import client_ip
from backroom.backbone.http.routes import Routes, no_content
from backroom.captcha.api.models import AnswerRequest
from backroom.captcha.challenges import serving, siteverify
from backroom.captcha.challenges.models import Challenge, ChallengeRequest, SiteLanguage, Verdict
from backroom.captcha.challenges.siteverify import SiteverifyResult
from backroom.captcha.widget import script

# Any origin may call: each site's hostnames decide which pages get a challenge, and no cookie is involved.
CORS_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Expose-Headers": "Retry-After",
    "Access-Control-Max-Age": "86400",
}

routes = Routes("captcha")


@routes.get("/recaptcha/api.js", include_in_schema=False)
@routes.get("/turnstile/v0/api.js", include_in_schema=False)
@routes.get("/captcha/api.js")
def serve_widget() -> Response[str]:
    """The widget's script. Its URL takes `onload`, `render` and `hl`, as reCAPTCHA's script does.

    It is also at /recaptcha/api.js and /turnstile/v0/api.js.
    """
    return Response(
        200,
        "text/javascript; charset=utf-8",
        script.bundle(),
        headers={"Cache-Control": "public, max-age=3600"},
        compress="gzip" in routes.current_event.headers.get("accept-encoding", ""),
    )


@routes.get("/captcha/sites/<sitekey>/language")
def show_site_language(sitekey: str) -> SiteLanguage:
    """The site's first language. The widget uses it when it has neither the page's language nor the browser's."""
    return SiteLanguage(lang=serving.find_site(sitekey).languages[0])


@routes.post("/captcha/challenges", status_code=201)
def serve_challenge(request: ChallengeRequest) -> Challenge:
    """Get a new challenge. The page's `Origin` must be one of the site's hostnames."""
    event = routes.current_event
    # Browsers send "same-origin" only from the stack's own pages. Those may use any site, so the console can try it.
    is_same_origin = event.headers.get("sec-fetch-site") == "same-origin"
    origin, user_agent = event.headers.get("origin", ""), event.headers.get("user-agent", "")
    return serving.serve(request, serving.Visitor(client_ip.address_of(event), origin, user_agent, is_same_origin))


@routes.post("/captcha/challenges/<challenge_id>/answer")
def answer_challenge(challenge_id: str, request: AnswerRequest) -> Verdict:
    """Check a visitor's answer. A challenge can be answered only once."""
    return serving.check_answer(challenge_id, request.answer, routes.current_event.headers.get("origin"))


@routes.post("/captcha/challenges/<challenge_id>/release", status_code=204)
def release_challenge(challenge_id: str) -> Response[None]:
    """Say that the visitor has left the page of a `work` challenge. If it is unused, it leaves their budget."""
    serving.release(challenge_id)
    return no_content()


@routes.route("/captcha/challenges.*", "OPTIONS", include_in_schema=False)
def preflight() -> Response[None]:
    return no_content()


@routes.get("/recaptcha/api/siteverify", include_in_schema=False)
@routes.get("/captcha/siteverify", include_in_schema=False)
@routes.post("/recaptcha/api/siteverify", include_in_schema=False)
@routes.post("/turnstile/v0/siteverify", include_in_schema=False)
@routes.post("/captcha/siteverify")
def verify_token() -> SiteverifyResult:
    """Redeem a token. Takes `secret` and `response` as a form, JSON or multipart, and answers 200 on failure too.

    It is also at /recaptcha/api/siteverify and /turnstile/v0/siteverify.
    """
    return siteverify.verify(routes.current_event)
