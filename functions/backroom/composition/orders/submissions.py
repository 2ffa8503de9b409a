"""Submitting, reading and deleting submissions. Each item of a submission is a job."""

from dataclasses import replace
from typing import get_args

from backroom.backbone.errors import located, not_found
from backroom.backbone.files import sources, stored_files
from backroom.backbone.http import long_polling
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.jobs import lifecycle
from backroom.backbone.jobs import store as jobs
from backroom.backbone.models import Page, page
from backroom.backbone.stores import database as db
from backroom.composition.models.order import EngineName, Order
from backroom.composition.orders import documents, job_kind, review, saved_designs, validation
from backroom.composition.orders.job_kind import JOBS
from backroom.composition.orders.models import (
    Item,
    ItemOrder,
    Submission,
    SubmissionCounts,
    SubmissionRequest,
)
from backroom.composition.slots import description, pages
from backroom.composition.store import submissions as store
from backroom.composition.store.submissions import Filter, SubmissionRow


def submit(request: SubmissionRequest, call: ApiCall) -> str:
    submission_id = call.id("sub")
    with db.transaction():
        if call.is_first(submission_id):
            orders = _new_orders(request)
            sources.check({source for order in orders for source in order.uploads}, call.key)
            # Lock all the items' files in one call. Locking them item by item would break the lock order.
            stored_files.lock(sources.file_ids(source for order in orders for source in order.sources))
            store.add(submission_id, request.order_no, request.metadata, len(orders), trial=request.trial)
            for index, order in enumerate(orders):
                lifecycle.submit(
                    JOBS,
                    call.id("job", index),
                    order,
                    engines=[request.output.engine] if request.output.engine else get_args(EngineName),
                    name=request.order_no,
                    metadata=request.metadata,
                    priority=request.priority,
                    group_id=submission_id,
                )
    lifecycle.dispatch(JOBS)
    saved_designs.hand_over(request, submission_id)
    return submission_id


def get(submission_id: str, wait: float = 0) -> Submission:
    long_polling.until(lambda: not jobs.group_is_running(submission_id), wait)
    with db.transaction(snapshot=True):
        return _show(review.find_submission(submission_id))


def stored_item(submission_id: str, item_id: str) -> Order:
    with db.transaction(snapshot=True):
        if item_id not in _item_ids(submission_id):
            raise not_found("item", item_id)
        return job_kind.stored_order(item_id)


def get_item_order(submission_id: str, item_id: str) -> ItemOrder:
    order = stored_item(submission_id, item_id)
    return ItemOrder.from_fields(
        order,
        pages=len(order.design.scenes),
        slots=description.slots_of(order.design),
        template_variables=pages.required_variables(pages.elements_of(order.design)),
    )


def list_page(wanted: Filter, after: int, limit: int, *, oldest_first: bool) -> Page[Submission]:
    # A shop may print everything in the approved list, so trials are left out by default.
    if wanted.review == "approved" and wanted.trial is None:
        wanted = replace(wanted, trial=False)
    with db.transaction(snapshot=True):
        return page(store.matching(wanted, after, limit + 1, oldest_first=oldest_first), limit, _show)


def counts() -> SubmissionCounts:
    waiting, failed = store.count_waiting_and_failed()
    return SubmissionCounts(waiting=waiting, failed=failed)


def erase(submission_id: str) -> None:
    lifecycle.erase(JOBS, _item_ids(submission_id))
    lifecycle.dispatch(JOBS)


def _new_orders(request: SubmissionRequest) -> list[Order]:
    resolver, orders, page_count = saved_designs.Resolver(request.variables), [], 0
    for index, item in enumerate(request.items):
        with located(path := f"items[{index}]"):
            design, instances = resolver.content_of(item)
        name = "-".join(filter(None, [request.order_no, item.template, str(index + 1)]))
        order = Order.from_fields(
            item,
            name=name,
            design=design,
            instances=instances,
            variables=request.variables,
            output=request.output,
            first_page=page_count + 1,
        )
        page_count += order.page_count
        validation.check_page_count(page_count)
        validation.check(order, path)
        orders.append(order)
    return orders


def _item_ids(submission_id: str) -> list[str]:
    return [job.id for job in documents.members_of(review.find_submission(submission_id).id).items]


def _show(submission: SubmissionRow) -> Submission:
    members = documents.members_of(submission.id)
    status = review.status_of(members.all)
    return Submission.from_fields(
        submission,
        name=submission.order_no,
        status=status,
        error=next((job.error for job in members.all if job.error and status == "failed"), None),
        items=[Item.from_fields(job, **dict(job_kind.show_item(job))) for job in members.items],
        document=documents.show(submission, members),
        reviews=store.reviews(submission.id),
    )
