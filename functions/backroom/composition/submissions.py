"""A submission is an order's items. Each item is a job, and the submission's status is read from them."""

import functools
from collections.abc import Sequence
from typing import Any, get_args

from backroom.backbone import database as db
from backroom.backbone import files, limits, outbox, sources, waiting
from backroom.backbone.calls import Call
from backroom.backbone.errors import Permanent, Problem, not_found
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Job, JobKind
from backroom.backbone.models import ENDED, Error, Page, Status, page
from backroom.backbone.settings import EngineSettings
from backroom.composition import merge, scene, store, templates
from backroom.composition.models import Design, EngineName, Item, Order, Submission, SubmissionRequest


class CompositionSettings(EngineSettings):
    section = "composition"


def submit(request: SubmissionRequest, call: Call) -> str:
    if sum(len(item.instances) for item in request.items) > limits.SUBMISSION_PICTURES:
        raise Problem(422, "too_large", f"a submission has at most {limits.SUBMISSION_PICTURES} pictures; split it")
    submission_id = call.id("sub")
    with db.transaction():
        if call.is_first():
            orders = _orders(request)
            sources.check({source for order in orders for source in _photos(order)}, call.key)
            store.add_submission(submission_id, request.order_no, request.metadata)
            for number, order in enumerate(orders):
                lifecycle.submit(
                    ITEMS,
                    call.id("job", number),
                    order.model_dump(),
                    engines=[request.output.engine] if request.output.engine else get_args(EngineName),
                    inputs=_photos(order) | templates.inputs(order.design),
                    metadata=request.metadata,
                    priority=request.priority,
                    group_id=submission_id,
                )
    lifecycle.dispatch(ITEMS)
    return submission_id


def get(submission_id: str, wait: float = 0) -> Submission:
    waiting.until(lambda: not jobs.group_is_running(submission_id), wait)
    with db.transaction(snapshot=True):
        return _show(_find(submission_id))


def listed(order_no: str | None, after: int, limit: int) -> Page[Submission]:
    with db.transaction(snapshot=True):
        return page(store.newest_submissions(order_no, after, limit + 1), limit, _show)


def erase(submission_id: str) -> None:
    lifecycle.erase(ITEMS, [job.id for job in jobs.in_group(_find(submission_id).id)])
    lifecycle.dispatch(ITEMS)


def status_of(items: Sequence[Status]) -> Status:
    if all(status in ENDED for status in items):
        return "failed" if "failed" in items else "completed"
    return "pending" if set(items) == {"pending"} else "processing"


def _orders(request: SubmissionRequest) -> list[Order]:
    """What would misprint is refused now, while the customer is still there."""
    design_of = functools.cache(_design)
    orders = []
    for number, item in enumerate(request.items):
        where = f"items[{number}]"
        try:
            design = design_of(item.template)
            page = scene.page_of(design.scene)
            scene.canvas(page, request.output.pixel_ratio)
            elements = scene.elements(page)
            slots = merge.slots(elements)
            for position, instance in enumerate(item.instances):
                where = f"items[{number}].instances[{position}]"
                merge.check(slots, instance, request.variables)
                for element in elements:
                    if element.is_text:
                        merge.text_of(element, instance, request.variables)
        except Permanent as fault:
            raise Problem(422, fault.code, f"{where}: {fault.detail}") from fault
        name = "-".join(filter(None, [request.order_no, item.template, str(number + 1)]))
        orders.append(
            Order(
                name=name, design=design, instances=item.instances, variables=request.variables, output=request.output
            )
        )
    return orders


def _design(template_id: str) -> Design:
    found = store.template(template_id)
    if found is None:
        raise Permanent("unknown_template", f'there is no template "{template_id}"')
    return Design.model_validate(found.design)


def _photos(order: Order) -> set[str]:
    return {photo.source for instance in order.instances for photo in instance.uploads.values()}


def _find(submission_id: str) -> db.Row:
    found = store.submission(submission_id)
    if found is None:
        raise not_found("submission", submission_id)
    return found


def _settle(submission_id: str) -> None:
    """Announce a submission whose last item has ended, and erase one whose last item is gone."""
    # The lock makes the second of two items that end at once see the first.
    submission = store.submission(submission_id, lock=True)
    if submission is None:
        return
    items = jobs.in_group(submission_id)
    if not items:
        store.delete_submission(submission_id)
        outbox.erase([submission_id])
        return
    status = status_of([item.status for item in items])
    ending = status if status in ENDED else None
    if ending != submission.announced:
        store.note_announced(submission_id, ending)
        if ending:
            data = {"id": submission_id, "status": status, "order_no": submission.order_no}
            outbox.add(f"submission.{status}", submission_id, data | {"metadata": submission.metadata})


def _show(submission: db.Row) -> Submission:
    items = jobs.in_group(submission.id)
    status = status_of([item.status for item in items])
    return Submission(
        id=submission.id,
        status=status,
        error=next((Error(**item.error) for item in items if item.error and status == "failed"), None),
        order_no=submission.order_no,
        metadata=submission.metadata,
        items=[_show_item(item) for item in items],
        created_at=submission.created_at,
    )


def _show_item(job: Job) -> Item:
    return Item.model_validate(vars(job) | _show_images(job.result or {"images": []}), extra="ignore")


def _show_images(result: dict[str, Any]) -> dict[str, Any]:
    kept = {file.id: file.show() for file in files.find([image["file"] for image in result["images"]]).values()}
    return {"images": [image | {"file": kept.get(image["file"])} for image in result["images"]]}


ITEMS = JobKind(CompositionSettings, _show_images, _settle)
