"""The routes that preview a file, export one, and serve Google Merchant feeds."""

from aws_lambda_powertools.event_handler import Response
from pydantic import Field

from backroom.backbone.files import sources
from backroom.backbone.http import request_body
from backroom.backbone.http.routes import After, Limit, Routes, accepted, no_content
from backroom.backbone.models import Accepted, Page
from backroom.pricing.feeds import jobs
from backroom.pricing.feeds.imports import preview
from backroom.pricing.feeds.imports.preview import FilePreview, FilePreviewRequest
from backroom.pricing.feeds.options import ExportRequest, Selection
from backroom.pricing.feeds.output import live_feeds
from backroom.pricing.feeds.output.live_feeds import Feed

routes = Routes("pricing", "pricing")


class NewFeed(Feed):
    url: str = Field(description="It needs no key, and is shown only once")


@routes.post("/v1/pricing/previews")
def preview_price_file(request: FilePreviewRequest) -> FilePreview:
    """A file's sheets, its columns with the field that each is taken for, and its first rows. It applies nothing."""
    sources.check([request.source], routes.call.key)
    return preview.of(request)


@routes.post("/v1/pricing/exports", status_code=202)
def export_prices(request: ExportRequest) -> Response[Accepted]:
    """The job's `result` is `{files, rows}`, with one file."""
    return accepted("/v1/jobs", jobs.start_export(request, routes.call, request_body.base_url(routes.current_event)))


@routes.post("/v1/pricing/feeds", status_code=201)
def create_feed(request: Selection) -> NewFeed:
    """A Google Merchant price feed at a link that lasts until it is deleted, and stays current."""
    base_url = request_body.base_url(routes.current_event)
    feed, token = live_feeds.create(request, routes.call, base_url)
    return NewFeed.from_fields(feed, url=f"{base_url}/feeds/{token}.xml")


@routes.get("/v1/pricing/feeds")
def list_feeds(limit: Limit = 50, after: After = 0) -> Page[Feed]:
    return live_feeds.list_feeds(after, limit)


@routes.delete("/v1/pricing/feeds/<feed_id>", status_code=204)
def delete_feed(feed_id: str) -> Response[None]:
    live_feeds.delete(feed_id)
    return no_content()


@routes.head("/feeds/<token>", include_in_schema=False)
@routes.get("/feeds/<token>", status_code=302)
def fetch_feed(token: str) -> Response[None]:
    """Redirects to a freshly signed URL of the feed's current file."""
    file = live_feeds.current_file(token.removesuffix(".xml"))
    if routes.current_event.http_method == "HEAD":  # answered here, because the signed URL takes only GET
        return Response(200, headers={"Content-Type": "application/xml", "Content-Length": str(file.size)})
    return Response(302, body=None, headers={"Location": file.url})
