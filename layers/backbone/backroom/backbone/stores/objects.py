"""The private S3 bucket. The database stores object keys, not URLs, because a signed URL expires."""

import functools
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from botocore.auth import S3SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.exceptions import ClientError

from backroom.backbone.errors import Outage
from backroom.backbone.stores import aws

URL_SECONDS = 15 * 60


def put(key: str, body: bytes | IO[bytes]) -> None:
    aws.client("s3").put_object(**_at(key), Body=body)


def download(key: str, target: Path) -> None:
    with target.open("wb") as file:
        copy_to_file(key, file)


def copy_to_file(key: str, file: IO[bytes]) -> None:
    with reading(key) as body:
        shutil.copyfileobj(body, file, 1 << 20)


@contextmanager
def reading(key: str) -> Iterator[IO[bytes]]:
    with aws.client("s3").get_object(**_at(key))["Body"] as body:
        yield body


@contextmanager
def writing(key: str) -> Iterator[IO[bytes]]:
    """Yields a temporary file, which is uploaded to `key` if the block ends without an error."""
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        put(key, file)


def copy(source: str, key: str) -> None:
    aws.client("s3").copy_object(**_at(key), CopySource=_at(source))


def size(key: str) -> int | None:
    """The object's size in bytes, or None if there is no such object."""
    try:
        return int(aws.client("s3").head_object(**_at(key))["ContentLength"])
    except ClientError as error:
        if is_missing(error):
            return None
        raise


def first_bytes(key: str, count: int) -> bytes:
    with aws.client("s3").get_object(**_at(key), Range=f"bytes=0-{count - 1}")["Body"] as body:
        return bytes(body.read())


def is_missing(error: ClientError) -> bool:
    return error.response["Error"]["Code"] in ("404", "NoSuchKey")


def keys(prefix: str) -> Iterator[str]:
    for page in aws.client("s3").get_paginator("list_objects_v2").paginate(Bucket=_bucket(), Prefix=prefix):
        yield from (entry["Key"] for entry in page.get("Contents", []))


def delete(object_keys: Sequence[str]) -> None:
    for start in range(0, len(object_keys), 1000):
        batch = [{"Key": key} for key in object_keys[start : start + 1000]]
        reply = aws.client("s3").delete_objects(Bucket=_bucket(), Delete={"Objects": batch, "Quiet": True})
        if refused := reply.get("Errors"):
            raise Outage(f"S3 did not delete {len(refused)} objects: {refused[0]['Code']}")


def download_url(key: str, media_type: str, name: str | None = None) -> str:
    """A signed URL to GET the object. With a `name`, browsers save the file, so a user's HTML never runs."""
    saved = {"response-content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"} if name else {}
    return _sign("GET", key, params={"response-content-type": media_type, **saved})


def upload_url(key: str, length: int) -> str:
    """A signed URL to PUT the object. The length is signed too, so a body of any other size is refused."""
    return _sign("PUT", key, headers={"Content-Length": str(length)})


def _sign(method: str, key: str, **parts: dict[str, str]) -> str:
    """Uses botocore's signer directly. `generate_presigned_url` gives the same URL, and takes four times as long."""
    client = aws.client("s3", os.environ.get("FILES_ENDPOINT") or None)
    request = AWSRequest(method, _bucket_url(client, _bucket()) + quote(key, safe="/~"), **parts)
    S3SigV4QueryAuth(aws.credentials(), "s3", client.meta.region_name, URL_SECONDS).add_auth(request)
    return str(request.url)


@functools.cache
def _bucket_url(client: Any, bucket: str) -> str:
    """What comes before the key in an object's URL. That depends on the region, the endpoint and the bucket's name."""
    url: str = client.generate_presigned_url("get_object", Params={"Bucket": bucket, "Key": "key"})
    return url.partition("?")[0].removesuffix("key")


def _at(key: str) -> dict[str, str]:
    return {"Bucket": _bucket(), "Key": key}


def _bucket() -> str:
    return os.environ["FILES_BUCKET"]
