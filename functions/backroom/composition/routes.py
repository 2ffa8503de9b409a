from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path

from backroom.backbone.api import After, Limit, Routes, Wait, accepted, no_content
from backroom.backbone.models import Accepted, Page
from backroom.composition import submissions, templates
from backroom.composition.models import Design, Submission, SubmissionRequest, Template

routes = Routes("composition", "composition")

TemplateId = Annotated[str, Path(pattern=r"^[\w.-]{1,100}$")]


@routes.put("/v1/templates/<template_id>")
def save_template(template_id: TemplateId, design: Design) -> Template:
    """Submissions that were already accepted keep the design they were given."""
    return templates.save(template_id, design, routes.call.key)


@routes.get("/v1/templates")
def list_templates(limit: Limit = 50, after: str = "") -> Page[Template]:
    return templates.listed(after, limit)


@routes.get("/v1/templates/<template_id>")
def read_template(template_id: str) -> Template:
    return templates.get(template_id)


@routes.delete("/v1/templates/<template_id>", status_code=204)
def delete_template(template_id: str) -> Response[None]:
    """Its uploaded pictures and fonts go too, unless something else uses them."""
    templates.erase(template_id)
    return no_content()


@routes.post("/v1/submissions", status_code=202)
def create_submission(request: SubmissionRequest) -> Response[Accepted]:
    return accepted("/v1/submissions", submissions.submit(request, routes.call))


@routes.get("/v1/submissions")
def list_submissions(order_no: str | None = None, limit: Limit = 50, after: After = 0) -> Page[Submission]:
    """Newest first."""
    return submissions.listed(order_no, after, limit)


@routes.get("/v1/submissions/<submission_id>")
def read_submission(submission_id: str, wait: Wait = 0) -> Submission:
    return submissions.get(submission_id, wait)


@routes.delete("/v1/submissions/<submission_id>", status_code=204)
def delete_submission(submission_id: str) -> Response[None]:
    """Cancel its items and erase them, with their pictures, events and the uploads that nothing else uses."""
    submissions.erase(submission_id)
    return no_content()
