"""A shopper's form, previews and saved designs. A design never changes: each edit is saved under a new id."""

import secrets

from backroom.backbone import limits
from backroom.backbone.errors import Problem, located
from backroom.backbone.files import sources, trash, uploads
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import database as db
from backroom.composition.customizer import shopper_values, versions
from backroom.composition.customizer.models import (
    DesignRequest,
    FormRequest,
    NewDesign,
    SavedDesign,
    ShopperForm,
)
from backroom.composition.customizer.shopper_values import Fields
from backroom.composition.drafts.models import PictureRequest, ScreenPicture
from backroom.composition.drafts.operations import SHRINK_PICTURE
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance, Order, Output
from backroom.composition.models.results import Preview
from backroom.composition.orders import previews, saved_designs
from backroom.composition.orders.previews import visitor_of
from backroom.composition.store import designs as store
from backroom.composition.store.designs import DesignRow

_PHOTO_SIDE = 1000


def form(request: FormRequest, key: Key, client_ip: str) -> ShopperForm:
    saved = _find(request.design, key) if request.design else None
    visitor = visitor_of(key, client_ip)
    version = versions.get(saved.version) if saved else versions.current(request.template or "", visitor)
    fields = Fields(version.design)
    return ShopperForm.from_fields(
        versions.pictures_of(version.id),
        template=version.template,
        version=version.id,
        pages=len(version.design.scenes),
        slots=fields.slots,
        variables=fields.variables,
        values=saved.instance if saved else Instance(),
        series=(saved and saved.series) or secrets.token_hex(16),
    )


def photo(source: str, key: Key, client_ip: str) -> ScreenPicture:
    _check_photo(source, key)
    with previews.turn((), visitor_of(key, client_ip)):
        return SHRINK_PICTURE.call(PictureRequest(source=source, size=_PHOTO_SIDE))


def preview(request: DesignRequest, key: Key, client_ip: str) -> Preview:
    fields = Fields(versions.get(request.version).design)
    values = _accept(request, fields, key)
    design, sampled = fields.with_samples(values)
    drawn = _draw(
        design, fields.with_stand_in_variables(sampled), request.page, request.size, visitor_of(key, client_ip)
    )
    return _for_shopper(drawn, values)


def save(request: DesignRequest, call: ApiCall, client_ip: str) -> NewDesign:
    version = versions.get(request.version)
    if not version.is_current:
        raise versions.outdated()
    fields, visitor = Fields(version.design), visitor_of(call.key, client_ip)
    values = _accept(request, fields, call.key)
    drawn = _draw(version.design, fields.with_stand_in_variables(values), request.page, request.size, visitor)
    design_id, photos = call.id("design"), sources.file_ids(photo.source for photo in values.uploads.values())
    with db.transaction():
        if not call.is_first(design_id):
            saved: DesignRow | None = _find(design_id, call.key)
        else:
            if visitor:
                size = len(values.model_dump_json().encode())
                uploads.charge_visitor(call.key.id, client_ip, size, least_kilobytes=limits.DESIGN_KILOBYTES)
            saved = store.add(design_id, version.id, call.key.id, request.series, values, photos)
            saved_designs.keep_photos(photos)
        if saved is None:
            raise versions.outdated()
    return NewDesign.from_fields(saved, template=version.template, values=values, preview=_for_shopper(drawn, values))


def get(design_id: str, key: Key) -> SavedDesign:
    saved = _find(design_id, key)
    return SavedDesign.from_fields(saved, template=versions.get(saved.version).template, values=saved.instance)


def picture(design_id: str, page: int, size: int, key: Key) -> Preview:
    saved = _find(design_id, key)
    design = versions.get(saved.version).design
    return _draw(design, Fields(design).with_stand_in_variables(saved.instance), page, size, None)


def erase(design_id: str) -> None:
    with db.transaction():
        deleted = store.delete_with_drafts(design_id)
        if not deleted:
            raise _unknown()
        unused = saved_designs.release_photos_of(deleted)
    trash.purge(unused)


def clean_up() -> int:
    """Delete expired designs, and the versions and files that only they used. The sweep purges the files."""
    with db.transaction():
        expired = store.delete_expired(limit=10_000)
        saved_designs.release_photos_of(expired)
    return len(expired) + versions.delete_unused()


def _find(design_id: str, key: Key) -> DesignRow:
    saved = store.find(design_id)
    if saved is None or not (saved.key_id == key.id or key.may("composition")):
        raise _unknown()
    return saved


def _unknown() -> Problem:
    return Problem(404, "not_found", "there is no such design: it may have expired")


def _accept(request: DesignRequest, fields: Fields, key: Key) -> Instance:
    values = fields.accept(request)
    for slot, upload in values.uploads.items():
        with located(f"uploads.{slot}"):
            _check_photo(upload.source, key)
    return values


def _check_photo(source: str, key: Key) -> None:
    if not sources.file_ids([source]):  # what a URL has could change before it is printed
        raise Problem(422, "unknown_source", "a design's photo must be an uploaded file; give its id")
    sources.check([source], key)


def _draw(design: TemplateDesign, values: Instance, page: int, size: int, visitor: str | None) -> Preview:
    order = Order(name="preview", template="", design=design, instances=[values], variables={}, output=Output())
    previews.check(order, page)
    return previews.draw(order, size, page, visitor)


def _for_shopper(drawn: Preview, values: Instance) -> Preview:
    """Without the findings about the template's own elements, which a shopper cannot mend."""
    filled = shopper_values.filled_keys(values)
    return drawn.model_copy(update={"findings": [each for each in drawn.findings if each.element in filled]})
