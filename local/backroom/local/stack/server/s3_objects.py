"""Serves the S3 calls that read or write an object in the files bucket. ministack would hold each object in memory."""

import hashlib
import re
import secrets
from asyncio import to_thread
from datetime import UTC, datetime
from urllib.parse import unquote
from xml.etree import ElementTree

from starlette.requests import Request
from starlette.responses import Response

from backroom.local.stack.data import disk
from backroom.local.stack.data.bucket import PARTS
from backroom.local.stack.names import FILES_BUCKET, object_key
from backroom.local.stack.server.transfers import Transfers

_HEALTH_KEY = "health"  # GET /health sends a HEAD for this key, which fails when the disk is full
# The calls that are served here, by their method and the names of their query parameters.
_CALLS: dict[str, list[set[str]]] = {
    "GET": [set()],
    "PUT": [set(), {"partNumber", "uploadId"}],
    "POST": [{"uploads"}, {"uploadId"}],
    "DELETE": [{"uploadId"}],
}


class _S3Error(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.response = _xml("Error", status, Code=code, Message=message)


class S3Objects:
    def __init__(self, transfers: Transfers) -> None:
        self._transfers, self._bucket = transfers, transfers.bucket

    def serves(self, request: Request, key: str) -> bool:
        """Whether this call is ours to answer. ministack answers the rest."""
        if request.method == "HEAD":
            return key == _HEALTH_KEY and self._transfers.is_short_of_room()
        parameters = {name for name in request.query_params if name != "x-id" and not name.startswith("response-")}
        copies_from_another_bucket = "x-amz-copy-source" in request.headers and not _copy_source(request)
        return bool(key) and parameters in _CALLS.get(request.method, []) and not copies_from_another_bucket

    async def answer(self, request: Request, key: str) -> Response:
        """Answer an S3 call, which must already have been authorised."""
        try:
            return await self._dispatch(request, key)
        except _S3Error as error:
            return error.response
        except KeyError:
            return _xml("Error", 404, Code="NoSuchKey", Message="The specified key does not exist.")
        except OSError as error:
            status, code = (507, "InsufficientStorage") if disk.is_out_of_space(error) else (500, "InternalError")
            return _xml("Error", status, Code=code, Message=str(error.strerror))

    async def _dispatch(self, request: Request, key: str) -> Response:
        if request.method == "HEAD":
            raise disk.DiskFull
        if request.method == "GET":
            etag = self._bucket.etag(key)
            if request.headers.get("if-match", etag) != etag:
                raise _S3Error(412, "PreconditionFailed", "The object has changed.")
            return await self._transfers.download(request, key, {"ETag": etag})
        if any(name.startswith("if-") or name == "x-amz-decoded-content-length" for name in request.headers):
            raise _S3Error(501, "NotImplemented", "The local bucket takes no conditional or aws-chunked writes.")
        self._bucket.path(key)  # raises KeyError for a key that leads out of the bucket
        if "uploads" in request.query_params:
            upload_id = secrets.token_hex(16)
            await to_thread(self._start_multipart, _parts_folder(key, upload_id))
            return _xml("InitiateMultipartUploadResult", Bucket=FILES_BUCKET, Key=key, UploadId=upload_id)
        if "uploadId" in request.query_params:
            return await self._continue_multipart(request, key)
        return await self._put(request, key, "CopyObjectResult")

    async def _put(self, request: Request, key: str, copy_result: str) -> Response:
        if not (source := _copy_source(request)):
            await self._transfers.upload(request, key)
            return Response(headers={"ETag": self._bucket.etag(key)})
        self._bucket.etag(source)  # raises KeyError if it is missing
        byte_range = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("x-amz-copy-source-range", ""))
        await self._transfers.concatenate(
            [source], key, range(int(byte_range[1]), int(byte_range[2]) + 1) if byte_range else None
        )
        return _xml(copy_result, ETag=self._bucket.etag(key), LastModified=datetime.now(UTC).isoformat())

    def _start_multipart(self, folder: str) -> None:
        with self._bucket.writing(f"{folder}/started"):
            pass

    async def _continue_multipart(self, request: Request, key: str) -> Response:
        folder = _parts_folder(key, request.query_params["uploadId"])
        if not self._bucket.path(f"{folder}/started").exists():
            raise _S3Error(404, "NoSuchUpload", "The specified upload does not exist.")
        if request.method == "PUT":
            return await self._put(request, f"{folder}/{int(request.query_params['partNumber'])}", "CopyPartResult")
        answer = Response(status_code=204)
        if request.method == "POST":
            parts = await to_thread(self._listed_parts, folder, await request.body())
            await self._transfers.concatenate(parts, key)
            answer = _xml("CompleteMultipartUploadResult", Bucket=FILES_BUCKET, Key=key, ETag=self._bucket.etag(key))
        await to_thread(self._bucket.delete_folder, folder)
        return answer

    def _listed_parts(self, folder: str, listing: bytes) -> list[str]:
        listed = [
            (f"{folder}/{int(part.findtext('{*}PartNumber', '0'))}", part.findtext("{*}ETag", "").strip('"'))
            for part in ElementTree.fromstring(listing)
        ]
        for part, etag in listed:
            if not self._bucket.path(part).exists() or self._bucket.etag(part).strip('"') != etag:
                raise _S3Error(400, "InvalidPart", "One or more of the specified parts could not be found.")
        return [part for part, _ in listed]


def _parts_folder(key: str, upload_id: str) -> str:
    """The folder of a multipart upload's parts. It depends on the key, so an upload id works for no other key."""
    return f"{PARTS}/{hashlib.sha256(f'{key}?{upload_id}'.encode()).hexdigest()}"


def _copy_source(request: Request) -> str | None:
    return object_key("/" + unquote(request.headers.get("x-amz-copy-source", "").partition("?")[0]).lstrip("/"))


def _xml(name: str, status: int = 200, **fields: str) -> Response:
    root = ElementTree.Element(name)
    for field, text in fields.items():
        ElementTree.SubElement(root, field).text = text
    return Response(ElementTree.tostring(root), status, media_type="application/xml")
