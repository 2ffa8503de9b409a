"""Runs in the renderer, and turns a draft's pictures and fonts into small files that any browser can draw."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager

import uharfbuzz as hb

from backroom.backbone.errors import located
from backroom.composition.drafts.models import (
    FontFamilies,
    FontsRequest,
    FontSubset,
    FontSubsetRequest,
    PictureRequest,
    ScreenPicture,
)
from backroom.composition.rendering import previews
from backroom.composition.rendering.assets import SHARED_CACHE, Assets
from backroom.composition.rendering.photos import decoding
from backroom.composition.rendering.svg.picture import Svg
from backroom.composition.rendering.text import fonts
from backroom.composition.slots.artwork import Picture


def shrink_picture(request: PictureRequest) -> ScreenPicture:
    with _assets() as assets:
        picture = decoding.open_picture(Picture("the picture", request.source, fonts=tuple(request.fonts)), assets)
        (width, height), is_vector = picture.size, isinstance(picture, Svg)
        scale = request.size / max(width, height)
        scale = scale if is_vector else min(1, scale)
        bitmap = picture.part((0, 0, 1, 1), (max(1, round(width * scale)), max(1, round(height * scale))))
    file = io.BytesIO()
    # WebP keeps transparency, and stays far below the size that a function's reply may have.
    bitmap.image.convert("RGB" if bitmap.is_opaque else "RGBA").save(file, "webp", quality=88, method=1)
    image = f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
    return ScreenPicture(image=image, width=width, height=height, scale=scale, is_vector=is_vector)


def name_fonts(request: FontsRequest) -> FontFamilies:
    return FontFamilies(families=[fonts.family_name(faces[0]) for faces in _load(request.fonts)])


def subset_font(request: FontSubsetRequest) -> FontSubset:
    """The font that the print would use, cut down to the characters that the editor shows."""
    library = fonts.FontLibrary([face for faces in _load(request.fonts) for face in faces])
    face = library.named(request.family, request.weight, request.italic)[0].source
    wanted = hb.SubsetInput()
    wanted.unicode_set.update(map(ord, request.characters))
    _, italic, weight = fonts.style_of(face, request.weight)
    return FontSubset(
        font=base64.b64encode(wanted.subset(face).blob.data).decode(), weight=round(weight), italic=italic
    )


def _load(sources: list[str]) -> list[list[hb.Face]]:
    loaded = []
    with _assets() as assets:
        for index, source in enumerate(sources):
            with located(f"fonts[{index}]", "the font"):
                loaded.append(fonts.load(assets.fetch(source, "its file").read_bytes()))
    return loaded


@contextmanager
def _assets() -> Iterator[Assets]:
    with previews.scratch_folder() as folder:
        yield Assets(folder, SHARED_CACHE)
