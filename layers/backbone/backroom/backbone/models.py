"""The shapes that every pipeline's API shares."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from backroom.backbone import limits
from backroom.backbone.errors import FieldError, Problem, ReportedError

Status = Literal["pending", "processing", "completed", "failed"]
Priority = Literal["normal", "low"]
ENDED = ("completed", "failed")
T = TypeVar("T")
Row = TypeVar("Row")
# JSON without a model: either free-form, such as a user's metadata, or not parsed yet.
JsonObject = dict[str, Any]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    def __repr__(self) -> str:
        """Kept short for speed: Powertools formats every request for a debug line, even when that is not logged."""
        return f"<{type(self).__name__}>"

    @classmethod
    def from_fields(cls, source: object, **others: object) -> Self:
        """Copy the fields of the same names from a row or another model. `others` add to them, or replace them."""
        copied = {name: getattr(source, name) for name in cls.model_fields if hasattr(source, name)}
        return cls.model_validate(copied | others)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _check_url(text: str) -> str:
    parts = urlsplit(text)
    if not is_url(text) or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http(s) URL with a host")
    return text


def _check_source(text: str) -> str:
    if not is_url(text) and not re.match(r"file_|s3://[^/]+/.", text):
        raise ValueError("must be a file's id, an http(s) URL or s3://bucket/key")
    return _check_url(text) if is_url(text) else text


def _check_metadata(metadata: JsonObject) -> JsonObject:
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > limits.METADATA_BYTES:
        raise ValueError(f"must be at most {limits.METADATA_BYTES} bytes of JSON")
    return metadata


Name = Annotated[str, Field(min_length=1, max_length=255)]
Url = Annotated[str, Field(max_length=8192), AfterValidator(_check_url)]
Source = Annotated[
    str,
    Field(max_length=8192, description="A file's id, an http(s) URL or s3://bucket/key"),
    AfterValidator(_check_source),
]
Metadata = Annotated[JsonObject, Field(description="Comes back in reads and events"), AfterValidator(_check_metadata)]


class Error(Model):
    code: str
    detail: str
    errors: list[FieldError] = Field(
        default=[],
        exclude_if=lambda errors: not errors,
        description="Where it is about single fields, rows or elements",
    )

    @classmethod
    def of(cls, error: ReportedError) -> Self:
        """Convert an exception.

        Its texts may quote user input, so cut them to fit an event, and drop NUL for PostgreSQL.
        """

        def fit(text: str, length: int) -> str:
            return text.replace("\0", "")[:length]

        errors = [FieldError(fit(each.path, 300), each.code, fit(each.detail, 1000)) for each in error.errors[:20]]
        return cls(code=error.code, detail=fit(error.detail, 5000), errors=errors)


class Accepted(Model):
    id: str
    status: Status


class File(Model):
    id: str
    name: str
    size: int
    url: str = Field(description="Short-lived, and needs no key")


class Page(Model, Generic[T]):
    items: list[T]
    next: str | None = Field(default=None, description="Pass it as `after` for the following page")


def page(found: Sequence[Row], limit: int, show: Callable[[Row], T], cursor: str = "position") -> Page[T]:
    """Build one page of a list, calling `show` on each row. A page ends early if its items are large.

    Query `found` with `limit + 1`: the extra row tells whether another page follows.
    """
    items: list[T] = []
    size = 0
    for entry in found[:limit]:
        item = show(entry)
        size += len(json.dumps(to_json(item).decode()))  # encoded twice, as Lambda's reply holds the body in a string
        if items and size > limits.LIST_BYTES:
            break
        items.append(item)
    after = str(getattr(found[len(items) - 1], cursor)) if len(found) > len(items) else None
    return Page(items=items, next=after)


def invalid_request(errors: ValidationError | Sequence[Any], within: str = "") -> Problem:
    """Turn pydantic's errors into a 422 that names each field but quotes no value. `within` prefixes each path."""
    found = errors.errors() if isinstance(errors, ValidationError) else errors
    fields = []
    for error in found[:10]:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
        code = {"extra_forbidden": "unknown_field", "missing": "missing_field"}.get(error["type"], "invalid_value")
        message = "unknown field" if code == "unknown_field" else error["msg"].removeprefix("Value error, ")
        fields.append(FieldError((within + path).lstrip(".").removeprefix("body."), code, message))
    sentences = [f"{each.path}: {each.detail}".removeprefix(": ") for each in fields]
    detail = "; ".join(sentences) + (f"; and {len(found) - 10} more" if len(found) > 10 else "")
    return Problem(422, "invalid_request", detail, errors=[each for each in fields if each.path not in ("", "body")])
