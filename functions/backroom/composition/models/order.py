"""An item's order: the customer's values for a template, and the output that is wanted."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from backroom.backbone.models import Model, Source
from backroom.composition.models.design import Format, TemplateDesign

# The engines, in the order in which they are tried. `render.ENGINES` maps each name to its drawing function.
EngineName = Literal["native", "chromium"]
CustomerText = Annotated[str, Field(max_length=20_000, coerce_numbers_to_str=True)]
SHEETS_MM: dict[str, tuple[float, float]] = {
    "A5": (148, 210),
    "A4": (210, 297),
    "A3": (297, 420),
    "A2": (420, 594),
    "SRA4": (225, 320),
    "SRA3": (320, 450),
    "Letter": (215.9, 279.4),
    "Legal": (215.9, 355.6),
    "Tabloid": (279.4, 431.8),
}


class Crop(Model):
    """The part of a photo to use, in fractions (0 to 1) of the upright photo's width and height."""

    model_config = ConfigDict(frozen=True)

    x: float = Field(ge=0, lt=1)
    y: float = Field(ge=0, lt=1)
    width: float = Field(gt=0, le=1)
    height: float = Field(gt=0, le=1)

    @model_validator(mode="after")
    def _inside(self) -> Self:
        if max(self.x + self.width, self.y + self.height) > 1.001:
            raise ValueError("reaches outside the photo")
        return self


class Photo(Model):
    source: Source
    crop: Crop | None = None


def _as_photo(given: object) -> object:
    return {"source": given} if isinstance(given, str) else given


class Instance(Model):
    uploads: dict[str, Annotated[Photo, BeforeValidator(_as_photo, json_schema_input_type=Photo | str)]] = {}
    texts: dict[str, CustomerText] = {}
    choices: dict[str, dict[str, str]] = Field(default={}, description="The picks from each element's `choices`")
    variables: dict[str, CustomerText] = Field(default={}, description="They override the submission's")


class SheetSize(Model):
    width_mm: float = Field(ge=1, le=5000)
    height_mm: float = Field(ge=1, le=5000)


def _as_sheet_name(given: object) -> object:
    """Accept a sheet's name in any letter case, and name the sheets there are if it is none of them."""
    if not isinstance(given, str):
        return given
    for name in SHEETS_MM:
        if name.casefold() == given.casefold():
            return name
    raise ValueError(f"must be one of {', '.join(SHEETS_MM)}, or {{width_mm, height_mm}}")


class Imposition(Model):
    sheet: Annotated[str | SheetSize, BeforeValidator(_as_sheet_name)] = Field(description=", ".join(SHEETS_MM))
    gap_mm: float | None = Field(
        default=None, ge=0, le=100, description="Between trimmed pages. The default is twice the bleed"
    )
    two_sided: bool = Field(default=True, description="A template's even pages are the backs of its odd pages")

    @property
    def sheet_mm(self) -> tuple[float, float]:
        return SHEETS_MM[self.sheet] if isinstance(self.sheet, str) else (self.sheet.width_mm, self.sheet.height_mm)


class Output(Model):
    format: Format | None = Field(default=None, description="The preset's, or PDF with `icc_profile` or `inks`, or PNG")
    pixel_ratio: float = Field(default=1, ge=0.01, le=100, description="With `print`, it multiplies the dpi")
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")
    impose: Imposition | None = Field(default=None, description="Lays the documents' pages out on sheets")

    @model_validator(mode="after")
    def _imposed_as_pdf(self) -> Self:
        if self.impose:
            if self.format not in (None, "pdf"):
                raise ValueError("`impose` makes a PDF; leave `format` out")
            self.format = "pdf"
        return self


class Order(Model):
    """The stored request of an item's job. It has the design as it was when the item was accepted."""

    name: str
    template: str
    design: TemplateDesign
    instances: list[Instance]
    variables: dict[str, str]
    output: Output
    first_page: int = 1  # the number of the item's first page in the submission's document

    @property
    def page_count(self) -> int:
        return len(self.instances) * len(self.design.scenes)

    @property
    def format(self) -> Format:
        return self.output.format or (self.design.print.usual_format if self.design.print else "png")

    @property
    def uploads(self) -> set[str]:
        """The sources of the customer's files."""
        return {upload.source for instance in self.instances for upload in instance.uploads.values()}

    @property
    def sources(self) -> set[str]:
        return self.uploads | self.design.sources


class PreviewOrder(Model):
    order: Order
    size: int  # the length of the preview's longer side, in pixels
    page: int = 0  # the index of the template's page
