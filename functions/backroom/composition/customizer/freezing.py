"""Runs in the renderer, once for each version of a template: copies its remote files, and draws its form's pictures."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory

from backroom.backbone.errors import Failure
from backroom.backbone.files import slow_hosts, stored_files, trash
from backroom.backbone.files.store import StoredFile
from backroom.backbone.models import is_url
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import objects
from backroom.composition.customizer.models import FormPictures, ShownProduct
from backroom.composition.customizer.versions import Frozen
from backroom.composition.drafts import screen_files
from backroom.composition.drafts.models import PictureRequest
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import Instance, Order, Output, PreviewOrder
from backroom.composition.models.product_photo import ProductPhoto
from backroom.composition.rendering import previews
from backroom.composition.rendering.assets import AssetCache, Assets, is_immutable
from backroom.composition.scene import nodes
from backroom.composition.slots import choices, merge, pages

_LABEL = "a file of the template"
_PRODUCT_SIDE, _SWATCH_SIDE = 1200, 112


def freeze(template: TemplateDesign) -> Frozen:
    copies: dict[str, StoredFile] = {}  # by source
    with slow_hosts.impatient(), TemporaryDirectory() as folder:
        assets = Assets(Path(folder), AssetCache(for_one_job=True))

        def fixed(source: str) -> str:
            if not is_immutable(source) and source not in copies:
                copies[source] = _new_file(assets.fetch(source, _LABEL).stat().st_size)
            return copies[source].id if source in copies else source

        design = template.model_copy(deep=True, update={"product_photo": None})
        design.fonts = [fixed(font) for font in template.fonts]
        if design.print and design.print.icc_profile:
            design.print.icc_profile = fixed(design.print.icc_profile)
        drawn, printed = _picture_sources(template), _printed_sources(template)
        # A required photo's sample is never printed, so its URL may well be dead.
        design.assets = {
            url: fixed(source) for url, source in drawn.items() if source in printed or is_immutable(source)
        }
        pictures = _form_pictures(template, drawn)
        # Stored last, or each visitor of a template with one dead URL would leave copies of its other files.
        trash.add_unless_claimed(file.object_key for file in copies.values())
        for source, file in copies.items():
            with assets.fetch(source, _LABEL).open("rb") as body:
                objects.put(file.object_key, body)
    return Frozen(design=design, copies=list(copies.values()), pictures=pictures)


def _picture_sources(template: TemplateDesign) -> dict[str, str]:
    """The source of each picture URL, apart from inline pictures."""
    elements = pages.elements_of(template)
    urls = {paint["url"] for element in elements for paint in element.pictures()}
    urls |= {url for element in elements for url in element.choices.get("url", ())}
    return {url: url for url in urls if is_url(url)} | template.assets


def _printed_sources(template: TemplateDesign) -> set[str]:
    sources = set()
    for index in range(len(template.scenes)):
        with pages.on_page(template, index) as page:
            sources |= {picture.source for picture in merge.without_samples(page).pictures.values()}
    return sources


def _new_file(size: int) -> StoredFile:
    file_id = f"file_{secrets.token_hex(12)}"
    return StoredFile(file_id, "a copy of a template's file", size, stored_files.upload_key(file_id))


def _form_pictures(template: TemplateDesign, sources: dict[str, str]) -> FormPictures:
    offered = choices.offered(pages.elements_of(template)).values()
    urls, families = ({value for lists in offered for value in lists.get(name, ())} for name in ("url", "fontFamily"))
    return FormPictures(
        product=_product(template.product_photo, template) if template.product_photo else None,
        clip_art={url: _small(sources[url], template.fonts, _SWATCH_SIDE) if url in sources else url for url in urls},
        fonts={family: _specimen(family, template.fonts) for family in families},
    )


def _product(photo: ProductPhoto, template: TemplateDesign) -> ShownProduct | None:
    width, _ = nodes.size_of(template.scenes[photo.page - 1])
    try:
        return ShownProduct.from_fields(photo, page_width=width, image=_small(photo.source, [], _PRODUCT_SIDE))
    except Failure as failure:  # shoppers can do without it
        logger.warning("a product photo cannot be shown", cause=failure.detail)
        return None


def _small(source: str, fonts: list[str], longer_side: int) -> str:
    return screen_files.shrink_picture(PictureRequest(source=source, fonts=fonts, size=longer_side)).image


def _specimen(family: str, fonts: list[str]) -> str:
    """A picture of a few letters. The font itself stays on the server, since its licence may not cover the web."""
    size = {"width": 144, "height": 72}
    text = {"tag": "Text", "text": "Abc", "fontFamily": family, "fontSize": 40, "fill": "#000000", "textWrap": "none"}
    centred = {"textAlign": "center", "verticalAlign": "middle"}
    scene = {"tag": "Frame", "fill": "#ffffff", "children": [text | centred | size]} | size
    design = TemplateDesign(scene=scene, fonts=fonts)
    order = Order(name="specimen", template="", design=design, instances=[Instance()], variables={}, output=Output())
    return previews.draw(PreviewOrder(order=order, size=size["width"])).image
