"""A submission is an order's items. Each item is a job, and the submission's status is read from them."""

import functools
from typing import Any, get_args

from backroom.backbone.errors import Permanent, Problem, not_found
from backroom.backbone.files import sources, stored_files, trash
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.jobs.kinds import Job, JobKind
from backroom.backbone.models import Page, page
from backroom.backbone.stores import database as db
from backroom.composition.models import (
    EngineName,
    Item,
    ItemOrder,
    Order,
    Recomposition,
    Review,
    Submission,
    SubmissionRequest,
)
from backroom.composition.orders import building, review
from backroom.composition.scene import nodes
from backroom.composition.settings import CompositionSettings
from backroom.composition.slots import merge
from backroom.composition.store import submissions


def submit(request: SubmissionRequest, call: ApiCall) -> str:
    submission_id = call.id("sub")
    with db.transaction():
        if call.is_first(submission_id):
            made = _orders(request)
            sources.check({source for order in made for source in building.photos(order)}, call.key)
            # All at once, since item by item would not be in the lock order.
            stored_files.lock(sources.file_ids(source for order in made for source in building.all_inputs(order)))
            submissions.add_submission(
                submission_id, request.order_no, request.metadata, len(made), trial=request.trial
            )
            for number, order in enumerate(made):
                lifecycle.submit(
                    ITEMS,
                    call.id("job", number),
                    order.model_dump(),
                    engines=[request.output.engine] if request.output.engine else get_args(EngineName),
                    inputs=building.all_inputs(order),
                    metadata=request.metadata,
                    priority=request.priority,
                    group_id=submission_id,
                )
    lifecycle.dispatch(ITEMS)
    return submission_id


def recompose(submission_id: str, request: Recomposition, call: ApiCall) -> None:
    outdated = []
    with db.transaction():
        if call.is_first(submission_id):
            _find(submission_id, lock=True)
            items = {item.id: item for item in jobs.in_group(submission_id)}
            if any(item.ended_at is None for item in items.values()):
                raise Problem(409, "not_ended", "the submission is still being composed")
            changes = {each.id: each.instances for each in request.items} or dict.fromkeys(items)
            made = {}
            for item_id, instances in changes.items():
                if item_id not in items:
                    raise Problem(422, "invalid_request", f'items: the submission has no item "{item_id}"')
                old = Order.model_validate(jobs.request_of(item_id))
                template = (
                    building.design_of(old.template, lock=True)
                    if request.latest_template
                    else (old.template, old.design)
                )
                new = building.make(
                    old.name,
                    template,
                    instances or old.instances,
                    old.variables | request.variables,
                    old.output,
                    item_id,
                )
                sources.check(building.photos(new) - building.photos(old), call.key)
                made[item_id] = new
            requests = {item_id: order.model_dump() for item_id, order in made.items()}
            outdated = lifecycle.redo(
                ITEMS, requests, {item_id: building.all_inputs(order) for item_id, order in made.items()}
            )
            submissions.revise(submission_id)
    lifecycle.dispatch(ITEMS)
    trash.purge(outdated)


def get(submission_id: str, wait: float = 0) -> Submission:
    long_polling.until(lambda: not jobs.group_is_running(submission_id), wait)
    with db.transaction(snapshot=True):
        return _show(_find(submission_id))


def ordered(submission_id: str, item_id: str) -> ItemOrder:
    with db.transaction(snapshot=True):
        if item_id not in [item.id for item in jobs.in_group(_find(submission_id).id)]:
            raise not_found("item", item_id)
        order = Order.model_validate(jobs.request_of(item_id))
    slots = merge.slots(nodes.elements(nodes.page_of(order.design.scene)))
    return ItemOrder(template=order.template, slots=slots, instances=order.instances, variables=order.variables)


def listed(
    order_no: str | None, in_review: Review | None, trial: bool | None, after: int, limit: int
) -> Page[Submission]:
    if in_review == "approved" and trial is None:  # a shop may print from this list
        trial = False
    with db.transaction(snapshot=True):
        return page(submissions.newest_submissions(order_no, in_review, trial, after, limit + 1), limit, _show)


def erase(submission_id: str) -> None:
    lifecycle.erase(ITEMS, [job.id for job in jobs.in_group(_find(submission_id).id)])
    lifecycle.dispatch(ITEMS)


def _orders(request: SubmissionRequest) -> list[Order]:
    design_of, made = functools.cache(building.design_of), []
    for number, item in enumerate(request.items):
        try:
            template = design_of(item.template, lock=True)
        except Permanent as fault:
            raise Permanent(fault.code, f"items[{number}]: {fault.detail}") from fault
        name = "-".join(filter(None, [request.order_no, item.template, str(number + 1)]))
        made.append(
            building.make(name, template, item.instances, request.variables, request.output, f"items[{number}]")
        )
    return made


def _find(submission_id: str, *, lock: bool = False) -> db.Row:
    found = submissions.submission(submission_id, lock=lock)
    if found is None:
        raise not_found("submission", submission_id)
    return found


def _show(submission: db.Row) -> Submission:
    items = jobs.in_group(submission.id)
    status = review.status_of(items)
    error = next((item.error for item in items if item.error and status == "failed"), None)
    shown = {"status": status, "error": error, "items": [_show_item(item) for item in items]}
    return Submission.model_validate(
        submission._asdict() | shown | {"reviews": submissions.reviews(submission.id)}, extra="ignore"
    )


def _show_item(job: Job) -> Item:
    return Item.model_validate(vars(job) | _show_result(job.result or {"images": []}), extra="ignore")


def _show_result(result: dict[str, Any]) -> dict[str, Any]:
    if "files" in result:  # a ZIP file's job
        return stored_files.with_files(result)
    images, document = result["images"], result.get("document") or ""
    file_ids = {document, *(image[part] for image in images for part in ("file", "thumbnail"))}
    kept = {file.id: file.show() for file in stored_files.find(file_ids).values()}
    shown = [image | {part: kept.get(image[part]) for part in ("file", "thumbnail")} for image in images]
    return {"images": shown, "document": kept.get(document)}


ITEMS = JobKind(CompositionSettings, dict, dict, _show_result, review.SUBMISSIONS)
