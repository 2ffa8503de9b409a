"""Templates and submissions as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.backbone.models import Error, File, Metadata, Model, Name, Priority, Source, Status

# In the order in which they are tried. `studio.ENGINES` has each one's function.
EngineName = Literal["native", "chromium"]
CustomerText = Annotated[str, Field(max_length=20_000, coerce_numbers_to_str=True)]


Review = Literal["waiting", "approved", "rejected"]
Format = Literal["png", "jpeg", "pdf"]


class Print(Model):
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
    icc_profile: Source | None = Field(default=None, description="The printer's. JPEG and PDF are then in CMYK")


class Design(Model):
    scene: dict[str, Any] = Field(description="Leafer's JSON")
    assets: dict[str, Source] = Field(default={}, description="The source of each picture URL in the scene")
    fonts: list[Source] = Field(default=[], max_length=50)
    print: Print | None = None


class Slot(Model):
    key: str
    takes: Literal["text", "photo"]
    required: bool


class Template(Design):
    id: str
    slots: list[Slot]
    variables: list[str]
    updated_at: datetime


class Crop(Model):
    """In fractions of the upright photo."""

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


class ItemRequest(Model):
    template: Name
    instances: list[Instance] = Field(min_length=1)


class Output(Model):
    format: Format | None = Field(default=None, description="PDF for a template with an `icc_profile`, and else PNG")
    pixel_ratio: float = Field(default=1, ge=0.01, le=100, description="With `print`, it multiplies the dpi")
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")


class SubmissionRequest(Model):
    order_no: Name | None = None
    variables: dict[str, CustomerText] = {}
    items: list[ItemRequest] = Field(min_length=1)
    output: Output = Field(default_factory=Output)
    priority: Priority = "normal"
    trial: bool = Field(default=False, description="A trial is drawn and reviewed like an order, but sends no events")
    metadata: Metadata = {}

    @field_validator("items", mode="before")
    @classmethod
    def _count_pictures(cls, items: Any) -> Any:
        """Before any is read: a request has room for a million."""
        lists = (
            (item.get("instances") if isinstance(item, dict) else None for item in items)
            if isinstance(items, list)
            else ()
        )
        if sum(len(each) or 1 if isinstance(each, list) else 1 for each in lists) > limits.SUBMISSION_PICTURES:
            raise Permanent("too_large", f"a submission has at most {limits.SUBMISSION_PICTURES} pictures; split it")
        return items


class PreviewRequest(Instance):
    template: Name
    variables: dict[str, CustomerText] = {}
    pixel_ratio: float = Field(default=1, ge=0.01, le=100, description="That of the order, for the same findings")
    size: int = Field(default=800, ge=16, le=1000, description="Of the longer side, in pixels")


class ItemChange(Model):
    id: str
    instances: list[Instance] | None = Field(default=None, min_length=1, max_length=limits.SUBMISSION_PICTURES)


class Recomposition(Model):
    items: list[ItemChange] = Field(
        default=[], max_length=limits.SUBMISSION_PICTURES, description="Those to draw again; otherwise all"
    )
    variables: dict[str, CustomerText] = Field(default={}, description="Those that change")
    latest_template: bool = Field(default=False, description="Take the template as it is now")


class Verdict(Model):
    reason: str | None = Field(default=None, max_length=2000)
    revision: int | None = Field(default=None, description="The one that the reviewer saw. If it has changed: 409")
    review: Review | None = Field(default=None, description="The one that the reviewer saw. If it has changed: 409")


class ReviewRecord(Model):
    revision: int
    review: Review
    reason: str | None
    reviewer: str | None = Field(description="The name of the key that decided. Null where the stack did")
    created_at: datetime | None = Field(description="Null for a review from version 0.1.0")


class Order(Model):
    """One item's job: all that it needs, with the design as it was when the item was accepted."""

    name: str
    template: str
    design: Design
    instances: list[Instance]
    variables: dict[str, str]
    output: Output

    @property
    def format(self) -> Format:
        return self.output.format or ("pdf" if self.design.print and self.design.print.icc_profile else "png")


class Finding(Model):
    element: str
    code: str
    detail: str
    serious: bool = Field(default=False, description="Its submission waits for review")


class Preview(Model):
    image: str = Field(description="A data: URL")
    width: int
    height: int
    findings: list[Finding]


class Image(Model):
    file: File | None = Field(description="Null once the file has been deleted")
    thumbnail: File | None = Field(description="For a screen. Of a small PNG or JPEG, it is the file itself")
    width: int
    height: int
    engine: str
    render_ms: int
    upload_ms: int
    total_ms: int
    findings: list[Finding]


class Item(Model):
    id: str = Field(description="Also the id of the item's job")
    status: Status
    error: Error | None
    images: list[Image]
    document: File | None = Field(description="For PDF: all the item's pages in one file")


class ItemOrder(Model):
    template: str
    slots: list[Slot]
    instances: list[Instance]
    variables: dict[str, str]


class Submission(Model):
    id: str
    status: Status
    error: Error | None
    review: Review | None = Field(description="Null until it is completed")
    reason: str | None = Field(description="The reviewer's, or why it waits for one")
    reviews: list[ReviewRecord] = Field(description="All so far, oldest first")
    revision: int = Field(description="It rises with each recomposition, and when an item is deleted")
    order_no: str | None
    trial: bool = Field(description="It sends no events, and is not to be printed")
    metadata: dict[str, Any]
    items: list[Item]
    created_at: datetime
