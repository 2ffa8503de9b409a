"""The routes of templates, submissions and previews."""

import base64
import json
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import AwareDatetime

from backroom.backbone.files.store import StoredFile
from backroom.backbone.http import client_ip
from backroom.backbone.http.routes import After, Limit, Routes, Search, Wait, accepted, no_content
from backroom.backbone.models import Accepted, Page
from backroom.composition import templates
from backroom.composition.drafts import operations as drafts
from backroom.composition.drafts.models import ScreenPicture
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.results import Preview, Review
from backroom.composition.orders import corrections, previews, submissions, zip_files
from backroom.composition.orders.models import (
    CorrectionPreviewRequest,
    ItemOrder,
    PreviewRequest,
    Recomposition,
    Submission,
    SubmissionCounts,
    SubmissionRequest,
    Verdict,
)
from backroom.composition.orders.review import decide
from backroom.composition.store.submissions import Filter
from backroom.composition.templates import Template

routes = Routes("composition", "composition")
browser = Routes("composition", "composition:preview", from_browsers=True)

_TEMPLATE_ID = r"^[\w.-]{1,100}$"
TemplateId = Annotated[str, Path(pattern=_TEMPLATE_ID)]


@routes.put("/v1/templates/<template_id>")
def save_template(
    template_id: TemplateId, design: TemplateDesign, if_updated_at: AwareDatetime | None = None, if_new: bool = False
) -> Template:
    """Create or replace a template. Submissions that were already accepted keep the earlier design.

    The answer is a 409 if `if_updated_at` is not the stored template's `updated_at`, or with `if_new` if there is one.
    """
    return templates.save(template_id, design, routes.call.key, if_updated_at=if_updated_at, if_new=if_new)


@routes.put("/v1/templates")
def save_template_by_query(
    id: Annotated[str, Query(pattern=_TEMPLATE_ID)],
    design: TemplateDesign,
    if_updated_at: AwareDatetime | None = None,
    if_new: bool = False,
) -> Template:
    return templates.save(id, design, routes.call.key, if_updated_at=if_updated_at, if_new=if_new)


@routes.get("/v1/templates")
def list_templates(q: Search = "", id: str | None = None, limit: Limit = 50, after: str = "") -> Page[Template]:
    """With `id`, the list has that one template, or the answer is a 404."""
    return templates.list_page(q.strip(), after, limit) if id is None else Page(items=[templates.get(id)])


@routes.delete("/v1/templates", status_code=204)
def delete_template_by_query(id: str) -> Response[None]:
    templates.erase(id)
    return no_content()


@routes.get("/v1/templates/<template_id>")
def read_template(template_id: str) -> Template:
    return templates.get(template_id)


@routes.delete("/v1/templates/<template_id>", status_code=204)
def delete_template(template_id: str) -> Response[None]:
    """Delete a template, and its uploaded pictures and fonts unless something else uses them."""
    templates.erase(template_id)
    return no_content()


@routes.post("/v1/submissions", status_code=202)
def create_submission(request: SubmissionRequest) -> Response[Accepted]:
    return accepted("/v1/submissions", submissions.submit(request, routes.call))


@routes.get("/v1/submissions")
def list_submissions(
    order_no: str | None = None,
    q: Search = "",
    status: Literal["completed", "failed"] | None = None,
    review: Review | None = None,
    trial: bool | None = None,
    oldest_first: bool = False,
    limit: Limit = 50,
    after: After = 0,
) -> Page[Submission]:
    """Newest first. `review=approved` leaves trials out, unless `trial` asks for them."""
    return submissions.list_page(Filter(order_no, q, status, review, trial), after, limit, oldest_first=oldest_first)


@routes.get("/v1/submissions/counts")
def count_submissions() -> SubmissionCounts:
    """How many submissions need someone's attention."""
    return submissions.counts()


@routes.get("/v1/submissions/<submission_id>")
def read_submission(submission_id: str, wait: Wait = 0) -> Submission:
    return submissions.get(submission_id, wait)


@routes.get("/v1/submissions/<submission_id>/items/<item_id>")
def read_item(submission_id: str, item_id: str) -> ItemOrder:
    """The template and values that an item was ordered with. Change them and send them to `recompose`."""
    return submissions.get_item_order(submission_id, item_id)


@routes.get("/v1/submissions/<submission_id>/items/<item_id>/photo")
def read_item_photo(
    submission_id: str, item_id: str, key: str, instance: Annotated[int, Query(ge=0)] = 0
) -> ScreenPicture:
    """A small picture of the whole photo that an instance has in the slot `key`."""
    return drafts.ordered_photo(submissions.stored_item(submission_id, item_id), instance, key)


@routes.post("/v1/submissions/<submission_id>/items/<item_id>/previews")
def preview_correction(submission_id: str, item_id: str, request: CorrectionPreviewRequest) -> Preview:
    """Preview an instance with other values, before sending them to `recompose`. It stores nothing."""
    return previews.preview_correction(submissions.stored_item(submission_id, item_id), request, routes.call.key)


@routes.delete("/v1/submissions/<submission_id>", status_code=204)
def delete_submission(submission_id: str) -> Response[None]:
    """Cancel and erase a submission, with its items, pictures, events and the uploads that nothing else uses."""
    submissions.erase(submission_id)
    return no_content()


@routes.post("/v1/submissions/<submission_id>/approve")
def approve_submission(submission_id: str, verdict: Verdict) -> Submission:
    decide(submission_id, "approved", verdict, routes.call)
    return submissions.get(submission_id)


@routes.post("/v1/submissions/<submission_id>/reject")
def reject_submission(submission_id: str, verdict: Verdict) -> Submission:
    decide(submission_id, "rejected", verdict, routes.call)
    return submissions.get(submission_id)


@routes.post("/v1/submissions/<submission_id>/recompose", status_code=202)
def recompose_submission(submission_id: str, request: Recomposition) -> Response[Accepted]:
    """Draw items again, perhaps with other photos or words. Their pictures are deleted, and the review starts anew."""
    corrections.recompose(submission_id, request, routes.call)
    return accepted("/v1/submissions", submission_id)


@routes.get("/v1/submissions/<submission_id>/zip", status_code=303)
def download_submission(submission_id: str, wait: Wait = 20) -> Response[Accepted | None]:
    """Redirects to a ZIP file of the submission's pictures.

    A large ZIP file is built by a job. If the job outlasts `wait`, the answer is 202 with its `Location`: ask again.
    """
    found = zip_files.find_or_build(submission_id, wait)
    if isinstance(found, StoredFile):
        return Response(303, body=None, headers={"Location": found.show().url})
    headers = {"Location": f"/v1/jobs/{found.id}", "Retry-After": "2"}
    return Response(202, "application/json", Accepted(id=found.id, status=found.status), headers=headers)


@browser.post("/v1/previews")
def create_preview(request: PreviewRequest):  # type: ignore[no-untyped-def]  # Powertools would validate a picture
    """Draw a preview picture, with its findings in `X-Findings`. `Accept: application/json` gives both as JSON."""
    preview = previews.preview(request, browser.call.key, client_ip.address_of(browser.current_event))
    if "json" in browser.current_event.headers.get("accept", ""):
        return Response(200, "application/json", preview)
    media_type, _, data = preview.image.removeprefix("data:").partition(";base64,")
    findings = json.dumps([finding.model_dump() for finding in preview.findings[:20]])
    return Response(200, media_type, base64.b64decode(data), headers={"X-Findings": findings})
