"""What the renderer does while its caller waits: drawing a preview, and checking a template."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from backroom.backbone.errors import EngineFailed, located
from backroom.backbone.files import slow_hosts
from backroom.composition.models.design import TemplateDesign
from backroom.composition.models.order import PreviewOrder
from backroom.composition.models.results import Preview
from backroom.composition.rendering import order_pages, render
from backroom.composition.rendering.assets import SHARED_CACHE, AssetCache, Assets
from backroom.composition.rendering.output import encoding, print_colours
from backroom.composition.rendering.photos import decoding
from backroom.composition.rendering.render import RenderResult
from backroom.composition.scene import properties
from backroom.composition.scene.paper import SCREEN_DPI
from backroom.composition.slots import pages
from backroom.composition.slots.artwork import Picture

_ENGINE_SECONDS = 15


def draw(preview: PreviewOrder) -> Preview:
    with scratch_folder() as folder:

        def draw_with(engine: str) -> RenderResult:
            with order_pages.request_for(preview.order, 0, preview.page, engine, _ENGINE_SECONDS) as request:
                return render.for_preview(request, Assets(folder, SHARED_CACHE), folder, preview.size)

        try:
            result = draw_with("native")
        except EngineFailed as failure:
            if failure.code == "timeout":  # the caller would not wait for a second engine
                raise
            result = draw_with("chromium")
        image = result.image
        return Preview(
            image=_data_url(image),
            width=image.width,
            height=image.height,
            pages=len(preview.order.design.scenes),
            findings=result.findings,
            crops=result.crops,
        )


def check_template(template: TemplateDesign, edited: TemplateDesign | None) -> None:
    """An edit may keep the ignored properties that an earlier release stored, since its user may not see the JSON."""
    tolerated = properties.faults_of(edited.scenes if edited else [])
    with scratch_folder() as folder:
        assets = Assets(folder, AssetCache(for_one_job=True))
        for index in range(len(template.scenes)):
            with pages.on_page(template, index) as design:
                render.check_template(design, assets, folder, tolerated)
        if template.product_photo:
            with located("product_photo.source", label=""):
                decoding.open_picture(Picture("the product photo", template.product_photo.source), assets).overview(0.1)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. While it is in use, a slow host fails the call instead of delaying it."""
    with slow_hosts.impatient(), TemporaryDirectory() as folder:
        yield Path(folder)


def _data_url(image: Image.Image) -> str:
    file_format, file = "jpeg" if print_colours.is_opaque(image) else "png", io.BytesIO()
    if file_format == "jpeg":
        encoding.write_jpeg(image, file, quality=88, subsampling=0)
    else:
        encoding.write_png(image, SCREEN_DPI, file)
    return f"data:image/{file_format};base64,{base64.b64encode(file.getvalue()).decode()}"
