"""Ordering what a shopper saved: an instance `{design: ID}` becomes that design's values and its frozen template."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from backroom.backbone.errors import Permanent
from backroom.backbone.files import stored_files, trash
from backroom.backbone.stores import database as db
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance
from backroom.composition.orders import validation
from backroom.composition.orders.models import ItemRequest, SubmissionRequest
from backroom.composition.store import designs as store
from backroom.composition.store.designs import VersionRow


class ItemContent(NamedTuple):
    design: TemplateDesign
    instances: list[Instance]


class Resolver:
    """Resolves the items of one submission. It reads each template and version only once."""

    def __init__(self, variables: Iterable[str]) -> None:
        self._given_variables = set(variables)
        self._templates: dict[str, TemplateDesign] = {}
        self._versions: dict[str, VersionRow | None] = {}

    def content_of(self, item: ItemRequest) -> ItemContent:
        resolved = [
            self._saved(instance.design, item.template, f"instances[{index}].design")
            if instance.design
            else (self._current(item.template), Instance.from_fields(instance))
            for index, instance in enumerate(item.instances)
        ]
        first = resolved[0][0]
        for index, (design, _) in enumerate(resolved):
            if design is not first and design != first:
                detail = "this instance and the first have different versions of the template; give each its own item"
                raise Permanent("mixed_versions", detail, path=f"instances[{index}]")
        return ItemContent(first, [instance for _, instance in resolved])

    def _current(self, template_id: str) -> TemplateDesign:
        if template_id not in self._templates:
            self._templates[template_id] = validation.find_design(template_id, lock=True)
        return self._templates[template_id]

    def _saved(self, design_id: str, template_id: str, path: str) -> tuple[TemplateDesign, Instance]:
        saved = store.find(design_id)
        if saved and saved.version not in self._versions:
            self._versions[saved.version] = store.find_version(saved.version)
        if not saved or not (version := self._versions[saved.version]):
            raise Permanent("unknown_design", "there is no such design: it may have expired", path=path)
        if version.template != template_id:
            detail = f'the design is of the template "{version.template}", and not of "{template_id}"'
            raise Permanent("unknown_design", detail, path=path)
        # A shopper can forge the variables that the shop's page gave, so those from the shop's server win.
        overridden = self._given_variables - saved.instance.texts.keys()
        variables = {name: value for name, value in saved.instance.variables.items() if name not in overridden}
        return version.design, saved.instance.model_copy(update={"variables": variables})


def hand_over(request: SubmissionRequest, submission_id: str) -> None:
    """From now on the submission keeps its designs and their photos, so that deleting it erases them."""
    design_ids = {instance.design for item in request.items for instance in item.instances if instance.design}
    if design_ids and not request.trial:
        with db.transaction():
            unused = _release_photos(store.mark_ordered(design_ids, submission_id))
        trash.purge(unused)


def erase_drafts(submission_id: str) -> None:
    """Erase what the shopper tried before ordering. Call it in the transaction that deletes the submission."""
    release_photos_of(store.delete_drafts_of_submission(submission_id))


def keep_photos(file_ids: list[str]) -> None:
    """Keep these uploads from being cleaned up. The shop can still delete one by its id."""
    stored_files.lock(file_ids)
    for file_id in file_ids:
        stored_files.keep(_holder(file_id), [file_id])


def release_photos_of(deleted_designs: list[list[str]]) -> list[str]:
    """Takes the photos of each deleted design, and releases those that no other design has."""
    return _release_photos(store.in_no_design(set(chain.from_iterable(deleted_designs))))


def _release_photos(file_ids: Iterable[str]) -> list[str]:
    """Erase those that nothing else uses. Returns their object keys, to purge after the transaction."""
    return stored_files.release([_holder(file_id) for file_id in file_ids])


def _holder(file_id: str) -> str:
    """All designs with one photo share a holder, since the widget saves a design after every change."""
    return f"the designs with {file_id}"
