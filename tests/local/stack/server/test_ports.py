"""Who may use the stack's two ports, and what a function's role allows."""

import os
from urllib.parse import parse_qsl, urlsplit

import boto3
import psutil
import pytest
import requests
from botocore.config import Config
from botocore.exceptions import ClientError

from backroom.local.stack import template
from backroom.local.stack.names import FILES_BUCKET
from backroom.local.stack.stack import Stack
from backroom.local.terminal import Failed
from support.api import eventually


@pytest.mark.parametrize("path", ["/", "/2015-03-31/functions/", "/_ministack/health", f"/{FILES_BUCKET}"])
def test_the_control_port_refuses_a_call_that_is_not_signed(stack, path):
    assert requests.get(stack.cloud.endpoint + path, timeout=10).status_code == 403


@pytest.mark.parametrize(
    "header", [{"Origin": "https://page.example"}, {"Sec-Fetch-Site": "none"}, {"Host": "page.example"}]
)
def test_the_control_port_refuses_a_browser_even_with_the_right_keys(stack, header):
    cloud = stack.cloud
    client = boto3.Session(cloud.access_key, cloud.secret_key).client("sqs", endpoint_url=cloud.endpoint)
    assert client.list_queues()["QueueUrls"]
    client.meta.events.register(
        "before-sign", lambda request, **_: request.headers.add_header(*next(iter(header.items())))
    )
    with pytest.raises(ClientError, match="403"):
        client.list_queues()


def test_neither_the_well_known_keys_nor_what_a_signed_url_shows_opens_a_port(stack, api):
    file = api.get(f"/v1/files/{api.send(b'private')}")
    shown = dict(parse_qsl(urlsplit(file["url"]).query))
    where = {"Bucket": FILES_BUCKET, "Key": f"uploads/{file['id']}"}
    for keys in [
        ("test", "test"),
        (shown["X-Amz-Credential"].partition("/")[0], "test", shown["X-Amz-Security-Token"]),
    ]:
        for endpoint in (stack.cloud.endpoint, api.url):
            s3 = boto3.Session(*keys).client("s3", endpoint_url=endpoint, config=Config(signature_version="s3v4"))
            assert requests.get(s3.generate_presigned_url("get_object", where), timeout=10).status_code == 403
            with pytest.raises(ClientError):
                s3.get_object(**where)
            with pytest.raises(ClientError):
                s3.put_object(**where, Body=b"changed")
        with pytest.raises(ClientError):
            boto3.Session(*keys).client("lambda", endpoint_url=stack.cloud.endpoint).list_functions()
    assert api.fetch(file) == b"private"


def test_a_signed_url_opens_its_own_object_for_its_own_method_and_nothing_else(api):
    mine, other = (api.get(f"/v1/files/{api.send(data)}") for data in (b"mine", b"other"))
    page = {"Origin": "https://page.example"}
    assert api.raw("GET", mine["url"], keyed=False, headers=page | {"Range": "bytes=1-2"}).content == b"in"
    steering = {"X-Amz-Target": "secretsmanager.ListSecrets"}
    assert api.raw("GET", mine["url"], keyed=False, headers=steering).content == b"mine"
    for method, url in [
        ("PUT", mine["url"]),
        ("DELETE", mine["url"]),
        ("GET", mine["url"].partition("?")[0]),
        ("GET", mine["url"].replace(mine["id"], other["id"])),
        ("GET", mine["url"].replace("AWS4-HMAC-SHA256", "AWS4-ECDSA-P256-SHA256")),
        ("GET", f"{api.url}/{FILES_BUCKET}/?{mine['url'].partition('?')[2]}"),
    ]:
        assert api.raw(method, url, keyed=False).status_code == 403, (method, url)


def test_the_public_port_reaches_no_aws_service(api):
    reply = api.raw("POST", "/", keyed=False, headers={"X-Amz-Target": "secretsmanager.ListSecrets"}, json={})
    assert (reply.status_code, reply.json()["code"]) == (405, "method_not_allowed")


def test_a_function_cannot_do_what_its_role_does_not_allow(tmp_path):
    source = template.load()
    template.functions(source)["Sweeper"]["Policies"].remove({"Ref": "UseStores"})
    template.functions(source)["Api"]["Policies"].remove({"Ref": "UseFiles"})
    with Stack(tmp_path, pipelines=["conversion"], source=source) as stack:
        with pytest.raises(Failed, match="Secrets Manager"):
            stack.cloud.invoke("Sweeper", {"time": os.urandom(4).hex()})
        with pytest.raises(Failed):
            stack.client.post("/v1/files", data=b"a")
        assert "(AccessDenied) when calling the PutObject" in stack.folder.log.read_text()
        assert list(stack.folder.bucket.keys("")) == []


def test_the_only_ports_that_stay_open_to_http_are_the_two_with_time_limits(stack):
    engine, own = psutil.Process(stack.ministack.process.pid), (stack.client.url, stack.cloud.endpoint)
    eventually(
        lambda: (
            {each.laddr.port for each in engine.net_connections() if each.status == "LISTEN"}
            == {urlsplit(url).port for url in own}
        )
    )
