"""What a site's owner calls, with a key."""

from aws_lambda_powertools.event_handler import Response

from backroom.backbone import crypto
from backroom.backbone import database as db
from backroom.backbone.api import After, Limit, Routes, no_content
from backroom.backbone.errors import not_found
from backroom.backbone.models import Page, page
from backroom.captcha import stock, store
from backroom.captcha.models import NewSite, Site, SiteRequest, Stock

routes = Routes("captcha", "captcha")


@routes.post("/v1/captcha/sites", status_code=201)
def create_site(request: SiteRequest) -> NewSite:
    call = routes.call
    site, secret = Site(**dict(request), sitekey=call.id("site")), call.token("secret")
    with db.transaction():
        if call.is_first():
            store.add_site(site, crypto.hashed(secret))
    return NewSite(**dict(site), secret=secret)


@routes.get("/v1/captcha/sites")
def list_sites(limit: Limit = 50, after: After = 0) -> Page[Site]:
    return page(store.sites(after, limit + 1), limit, lambda site: Site.model_validate(site._asdict(), extra="ignore"))


@routes.delete("/v1/captcha/sites/<sitekey>", status_code=204)
def delete_site(sitekey: str) -> Response[None]:
    if not store.delete_site(sitekey):
        raise not_found("site", sitekey)
    return no_content()


@routes.get("/v1/captcha/stock")
def read_stock() -> Page[Stock]:
    return Page(items=stock.levels())
