"""What the widget sends and gets. A publishable key can read all of it, so it names no scene and no template's file."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from backroom.backbone.models import Model, Name
from backroom.composition.models.order import Instance
from backroom.composition.models.product_photo import Placement
from backroom.composition.models.results import Preview
from backroom.composition.slots.description import Slot


class FormRequest(Model):
    template: Name | None = None
    design: Name | None = Field(default=None, description="In place of `template`: a saved design to open again")

    @model_validator(mode="after")
    def _template_or_design(self) -> Self:
        if (self.template is None) == (self.design is None):
            raise ValueError("give either `template` or `design`")
        return self


class ShownProduct(Placement):
    image: str = Field(description="A data: URL")
    page_width: float = Field(description="In the units of the slots' frames")


class FormPictures(Model):
    product: ShownProduct | None
    clip_art: dict[str, str] = Field(description="A small data: URL for each `url` that may be picked")
    fonts: dict[str, str] = Field(description="A small data: URL for each `fontFamily` that may be picked")


class ShopperForm(FormPictures):
    template: str
    version: str = Field(description="The template as it is frozen for shoppers")
    pages: int
    slots: list[Slot]
    variables: list[str]
    values: Instance = Field(description="Those of the design that is opened again")
    series: str = Field(description="Send it with each save. It is new, unless a design is opened again")


class PhotoRequest(Model):
    source: Name = Field(description="The id of a file that this key has uploaded")


class DesignRequest(Instance):
    version: Name
    series: Name | None = Field(default=None, description="The form's. Designs of one series are erased together")
    page: int = Field(default=1, ge=1, description="Which of the template's pages to draw")
    size: int = Field(default=800, ge=16, le=1000, description="Of the longer side, in pixels")


class SavedDesign(Model):
    id: str = Field(description="Whoever has it can open the design")
    template: str
    values: Instance
    expires_at: datetime


class NewDesign(SavedDesign):
    preview: Preview
