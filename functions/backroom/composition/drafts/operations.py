"""What an editor asks about a draft: its slots, its preview, and its files in a form that a browser can draw."""

from backroom.backbone.http.keys import Key
from backroom.backbone.workers import Operation
from backroom.composition import templates
from backroom.composition.drafts.models import (
    DraftPreviewRequest,
    DraftSlots,
    FontFamilies,
    FontsRequest,
    FontSubset,
    FontSubsetRequest,
    PictureRequest,
    ScreenPicture,
)
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance, Order, Output
from backroom.composition.models.results import Preview
from backroom.composition.orders import previews
from backroom.composition.slots import description, pages

SHRINK_PICTURE = Operation("composition", "shrink_picture", PictureRequest, ScreenPicture)
NAME_FONTS = Operation("composition", "name_fonts", FontsRequest, FontFamilies)
SUBSET_FONT = Operation("composition", "subset_font", FontSubsetRequest, FontSubset)

_ORDERED_PHOTO_SIDE = 800


def slots(design: TemplateDesign) -> DraftSlots:
    templates.check_pages(design)
    return DraftSlots(slots=description.slots_of(design), variables=pages.required_variables(pages.elements_of(design)))


def preview(request: DraftPreviewRequest, key: Key) -> Preview:
    instances = [Instance.from_fields(request)]
    order = Order(
        name="preview", template="", design=request.design, instances=instances, variables={}, output=Output()
    )
    previews.check(order, request.page)
    templates.check_sources(request.template, order.sources, key)
    return previews.draw(order, request.size, request.page)


def picture(request: PictureRequest, key: Key) -> ScreenPicture:
    templates.check_sources(request.template, {request.source, *request.fonts}, key)
    return SHRINK_PICTURE.call(request)


def ordered_photo(item: Order, instance: int, slot: str) -> ScreenPicture:
    """A customer's whole photo, for a correction. A browser can show it whatever its format or host."""
    source = previews.photo_of(item, instance, slot).source
    with previews.turn([source], None):
        return SHRINK_PICTURE.call(PictureRequest(source=source, size=_ORDERED_PHOTO_SIDE))


def font_families(request: FontsRequest, key: Key) -> FontFamilies:
    templates.check_sources(request.template, set(request.fonts), key)
    return NAME_FONTS.call(request)


def font_subset(request: FontSubsetRequest, key: Key) -> FontSubset:
    templates.check_sources(request.template, set(request.fonts), key)
    return SUBSET_FONT.call(request)
