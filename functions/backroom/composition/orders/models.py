"""Submissions and previews as the API takes and shows them."""

from datetime import datetime
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.backbone.models import Error, File, JsonObject, Metadata, Model, Name, Priority, Status
from backroom.composition.models.order import CustomerText, Instance, Output
from backroom.composition.models.results import Finding, Review, ReviewRecord
from backroom.composition.slots.description import Slot


class OrderedInstance(Instance):
    design: Name | None = Field(default=None, description="In place of the other fields: what a shopper saved")

    @model_validator(mode="after")
    def _design_stands_alone(self) -> Self:
        if self.design and (self.uploads or self.texts or self.choices or self.variables):
            raise ValueError("`design` has all the instance's values; leave the other fields out")
        return self


class ItemRequest(Model):
    template: Name
    instances: list[OrderedInstance] = Field(min_length=1)


def _picture_count(raw_item: object) -> int:
    instances = raw_item.get("instances") if isinstance(raw_item, dict) else None
    return max(1, len(instances)) if isinstance(instances, list) else 1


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
        """Refuse too many pictures before parsing the instances, since a request could hold a million of them."""
        if isinstance(items, list) and sum(map(_picture_count, items)) > limits.SUBMISSION_PICTURES:
            raise Permanent("too_large", f"a submission has at most {limits.SUBMISSION_PICTURES} pictures; split it")
        return items


class _PreviewedPage(Instance):
    page: int = Field(default=1, ge=1, description="Which of the template's pages to draw")
    size: int = Field(default=800, ge=16, le=1000, description="Of the longer side, in pixels")


class PreviewRequest(_PreviewedPage):
    template: Name
    pixel_ratio: float = Field(default=1, ge=0.01, le=100, description="That of the order, for the same findings")


class CorrectionPreviewRequest(_PreviewedPage):
    instance: int = Field(default=0, ge=0, description="The index of the instance that these values would replace")


class ItemChange(Model):
    id: str
    instances: list[Instance] | None = Field(default=None, min_length=1, max_length=limits.SUBMISSION_PICTURES)


class Recomposition(Model):
    items: list[ItemChange] = Field(
        default=[], max_length=limits.SUBMISSION_PICTURES, description="Those to draw again; otherwise all"
    )
    variables: dict[str, CustomerText] = Field(default={}, description="Those that change")
    latest_template: bool = Field(default=False, description="Take the template as it is now")
    hold: bool = Field(default=False, description="The result waits for review, even without a finding")
    revision: int | None = Field(default=None, description="The one that the caller saw. If it has changed: 409")


class Verdict(Model):
    reason: str | None = Field(default=None, max_length=2000)
    revision: int | None = Field(default=None, description="The one that the reviewer saw. If it has changed: 409")
    review: Review | None = Field(default=None, description="The one that the reviewer saw. If it has changed: 409")
    review_count: int | None = Field(
        default=None, description="How many `reviews` the reviewer saw. If there are more now: 409"
    )


class Image(Model):
    file: File | None = Field(description="Null once the file has been deleted")
    thumbnail: File | None = Field(description="For a screen. Of a small PNG or JPEG, it is the file itself")
    page: int = Field(description="Which of the template's pages it is. Each instance starts again at 1")
    width: int
    height: int
    engine: str
    render_ms: int
    upload_ms: int
    total_ms: int
    findings: list[Finding]


class ItemFiles(Model):
    """The result of an item's job."""

    images: list[Image]
    document: File | None = Field(description="For PDF: all the item's pages in one file")


class BundleFiles(Model):
    """The result of a job that builds a submission's ZIP file or document."""

    files: list[File]


class Item(Model):
    id: str = Field(description="Also the id of the item's job")
    status: Status
    error: Error | None
    images: list[Image]
    document: File | None = Field(description="For PDF: all the item's pages in one file")


class ItemOrder(Model):
    template: str
    pages: int = Field(description="How many pictures each instance has")
    slots: list[Slot]
    instances: list[Instance]
    variables: dict[str, str]
    template_variables: list[str] = Field(description="The names of those that the template prints")


class SubmissionCounts(Model):
    waiting: int = Field(description="For review")
    failed: int


class Submission(Model):
    id: str
    status: Status
    error: Error | None
    review: Review | None = Field(description="Null until it is completed")
    reason: str | None = Field(description="The reviewer's, or why it waits for one")
    reviews: list[ReviewRecord] = Field(description="All so far, oldest first")
    revision: int = Field(description="It rises with each recomposition, and when an item is deleted")
    name: str | None = Field(description="Its order number, which is also its jobs' `name`")
    order_no: str | None
    trial: bool = Field(description="It sends no events, and is not to be printed")
    metadata: JsonObject
    items: list[Item]
    document: File | None = Field(description="For PDF: the pages of all items in one file")
    created_at: datetime
