"""Saving and reading templates."""

from datetime import datetime

from backroom.backbone.errors import not_found
from backroom.backbone.files import sources, stored_files, trash
from backroom.backbone.http.keys import Key
from backroom.backbone.models import Page, page
from backroom.backbone.stores import database as db
from backroom.composition.models import Design, Template
from backroom.composition.orders import previews
from backroom.composition.orders.building import inputs
from backroom.composition.scene import nodes, paper
from backroom.composition.slots import merge
from backroom.composition.store import submissions


def save(template_id: str, design: Design, key: Key) -> Template:
    merge.as_designed(design)
    paper.for_scene(nodes.size_of(design.scene), design.print, 1)
    # Whoever may edit a template may keep the files that it has, though another key sent them.
    before = submissions.template(template_id)
    sources.check(inputs(design) - (inputs(Design.model_validate(before.design)) if before else set()), key)
    previews.check(design)
    with db.transaction():
        saved_at = submissions.save_template(template_id, design.model_dump())
        stored_files.hold(_holder(template_id), sources.file_ids(inputs(design)))
    return _show(template_id, design, saved_at)


def get(template_id: str) -> Template:
    found = submissions.template(template_id)
    if found is None:
        raise not_found("template", template_id)
    return _read(found)


def listed(after: str, limit: int) -> Page[Template]:
    with db.transaction(snapshot=True):
        return page(submissions.templates(after, limit + 1), limit, lambda found: get(found.id), cursor="id")


def erase(template_id: str) -> None:
    with db.transaction():
        if not submissions.delete_template(template_id):
            raise not_found("template", template_id)
        uploads = stored_files.release([_holder(template_id)])
    trash.purge(uploads)


def _holder(template_id: str) -> str:
    return f'the template "{template_id}"'


def _read(found: db.Row) -> Template:
    return _show(found.id, Design.model_validate(found.design), found.updated_at)


def _show(template_id: str, design: Design, saved_at: datetime) -> Template:
    elements = nodes.elements(nodes.page_of(design.scene))
    return Template(
        **dict(design),
        id=template_id,
        slots=merge.slots(elements),
        variables=merge.variables(elements),
        updated_at=saved_at,
    )
