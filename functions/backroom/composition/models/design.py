"""A template's design: its scenes, their files, and how they are printed."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from backroom.backbone import limits
from backroom.backbone.models import JsonObject, Model, Source
from backroom.composition.models.presets import PRESETS, PresetName
from backroom.composition.models.product_photo import ProductPhoto

Format = Literal["png", "jpeg", "pdf"]


class Ink(Model):
    """How one colour of the scene is printed."""

    spot: str | None = Field(default=None, pattern=r"^[^\x00-\x1f]*\S$", max_length=60, description="A spot ink's name")
    cmyk: list[Annotated[float, Field(ge=0, le=100)]] | None = Field(
        default=None, min_length=4, max_length=4, description="Percentages. For a spot ink, how screens show it"
    )
    overprint: bool = False

    @model_validator(mode="after")
    def _prints(self) -> Self:
        if self.spot in ("All", "None"):
            raise ValueError(f'"{self.spot}" has a meaning of its own in a PDF; give the spot ink another name')
        if self.overprint and not self.spot and self.cmyk and not any(self.cmyk):
            raise ValueError("no ink that overprints would print nothing; take `overprint` out")
        return self


class Print(Model):
    preset: PresetName | None = Field(default=None, description="A printer's requirements, as defaults for the rest")
    width_mm: float = Field(ge=1, le=5000, description="Of the trimmed page")
    height_mm: float = Field(ge=1, le=5000)
    dpi: int = Field(default=300, ge=10, le=2400)
    bleed_mm: float = Field(default=0, ge=0, le=50)
    scene_has_bleed: bool = Field(
        default=False, description="Otherwise the scene ends at the trim, and is mirrored out"
    )
    safe_mm: float = Field(default=3, ge=0, le=100, description="Text nearer to the trim is reported")
    min_dpi: int = Field(default=150, ge=0, le=2400, description="A picture with fewer waits for review")
    min_text_pt: float = Field(
        default=5, ge=0, le=1000, description="A customer's text that is smaller waits for review"
    )
    crop_marks: bool = False
    icc_profile: Source | None = Field(default=None, description="The printer's. A JPEG is then CMYK, a PDF is PDF/X-4")
    all_cmyk: bool = Field(default=False, description="A PDF's photos are converted too. It needs `icc_profile`")
    inks: dict[Annotated[str, Field(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")], Ink] = Field(
        default={}, max_length=50, description="For a PDF: the exact inks or the spot ink of a colour of the scene"
    )

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: object) -> object:
        if isinstance(given, dict) and (preset := PRESETS.get(str(given.get("preset")))):
            return preset.settings | given
        return given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.all_cmyk and not self.icc_profile:
            asking = f'the preset "{self.preset}" sets `all_cmyk`, which' if self.preset == "gelato" else "`all_cmyk`"
            raise ValueError(f"{asking} needs the printer's `icc_profile`")
        spots = {(ink.spot, tuple(ink.cmyk)) for ink in self.inks.values() if ink.spot and ink.cmyk}
        if len(spots) > len(dict(spots)):
            raise ValueError("`inks` gives one spot ink two different `cmyk` values")
        return self

    @property
    def usual_format(self) -> Format:
        if self.preset:
            return PRESETS[self.preset].format
        return "pdf" if self.icc_profile or self.inks else "png"


class _SharedByPages(Model):
    assets: dict[str, Source] = Field(default={}, description="The source of each picture URL in the scene")
    fonts: list[Source] = Field(default=[], max_length=50)
    print: Print | None = None

    @property
    def sources(self) -> set[str]:
        """The sources of all the files that the design needs: pictures, fonts and the colour profile."""
        profile = self.print and self.print.icc_profile
        return {*self.assets.values(), *self.fonts, *([profile] if profile else [])}


class Design(_SharedByPages):
    """One page of a template, which is what is merged and drawn. `slots.pages.on_page` makes it."""

    scene: JsonObject
    has_other_pages: bool = False  # if so, an instance may have values that this page does not use


class TemplateDesign(_SharedByPages):
    scene: JsonObject | None = Field(default=None, description="Leafer's JSON", exclude_if=lambda scene: scene is None)
    pages: list[JsonObject] | None = Field(
        default=None,
        min_length=1,
        max_length=limits.SUBMISSION_PICTURES,
        description="In place of `scene`: a scene for each page or side",
        exclude_if=lambda pages: pages is None,
    )
    product_photo: ProductPhoto | None = Field(default=None, exclude_if=lambda photo: photo is None)

    @model_validator(mode="after")
    def _scene_or_pages(self) -> Self:
        if (self.scene is None) == (self.pages is None):
            raise ValueError("give either `scene` or `pages`")
        if self.product_photo and self.product_photo.page > len(self.scenes):
            raise ValueError(f"`product_photo.page` is past the template's last page, {len(self.scenes)}")
        return self

    @property
    def sources(self) -> set[str]:
        return super().sources | ({self.product_photo.source} if self.product_photo else set())

    @property
    def scenes(self) -> list[JsonObject]:
        return self.pages or [self.scene or {}]
