"""The Renderer function: job attempts, previews and template checks."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import workers
from backroom.backbone.jobs import worker
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.monitoring.logs import Event
from backroom.composition.customizer import freezing
from backroom.composition.customizer.versions import FREEZE_TEMPLATE
from backroom.composition.drafts import screen_files
from backroom.composition.drafts.operations import NAME_FONTS, SHRINK_PICTURE, SUBSET_FONT
from backroom.composition.models.jobs import BundleResult, DocumentRequest, JobRequest, JobResult, ZipRequest
from backroom.composition.orders import corrections, documents, zip_files
from backroom.composition.orders.job_kind import JOBS
from backroom.composition.orders.previews import DRAW_PREVIEW
from backroom.composition.rendering import items, previews
from backroom.composition.rendering.assets import SHARED_CACHE
from backroom.composition.rendering.documents import stored
from backroom.composition.rendering.text.shaping import PARAGRAPHS
from backroom.composition.store import templates
from backroom.composition.templates import CHECK_TEMPLATE, CheckPassed, TemplateCheck


def _work(attempt: Attempt[JobRequest, JobResult]) -> JobResult | None:
    if isinstance(attempt.request, ZipRequest):
        return zip_files.build(attempt, attempt.request)
    if isinstance(attempt.request, DocumentRequest):
        return _join(attempt, attempt.request)
    return items.compose(attempt, attempt.request)


def _join(attempt: Attempt[JobRequest, JobResult], request: DocumentRequest) -> BundleResult:
    if corrections.renumber(request.submission):
        raise worker.Superseded  # redrawing an item deletes this job. Another follows once the item is drawn
    document = stored.build(attempt, request.name, documents.pages_of(request.submission), request.impose)
    return BundleResult(files=[document] if document else [])


def _check_template(check: TemplateCheck) -> CheckPassed:
    edited = templates.find(check.edited) if check.edited else None
    previews.check_template(check.design, edited.design if edited else None)
    return CheckPassed()


_dispatch = workers.handler(
    worker.attempts_handled_by(JOBS, _work),
    DRAW_PREVIEW.handled_by(previews.draw),
    CHECK_TEMPLATE.handled_by(_check_template),
    FREEZE_TEMPLATE.handled_by(freezing.freeze),
    SHRINK_PICTURE.handled_by(screen_files.shrink_picture),
    NAME_FONTS.handled_by(screen_files.name_fonts),
    SUBSET_FONT.handled_by(screen_files.subset_font),
)


def handler(event: Event, context: LambdaContext) -> object:
    for cache in (SHARED_CACHE, PARAGRAPHS):  # on every call, so that deleted photos and words do not stay in memory
        cache.expire()
    return _dispatch(event, context)
