"""The shapes that every pipeline's API shares."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from backroom.backbone import limits

Status = Literal["pending", "processing", "completed", "failed"]
Priority = Literal["normal", "low"]
ENDED = ("completed", "failed")
T = TypeVar("T")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    def __repr__(self) -> str:
        """Powertools formats every request for a debug line that is not written, at a cost that grows with it."""
        return f"<{type(self).__name__}>"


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


def _check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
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
Metadata = Annotated[
    dict[str, Any], Field(description="Comes back in reads and events"), AfterValidator(_check_metadata)
]


class Error(Model):
    code: str
    detail: str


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


def page(found: Sequence[Any], limit: int, show: Callable[[Any], T], cursor: str = "position") -> Page[T]:
    """`found` was read with `limit + 1`, which tells whether another page follows. A page of large items ends early."""
    items: list[T] = []
    size = 0
    for entry in found[:limit]:
        item = show(entry)
        size += len(json.dumps(to_json(item).decode()))  # as Lambda's reply holds it: JSON in a JSON string
        if items and size > limits.LIST_BYTES:
            break
        items.append(item)
    after = str(getattr(found[len(items) - 1], cursor)) if len(found) > len(items) else None
    return Page(items=items, next=after)


def explain(errors: ValidationError | Sequence[Any], within: str = "") -> str:
    """pydantic's errors as one sentence that names each field, and never repeats a value."""
    found = errors.errors() if isinstance(errors, ValidationError) else errors
    sentences = []
    for error in found[:10]:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
        where = (within + path).lstrip(".").removeprefix("body.")
        message = "unknown field" if error["type"] == "extra_forbidden" else error["msg"]
        sentences.append(f"{where}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(sentences) + (f"; and {len(found) - 10} more" if len(found) > 10 else "")
