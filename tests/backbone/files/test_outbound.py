"""The guard is tested on loopback mocks, and on its address check alone, which connects to nothing."""

import gzip
import itertools
import time

import pytest

from backroom.backbone.errors import Permanent, Retryable
from backroom.backbone.files import outbound
from support import documents
from support.mock import Mock


@pytest.fixture
def fetch(api, inside, mock, tmp_path):
    api.set(outbound={"allow": [mock.address]})

    def download(path, **options):
        outbound.download(mock.url + path, tmp_path / "file", **options)
        return (tmp_path / "file").read_bytes()

    return download


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "localhost", "0.0.0.0", "2130706433", "0x7f.1", "10.0.0.1", "192.168.1.1", "172.16.0.1"),
        *("169.254.1.1", "100.64.0.1", "[::1]", "[::ffff:127.0.0.1]", "[fe80::1]", "[fd00::1]"),
        *("127.0.0.1:90", "127.0.0.1:9000@10.0.0.1", "127.0.0.1:9001"),
    ],
)
def test_a_private_address_is_refused_however_it_is_spelled(host):
    with pytest.raises(Permanent, match="address_refused"):
        outbound.check(f"http://{host}/a", ["127.0.0.1:9000"])


@pytest.mark.parametrize("url", ["http://127.0.0.1:9000", "https://10.0.0.1/a", "http://1.1.1.1/", "http://a.example/"])
def test_public_and_allowed_addresses_pass_the_check(url):
    assert outbound.check(url, ["127.0.0.1:9000", "10.0.0.1:443"]) is None


def test_a_url_source_is_fetched_only_when_its_address_is_allowed(api, stack, mock):
    mock.replies["/My%20letter.docx"] = [(200, {}, documents.word("from a URL"))]
    url = f"http://me:hush@{mock.address}/My%20letter.docx?token=hush"
    refused = api.convert(url)
    assert (refused["error"]["code"], mock.received) == ("address_refused", [])
    api.set(outbound={"allow": [mock.address]})
    api.post(f"/v1/jobs/{refused['id']}/retry")
    job = api.wait(f"/v1/jobs/{refused['id']}")
    assert job["result"]["files"][0]["name"] == "My letter.pdf"
    assert "hush" not in str(job) + stack.folder.log.read_text()


def test_a_redirect_is_followed_but_not_to_an_address_that_is_not_allowed(fetch, mock):
    with Mock() as forbidden:
        mock.replies |= {
            "/moved": [(301, {"Location": "/here"}, itertools.repeat(bytes(4096)))],
            "/here": [(200, {}, b"found")],
            "/away": [(302, {"Location": forbidden.url}, b"")],
        }
        assert fetch("/moved") == b"found"
        with pytest.raises(Permanent, match="address_refused"):
            fetch("/away")
        assert forbidden.received == []


@pytest.mark.parametrize(
    ("reply", "failure", "said"),
    [
        ((404, {}, b""), Permanent, "HTTP 404"),
        ((503, {}, b""), Retryable, "HTTP 503"),
        ((302, {"Location": "/a"}, b""), Permanent, "redirects more than"),
        ((302, {"Location": "file:///etc/hostname"}, b""), Permanent, "not a valid http"),
        ((200, {"Content-Length": "100"}, b"cut off"), Retryable, "did not answer"),
        ((200, {"Content-Length": str(10**12)}, b""), Permanent, "larger than"),
        ((200, {}, itertools.repeat(bytes(4096))), Permanent, "larger than"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10**7))), Permanent, "larger than"),
        ((200, {}, (time.sleep(0.1) or b"." for _ in range(100))), Retryable, "took longer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_fails_with_its_cause_and_without_the_query(fetch, mock, reply, failure, said):
    mock.replies["/a"] = [reply]
    with pytest.raises(failure) as raised:
        fetch("/a?token=hush", max_bytes=10**6, seconds=2)
    assert said in raised.value.detail
    assert "hush" not in raised.value.detail
