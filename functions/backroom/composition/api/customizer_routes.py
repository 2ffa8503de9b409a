"""The routes of the shopper's widget, and of the designs that it saves.

The widget reads with POST too: a browser sends no `Origin` with a same-origin GET, and ids stay out of access logs.
"""

import functools
from pathlib import Path
from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from backroom.backbone.http import client_ip
from backroom.backbone.http.routes import Routes, no_content
from backroom.composition.customizer import designs
from backroom.composition.customizer.models import (
    DesignRequest,
    FormRequest,
    NewDesign,
    PhotoRequest,
    SavedDesign,
    ShopperForm,
)
from backroom.composition.drafts.models import ScreenPicture
from backroom.composition.models.results import Preview

routes = Routes("customizer", "composition")
browser = Routes("customizer", "composition:preview", from_browsers=True)


@routes.get("/customizer.js", include_in_schema=False)
def show_script() -> Response[str]:
    # A browser loads a module from another origin only with CORS.
    headers = {"Cache-Control": "public, max-age=3600", "Access-Control-Allow-Origin": "*", "Vary": "Accept-Encoding"}
    compress = "gzip" in routes.current_event.headers.get("accept-encoding", "")
    return Response(200, "text/javascript; charset=utf-8", _script(), dict(headers), compress=compress)


@browser.post("/v1/customizer/forms")
def read_form(request: FormRequest) -> ShopperForm:
    """What a shopper may fill in, for a template as it is now or for a saved design."""
    return designs.form(request, browser.call.key, _client_ip())


@browser.post("/v1/customizer/photos")
def read_photo(request: PhotoRequest) -> ScreenPicture:
    """An uploaded photo, whole and small, in a format that any browser shows."""
    return designs.photo(request.source, browser.call.key, _client_ip())


@browser.post("/v1/customizer/previews")
def preview_design(request: DesignRequest) -> Preview:
    """Draw one page, with samples in the required slots that are still empty. It stores nothing."""
    return designs.preview(request, browser.call.key, _client_ip())


@browser.post("/v1/customizer/designs", status_code=201)
def save_design(request: DesignRequest) -> NewDesign:
    """Draw one page and save the values. An instance `{"design": ID}` orders them."""
    return designs.save(request, browser.call, _client_ip())


@routes.get("/v1/designs/<design_id>")
def read_design(design_id: str) -> SavedDesign:
    return designs.get(design_id, routes.call.key)


@routes.get("/v1/designs/<design_id>/preview")
def read_design_preview(
    design_id: str, page: Annotated[int, Query(ge=1)] = 1, size: Annotated[int, Query(ge=16, le=1000)] = 400
) -> Preview:
    """A picture for the basket."""
    return designs.picture(design_id, page, size, routes.call.key)


@routes.delete("/v1/designs/<design_id>", status_code=204)
def delete_design(design_id: str) -> Response[None]:
    """Erase a design, every design that shares its series or a photo, and their photos unless an order uses them."""
    designs.erase(design_id)
    return no_content()


def _client_ip() -> str:
    return client_ip.address_of(browser.current_event)


@functools.cache
def _script() -> str:
    """`browser/build.sh` bundles it."""
    return (Path(__file__).parents[1] / "customizer/dist/customizer.js").read_text("utf-8")
