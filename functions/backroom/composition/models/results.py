"""What rendering produces, and the reviews of it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from backroom.backbone.models import JsonObject, Model
from backroom.composition.models.order import Crop

Review = Literal["waiting", "approved", "rejected"]


class Finding(Model):
    element: str
    code: str
    detail: str
    serious: bool = Field(default=False, description="Its submission waits for review")
    position: list[int] | None = Field(
        default=None,
        description="Where the element is: its index in each list of `children`, from the page down",
        exclude_if=lambda position: position is None,
    )


class Preview(Model):
    image: str = Field(description="A data: URL")
    width: int
    height: int
    pages: int = Field(description="How many the template has")
    findings: list[Finding] = Field(description="Of this page")
    crops: dict[str, Crop] = Field(description="The part of each photo that covers its slot's first frame on this page")


class StoredImage(Model):
    file: str  # a file's id
    thumbnail: str
    page: int = 1  # the number of the template's page
    width: int
    height: int
    engine: str
    render_ms: int
    upload_ms: int
    total_ms: int
    findings: list[Finding]


class ItemResult(Model):
    """The stored result of an item's job. Until the job completes, it has the pictures that are done so far."""

    images: list[StoredImage]
    document: str | None = None  # the id of the PDF that has all the pages

    @classmethod
    def of(cls, stored: JsonObject | None) -> Self:
        return cls.model_validate(stored or {"images": []})


class ReviewRecord(Model):
    revision: int
    review: Review
    reason: str | None
    reviewer: str | None = Field(description="The name of the key that decided. Null where the stack did")
    created_at: datetime | None = Field(description="Null for a review from version 0.1.0")
