"""Saving, reading and deleting templates."""

from datetime import datetime

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.files import sources, stored_files, trash
from backroom.backbone.http.keys import Key
from backroom.backbone.models import Model, Page, page
from backroom.backbone.stores import database as db
from backroom.backbone.workers import Operation
from backroom.composition.models.design import TemplateDesign
from backroom.composition.scene import paper
from backroom.composition.slots import description, merge, pages
from backroom.composition.slots.description import Slot
from backroom.composition.store import templates as store
from backroom.composition.store.templates import TemplateRow


class Template(TemplateDesign):
    id: str
    slots: list[Slot]
    variables: list[str]
    updated_at: datetime


class TemplateCheck(Model):
    design: TemplateDesign
    edited: str | None  # the id of the stored template that the design is an edit of


class CheckPassed(Model):
    """An empty reply. A template that fails the check raises an error instead."""


# Calls the Renderer function for the template checks that need its fonts and engines.
CHECK_TEMPLATE = Operation("composition", "check_template", TemplateCheck, CheckPassed)


def save(
    template_id: str, design: TemplateDesign, key: Key, *, if_updated_at: datetime | None = None, if_new: bool = False
) -> Template:
    check_pages(design)
    check_sources(template_id, design.sources, key)
    CHECK_TEMPLATE.call(TemplateCheck(design=design, edited=template_id if if_updated_at else None))
    with db.transaction():
        db.lock(_holder(template_id))
        _check_unchanged(template_id, if_updated_at, if_new=if_new)
        saved = store.save(template_id, design)
        stored_files.hold(_holder(template_id), sources.file_ids(design.sources))
    return _show(saved)


def check_pages(design: TemplateDesign) -> None:
    """Raise for the faults that can be found without calling the renderer."""
    for index in range(len(design.scenes)):
        with pages.on_page(design, index) as page_design:
            merge.without_samples(page_design)
            paper.for_design(page_design)


def check_sources(template_id: str | None, needed: set[str], key: Key) -> None:
    """Whoever may edit a template may use the files that it has, even if another key uploaded them."""
    stored = store.find(template_id) if template_id else None
    sources.check(needed - (stored.design.sources if stored else set()), key)


def _check_unchanged(template_id: str, updated_at: datetime | None, *, if_new: bool) -> None:
    stored = store.find(template_id) if updated_at or if_new else None
    if if_new and stored:
        raise Problem(409, "template_exists", f'there is already a template "{template_id}"; choose another name')
    if updated_at and (stored is None or stored.updated_at != updated_at):
        change = "changed" if stored else "deleted"
        raise Problem(409, "template_changed", f'the template "{template_id}" has been {change} since you read it')


def get(template_id: str) -> Template:
    found = store.find(template_id)
    if found is None:
        raise not_found("template", template_id)
    return _show(found)


def list_page(name_part: str, after: str, limit: int) -> Page[Template]:
    with db.transaction(snapshot=True):
        return page(store.ids(name_part, after, limit + 1), limit, lambda found: get(found.id), cursor="id")


def erase(template_id: str) -> None:
    with db.transaction():
        if not store.delete(template_id):
            raise not_found("template", template_id)
        uploads = stored_files.release([_holder(template_id)])
    trash.purge(uploads)


def _holder(template_id: str) -> str:
    """The name under which the template is recorded as a user of its files, so that they are kept."""
    return f'the template "{template_id}"'


def _show(row: TemplateRow) -> Template:
    slots, variables = description.slots_of(row.design), pages.required_variables(pages.elements_of(row.design))
    return Template.from_fields(row.design, id=row.id, slots=slots, variables=variables, updated_at=row.updated_at)
