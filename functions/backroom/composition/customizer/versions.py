"""Versions: a template and its files, frozen when a shopper first opens it. Designs are drawn and printed from one."""

import secrets
from datetime import UTC, datetime, timedelta

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.files import sources, stored_files
from backroom.backbone.files.store import StoredFile
from backroom.backbone.models import Model
from backroom.backbone.stores import database as db
from backroom.backbone.workers import Operation
from backroom.composition.customizer.models import FormPictures
from backroom.composition.models.design import TemplateDesign
from backroom.composition.orders import previews
from backroom.composition.store import designs as store
from backroom.composition.store import templates
from backroom.composition.store.designs import VersionRow


class Frozen(Model):
    design: TemplateDesign
    copies: list[StoredFile]  # of the files that were URLs or S3 objects
    pictures: FormPictures


FREEZE_TEMPLATE = Operation("composition", "freeze_template", TemplateDesign, Frozen)
_COPIES_LAST = timedelta(days=1)  # after that, new shoppers get what the URLs have then


def current(template_id: str, visitor: str | None) -> VersionRow:
    if version := store.current_version(template_id):
        return version
    template = templates.find(template_id)
    if template is None:
        raise not_found("template", template_id)
    with previews.turn(template.design.sources, visitor):
        db.lock(f"version of {template_id}")
        if version := store.current_version(template_id):
            return version
        frozen = FREEZE_TEMPLATE.call(template.design)
        version = VersionRow(
            id=f"ver_{secrets.token_hex(12)}", template=template_id, design=frozen.design, is_current=True
        )
        stale_at = datetime.now(UTC) + _COPIES_LAST if frozen.copies else None
        store.add_version(version, template.updated_at, frozen.pictures.model_dump(), stale_at)
        for file in frozen.copies:
            stored_files.add(file)
        stored_files.hold(_holder(version.id), sources.file_ids(frozen.design.sources))
    return version


def get(version_id: str) -> VersionRow:
    if version := store.find_version(version_id):
        return version
    raise outdated()


def pictures_of(version_id: str) -> FormPictures:
    if pictures := store.pictures_of(version_id):
        return FormPictures.model_validate(pictures)
    raise outdated()


def outdated() -> Problem:
    return Problem(409, "template_changed", "the template has changed or is gone; ask for its form again")


def delete_unused() -> int:
    with db.transaction():
        deleted = store.delete_unused_versions(limit=100)
        stored_files.release([_holder(version_id) for version_id in deleted])
    return len(deleted)


def _holder(version_id: str) -> str:
    return f"the version {version_id} of a template, which shoppers' designs use,"
