"""Drafts, and their pictures and fonts, as the API takes and shows them."""

from pydantic import Field

from backroom.backbone.models import Model, Name, Source
from backroom.composition.models.design import Format, TemplateDesign
from backroom.composition.models.order import Instance
from backroom.composition.slots.description import Slot


class _OfTemplate(Model):
    template: Name | None = Field(
        default=None, description="The template that is being edited. Its files may be used, whoever uploaded them"
    )


class DraftPreviewRequest(Instance, _OfTemplate):
    design: TemplateDesign
    page: int = Field(default=1, ge=1, description="Which of the design's pages to draw")
    size: int = Field(default=800, ge=16, le=1000, description="Of the longer side, in pixels")


class DraftSlots(Model):
    slots: list[Slot]
    variables: list[str]


class FontsRequest(_OfTemplate):
    fonts: list[Source] = Field(default=[], max_length=50, description="The design's")


class PictureRequest(FontsRequest):
    source: Source
    size: int = Field(default=1600, ge=16, le=1600, description="The most pixels of the longer side")


class ScreenPicture(Model):
    image: str = Field(description="A data: URL of the picture, upright, in sRGB, and no larger than a screen needs")
    width: float = Field(description="Of the original, in pixels")
    height: float
    scale: float = Field(description="The pixels of `image` for each pixel of the original")
    is_vector: bool


class FontFamilies(Model):
    families: list[str] = Field(description="The name by which a scene uses each font, in the order of `fonts`")


class FontSubsetRequest(FontsRequest):
    family: str = Field(max_length=1000, description="A Text's `fontFamily`")
    weight: int = Field(default=400, ge=1, le=1000)
    italic: bool = False
    characters: str = Field(max_length=20_000)


class FontSubset(Model):
    font: str = Field(description="An OpenType file with only those characters, in Base64")
    weight: int = Field(description="The file's own, which may not be the one that was asked for")
    italic: bool


class PrintPreset(Model):
    name: str
    format: Format
    settings: dict[str, bool | float] = Field(description="Defaults for a template's `print`")
