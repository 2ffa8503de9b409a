"""The local stack's files on disk."""

import io
import os
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import ClientError

from backroom.local.stack.data import bucket
from backroom.local.stack.data.bucket import Bucket
from backroom.local.stack.names import FILES_BUCKET


@pytest.fixture
def files(tmp_path):
    (made := Bucket(tmp_path / "s3")).prepare()
    return made


def at(key):
    return {"Bucket": FILES_BUCKET, "Key": key}


def put(files, key, content=b"whole"):
    with files.writing(key) as file:
        file.write(content)


def test_a_write_that_fails_leaves_the_old_object_and_no_draft(files):
    put(files, "uploads/a")
    with pytest.raises(TypeError):
        put(files, "uploads/a", "not bytes")
    assert [path.read_bytes() for path in files.root.rglob("*") if path.is_file()] == [b"whole"]


def test_an_object_is_synced_with_each_folder_that_leads_to_it(files, monkeypatch):
    put(files, "jobs/a/1/b")
    monkeypatch.setattr(bucket, "sync", (synced := []).append)
    files.sync("jobs/a/1/b")
    assert [str(path.relative_to(files.root)) for path in synced] == ["jobs/a/1/b", "jobs/a/1", "jobs/a", "jobs", "."]


def test_a_deleted_object_takes_its_empty_folders_along(files):
    for key in ("jobs/a/1/x", "jobs/a/2/y", "jobs/b/1/z"):
        put(files, key)
    files.delete("jobs/b/1/z")
    assert sorted(files.keys("jobs/")) == ["jobs/a/1/x", "jobs/a/2/y"]
    assert not files.path("jobs/b").exists()


@pytest.mark.parametrize("key", ["../secrets.json", "/etc/passwd", "uploads//a", ".drafts/a"])
def test_no_key_leads_out_of_the_bucket(files, key):
    with pytest.raises(KeyError):
        files.path(key)


def test_what_the_disk_refuses_is_not_acknowledged(stack, api):
    drafts = Path(stack.folder.bucket.root, ".drafts")
    upload = api.post("/v1/uploads", {"name": "a", "size": 1})
    drafts.rename(aside := drafts.with_name(".aside"))
    try:
        assert api.raw("PUT", upload["url"], keyed=False, data=b"a").status_code == 503
        assert api.raw("POST", "/v1/files", data=b"a").status_code == 503
    finally:
        aside.rename(drafts)
    assert api.refusal("GET", f"/v1/files/{upload['id']}").code == "upload_incomplete"


@pytest.fixture
def s3(stack):
    cloud = stack.cloud
    client = boto3.Session(cloud.access_key, cloud.secret_key).client("s3", endpoint_url=cloud.endpoint)
    yield client
    stack.folder.bucket.delete_folder("trial")
    client.close()


def test_an_object_is_put_copied_and_read_whole_or_in_part(s3):
    content, first, second = os.urandom(700_001), at("trial/ä b+c"), at("trial/copy")
    etag = s3.put_object(**first, Body=content)["ETag"]
    s3.copy_object(**second, CopySource=first)
    assert s3.head_object(**first)["ETag"] == etag
    assert s3.get_object(**second)["Body"].read() == content
    assert s3.get_object(**first, Range="bytes=300000-600000")["Body"].read() == content[300_000:600_001]
    assert s3.get_object(**first, Range="bytes=-5")["Body"].read() == content[-5:]
    s3.put_object(**first, Body=b"")
    assert s3.get_object(**first)["Body"].read() == b""
    with pytest.raises(ClientError, match="PreconditionFailed"):
        s3.get_object(**first, IfMatch=etag)
    with pytest.raises(s3.exceptions.NoSuchKey):
        s3.get_object(**at("trial/missing"))
    with pytest.raises(s3.exceptions.NoSuchKey):
        s3.copy_object(**first, CopySource=at("trial/missing"))


def test_multipart_uploads_and_copies_keep_their_order_and_leave_no_parts(stack, s3):
    content, root = os.urandom(17_000_000), stack.folder.bucket.root
    s3.upload_fileobj(io.BytesIO(content), FILES_BUCKET, "trial/parts")
    s3.copy(at("trial/parts"), FILES_BUCKET, "trial/copy")
    s3.download_fileobj(FILES_BUCKET, "trial/copy", read := io.BytesIO())
    assert read.getvalue() == content

    upload = {"UploadId": s3.create_multipart_upload(**at("trial/a"))["UploadId"]}
    part = s3.upload_part(**at("trial/a"), **upload, PartNumber=1, Body=b"a")
    with pytest.raises(ClientError, match="NoSuchUpload"):
        s3.upload_part(**at("trial/another"), **upload, PartNumber=1, Body=b"a")
    with pytest.raises(ClientError, match="InvalidPart"):
        s3.complete_multipart_upload(
            **at("trial/a"), **upload, MultipartUpload={"Parts": [{"PartNumber": 2, "ETag": part["ETag"]}]}
        )
    s3.abort_multipart_upload(**at("trial/a"), **upload)
    assert list((root / bucket.PARTS).iterdir()) == []


def test_parts_that_were_abandoned_go_after_an_hour(files):
    for upload in ("old", "new"):
        put(files, f"{bucket.PARTS}/{upload}/1")
    os.utime(files.path(f"{bucket.PARTS}/old"), (0, 0))
    files.delete_abandoned_parts()
    assert list(files.keys("")) == [f"{bucket.PARTS}/new/1"]
