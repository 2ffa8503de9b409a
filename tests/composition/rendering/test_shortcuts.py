"""Each shortcut that saves time gives what the plain way gives."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from backroom.composition.models.design import Design
from backroom.composition.models.order import Instance
from backroom.composition.rendering import render
from backroom.composition.rendering.assets import AssetCache, Assets
from backroom.composition.rendering.bitmap import as_image, pixels_of
from backroom.composition.rendering.output import encoding, thumbnails
from backroom.composition.rendering.photos.decoding import Photo
from backroom.composition.rendering.text.shaping import PARAGRAPHS
from support import elements

NOISE = np.random.default_rng(1).integers(0, 256, (97, 45, 4), np.uint8)


@pytest.mark.parametrize("mode", ["RGBX", "RGBA"])
@pytest.mark.parametrize("is_shared", [True, False])
def test_a_png_has_exactly_its_pixels(mode, is_shared):
    image = as_image(NOISE, mode) if is_shared else as_image(NOISE, mode).copy()
    encoding.write_png(image, 300, file := io.BytesIO())
    assert np.array_equal(Image.open(file), NOISE if mode == "RGBA" else NOISE[..., :3])


def test_the_pixels_of_an_image_that_was_drawn_on_are_the_new_ones():
    image = as_image(NOISE, "RGBA")
    ImageDraw.Draw(image).point((0, 0), (1, 2, 3, 4))
    assert pixels_of(image)[0, 0].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("width", [2004, 3510, 5010])
def test_a_thumbnail_is_like_the_average_of_its_print(tmp_path, width):
    image = as_image(np.asarray(as_image(NOISE[:24], "RGBX").resize((width, 720))), "RGBX")
    thumbnails.write(image, None, tmp_path / "fast")
    thumbnails.write(image.convert("RGB"), None, tmp_path / "plain")
    fast, plain = (np.asarray(Image.open(tmp_path / name), int) for name in ("fast", "plain"))
    assert np.abs(fast - plain).mean() < 2


def test_a_preview_whose_size_is_rounded_up_has_no_translucent_edge(tmp_path):
    design = Design(scene={"tag": "Frame", "width": 2480, "height": 3508, "fill": "#00f"})
    request = render.RenderRequest(design, Instance(), {}, 1, "native", 30)
    image = render.for_preview(request, Assets(tmp_path, AssetCache()), tmp_path, 800).image
    assert image.convert("RGBA").getcolors() == [(566 * 800, (0, 0, 255, 255))]


def test_words_that_were_shaped_in_one_style_are_right_in_the_next(tmp_path):
    text = {"tag": "Text", "text": "Officially waffled", "fontSize": 40, "fontFamily": "Noto Serif"}
    styles = [{}, {"width": 200}, {"italic": True}, {"letterSpacing": 3}, {"fontFamily": "Noto Sans"}, {"fontSize": 20}]
    warm = [elements.draw(tmp_path, text | style) for style in styles]
    for style, drawn in zip(styles, warm, strict=True):
        PARAGRAPHS.clear()
        assert elements.draw(tmp_path, text | style) == drawn


def test_orders_share_what_was_decoded_from_a_templates_files_but_not_from_a_customers(tmp_path):
    decoded = []
    for _ in range(2):
        assets = Assets(tmp_path, AssetCache(for_one_job=True), shared=["file_logo", "s3://shop/logo"])
        for source in ("file_logo", "s3://shop/logo", "file_photo"):
            assets.cached(source, "it", tmp_path, lambda source=source: decoded.append(source) or b"pixels")
    assert decoded == ["file_logo", *["s3://shop/logo", "file_photo"] * 2]


def test_a_crop_that_zooms_in_is_as_sharp_after_a_small_overview(tmp_path):
    as_image(NOISE, "RGBX").resize((800, 800)).save(source := tmp_path / "photo.jpg")
    seen, unseen, box = Photo(source, "it"), Photo(source, "it"), (0.2, 0.2, 0.7, 0.7)
    seen.overview(0.25)
    assert np.array_equal(seen.part(box, (200, 200)).pixels, unseen.part(box, (200, 200)).pixels)
