from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from backroom.backbone.stores import aws, objects
from support import worlds
from support.api import unique


@pytest.fixture(autouse=True)
def bucket(moto, monkeypatch):
    monkeypatch.setenv("FILES_BUCKET", name := unique())
    aws.client("s3").create_bucket(Bucket=name)


def test_an_object_is_stored_copied_and_read_back(tmp_path):
    objects.put("a", b"bytes")
    objects.copy("a", "b")
    objects.download("b", tmp_path / "b")
    assert ((tmp_path / "b").read_bytes(), objects.size("b"), objects.size("c")) == (b"bytes", 5, None)


def test_listing_and_deleting_go_past_one_page():
    for number in range(1002):
        objects.put(f"many/{number}", b"")
    objects.put("many-more", b"")
    objects.delete(list(objects.keys("many/")))
    assert list(objects.keys("")) == ["many-more"]


def test_a_download_url_is_sigv4_and_short_lived():
    objects.put("a", b"bytes")
    url = objects.download_url("a", "application/pdf", "é.pdf")
    query = parse_qs(urlsplit(url).query)
    assert (query["X-Amz-Algorithm"], query["X-Amz-Expires"]) == (["AWS4-HMAC-SHA256"], ["900"])
    assert requests.get(url, timeout=10).content == b"bytes"


def test_an_upload_url_signs_its_length_and_no_checksum():
    query = parse_qs(urlsplit(objects.upload_url("a", 5)).query)
    assert query["X-Amz-SignedHeaders"] == ["content-length;host"]
    assert not [name for name in query if "checksum" in name.lower()]


@pytest.mark.parametrize("endpoint", ["", "http://127.0.0.1:1/under"])
@pytest.mark.parametrize("bucket_name", ["files", "with.dots"])
def test_urls_are_those_that_boto3_signs(monkeypatch, endpoint, bucket_name):
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime(2027, 1, 2, tzinfo=UTC))
    variables = {"AWS_SESSION_TOKEN": "a+/=", "AWS_DEFAULT_REGION": "eu-west-2", "FILES_ENDPOINT": endpoint}
    with worlds.of(variables | {"FILES_BUCKET": bucket_name, "AWS_ENDPOINT_URL": "http://localhost:1"}):
        sign = aws.client("s3", endpoint or None).generate_presigned_url
        at = {"Bucket": bucket_name, "Key": (key := "jobs/../é +%~?#/a")}
        reply = {"ResponseContentType": "a/b+c", "ResponseContentDisposition": "attachment; filename*=UTF-8''%C3%A9%20"}
        assert objects.download_url(key, "a/b+c", "é ") == sign("get_object", at | reply, 900)
        assert objects.upload_url(key, 0) == sign("put_object", at | {"ContentLength": 0}, 900)
