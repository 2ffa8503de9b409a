"""Templates and submissions as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from backroom.backbone.models import Error, File, Metadata, Model, Name, Priority, Source, Status

# In the order in which they are tried. `worker.ENGINES` has each one's function.
EngineName = Literal["chromium"]
Words = Annotated[str, Field(max_length=20_000, coerce_numbers_to_str=True)]


class Design(Model):
    scene: dict[str, Any] = Field(description="Leafer's JSON")
    assets: dict[str, Source] = Field(default={}, description="The source of each picture URL in the scene")
    fonts: list[Source] = Field(default=[], max_length=50)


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
    texts: dict[str, Words] = {}


class ItemRequest(Model):
    template: Name
    instances: list[Instance] = Field(min_length=1)


class Output(Model):
    format: Literal["png", "jpeg"] = "png"
    pixel_ratio: float = Field(default=1, ge=0.01, le=100)
    engine: EngineName | None = Field(default=None, description="A forced engine never falls back")


class SubmissionRequest(Model):
    order_no: Name | None = None
    variables: dict[str, Words] = {}
    items: list[ItemRequest] = Field(min_length=1)
    output: Output = Field(default_factory=Output)
    priority: Priority = "normal"
    metadata: Metadata = {}


class Order(Model):
    """One item's job: all that it needs, with the design as it was when the item was accepted."""

    name: str
    design: Design
    instances: list[Instance]
    variables: dict[str, str]
    output: Output


class Finding(Model):
    element: str
    code: str
    detail: str


class Image(Model):
    file: File | None = Field(description="Null once the file has been deleted")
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


class Submission(Model):
    id: str
    status: Status
    error: Error | None
    order_no: str | None
    metadata: dict[str, Any]
    items: list[Item]
    created_at: datetime
