"""Draws a submission's items again: with corrected values, or because their page numbers have changed."""

from backroom.backbone.errors import FieldError, Permanent, Problem, located
from backroom.backbone.files import sources, stored_files, trash
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.http.keys import Key
from backroom.backbone.jobs import lifecycle
from backroom.backbone.stores import database as db
from backroom.composition.models.order import Order
from backroom.composition.orders import documents, review, validation
from backroom.composition.orders.job_kind import JOBS, stored_order
from backroom.composition.orders.models import ItemChange, Recomposition
from backroom.composition.slots import pages
from backroom.composition.store import submissions as store


def recompose(submission_id: str, request: Recomposition, call: ApiCall) -> None:
    outdated = []
    with db.transaction():
        if call.is_first(submission_id):
            revision = review.find_submission(submission_id, lock=True).revision
            if request.revision not in (None, revision):
                detail = f"the submission has changed, and is now at revision {revision}; look again"
                raise Problem(409, "review_changed", detail)
            items = documents.members_of(submission_id).items
            if any(item.ended_at is None for item in items):
                raise Problem(409, "not_ended", "the submission is still being composed")
            item_ids = [item.id for item in items]
            outdated = lifecycle.redo(JOBS, _renumbered(item_ids, _changed_orders(item_ids, request, call.key)))
            store.reopen(submission_id, hold=request.hold)
    lifecycle.dispatch(JOBS)
    trash.purge(outdated)


def renumber(submission_id: str) -> bool:
    """Queue the items whose {{page}} is wrong since an earlier item was deleted. Returns whether there were any."""
    with db.transaction():
        store.find(submission_id, lock=True)
        orders = _renumbered([item.id for item in documents.members_of(submission_id).items], {})
        if not orders:
            return False
        try:
            outdated = lifecycle.redo(JOBS, orders)
        except Problem as refusal:
            raise Permanent(refusal.code, f"the pages cannot be numbered again: {refusal.detail}") from refusal
        store.reopen(submission_id)
    trash.purge(outdated)
    return True


def _renumbered(item_ids: list[str], changed: dict[str, Order]) -> dict[str, Order]:
    """The `changed` orders, and those that print a page number that has moved, each with its new `first_page`."""
    orders, first_page = {}, 1
    for item_id in item_ids:
        order = changed.get(item_id) or stored_order(item_id)
        has_moved = order.first_page != first_page
        if item_id in changed or (has_moved and _prints_its_position(order)):
            orders[item_id] = order.model_copy(update={"first_page": first_page})
        first_page += order.page_count
    validation.check_page_count(first_page - 1)
    return orders


def _prints_its_position(order: Order) -> bool:
    is_given = all(pages.PAGE_NUMBER in order.variables | instance.variables for instance in order.instances)
    return not is_given and pages.prints_page_number(pages.elements_of(order.design))


def _changed_orders(item_ids: list[str], request: Recomposition, key: Key) -> dict[str, Order]:
    """Maps the id of each item that is to be drawn again to its new order."""
    orders = {}
    for index, change in enumerate(request.items or [ItemChange(id=item_id) for item_id in item_ids]):
        path = f"items[{index}]"
        if change.id not in item_ids:
            error = FieldError(f"{path}.id", "invalid_value", f'the submission has no item "{change.id}"')
            raise Problem(422, "invalid_request", f"items: {error.detail}", errors=[error])
        old = stored_order(change.id)
        with located(path, label=""):
            design = validation.find_design(old.template, lock=True) if request.latest_template else old.design
        instances, variables = change.instances or old.instances, old.variables | request.variables
        new = Order.from_fields(old, design=design, instances=instances, variables=variables)
        validation.check(new, path, label=change.id)
        sources.check(new.uploads - old.uploads, key)
        if _any_deleted(design.sources):
            detail = "a file of the template, as it was when ordered, has been deleted; set `latest_template`"
            raise Problem(
                422, "unknown_source", f"{change.id}: {detail}", errors=[FieldError(path, "unknown_source", detail)]
            )
        orders[change.id] = new
    return orders


def _any_deleted(named: set[str]) -> bool:
    file_ids = sources.file_ids(named)
    return len(stored_files.find(file_ids)) < len(file_ids)
