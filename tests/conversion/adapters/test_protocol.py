"""Keys, headers, status codes, webhooks and large files, and that nothing stays behind."""

import base64
import gzip
import io
import json
import os
import time
from types import SimpleNamespace

import pikepdf
import pytest

from backroom.backbone import limits
from backroom.backbone.stores import database as db
from backroom.backbone.stores import objects
from backroom.conversion.adapters import gateway
from backroom.conversion.adapters.gotenberg import webhooks
from support import documents, pdfs
from support.api import eventually, unique

PDF = pdfs.with_pages("one")
OFFICE, HTML, MERGE = "libreoffice/convert", "chromium/convert/html", "pdfengines/merge"


def post(api, route, files, headers=None, keyed=True, **fields):
    parts = [("files", file) for file in files.items()] + [(name, (None, text)) for name, text in fields.items()]
    return api.raw("POST", f"/gotenberg/forms/{route}", files=parts, headers=headers, keyed=keyed)


def padded(size):
    with pikepdf.open(io.BytesIO(PDF)) as pdf:
        pdf.attachments["noise"] = os.urandom(size)
        return documents.saved(pdf)


def kept():
    """What is stored. It may shrink at any moment, when the sweep removes what earlier tests have left."""
    ids = db.column("SELECT id FROM jobs UNION SELECT id FROM files UNION SELECT job_id FROM attempts")
    return {*ids, *(key for folder in ("uploads/", "jobs/", "multipart/") for key in objects.keys(folder))}


def test_a_key_with_the_scope_is_needed_even_for_a_large_body(api):
    for data in (PDF, bytes(2 * limits.MB)):
        reply = post(api, MERGE, {"a.pdf": data}, keyed=False)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, 'Basic realm="backroom"')
    other = api.with_scopes("pricing")
    assert api.raw("PUT", "/tika/tika/text", keyed=False, auth=("x", other.key), data=b"a").status_code == 403
    other.close()


def test_files_are_merged_by_name_and_the_headers_are_followed(api):
    files = {f"{name}.pdf": pdfs.with_pages(name) for name in ("b", "10", "a", "2")}
    reply = post(api, MERGE, files, {"Gotenberg-Output-Filename": "März 1.2".encode(), "Gotenberg-Trace": "t 1"})
    assert (pdfs.words(reply.content), pdfs.bookmarks(reply.content)) == (["2", "10", "a", "b"], [])
    assert (reply.headers["Content-Type"], reply.headers["Gotenberg-Trace"]) == ("application/pdf", "t 1")
    assert reply.headers["Content-Disposition"].endswith("filename*=UTF-8''M%C3%A4rz%201.2.pdf")


def test_a_pdf_is_encrypted_and_keeps_its_form(api):
    reply = post(api, "pdfengines/encrypt", {"a.pdf": pdfs.with_form("a")}, userPassword="u", ownerPassword="o")
    for password in ("u", "o"):
        with pikepdf.open(io.BytesIO(reply.content), password=password) as pdf:
            assert (pdf.is_encrypted, len(pdf.acroform.fields)) == (True, 1)


def test_the_cache_and_fallback_serve_these_routes_too(api):
    api.set(conversion={"engines": {"libreoffice": False}})
    earlier = api.converted(data := documents.word(unique()), "a.docx", properties={"Title": "a"})
    reply = post(api, OFFICE, {"b.docx": data}, metadata='{"Title": "a"}')
    assert (reply.content, reply.headers["Backroom-Warnings"]) == (earlier["content"], "degraded")
    assert api.raw("GET", "/gotenberg/health").status_code == 503


@pytest.mark.parametrize(
    ("route", "files", "fields", "status", "named"),
    [
        (OFFICE, {"a.pdf": PDF}, {"paperWidth": "8"}, 400, "'paperWidth'"),
        (OFFICE, {"a.pdf": PDF}, {"pdfua": "true"}, 400, "'pdfua'"),
        (OFFICE, {"a.pdf": PDF}, {"landscape": "yes"}, 400, "'landscape'"),
        (OFFICE, {"a.pdf": PDF}, {"quality": "0"}, 400, "'quality'"),
        (OFFICE, {"a.pdf": PDF}, {"nativePageRanges": "x"}, 400, "'nativePageRanges'"),
        (OFFICE, {"a.pdf": PDF}, {"pdfa": "PDF/A-2b", "userPassword": "a"}, 400, "'userPassword'"),
        (OFFICE, {"a.pdf": PDF}, {"nativePageRanges": "2"}, 400, "no page 2"),
        (OFFICE, {"a.pdf": pdfs.with_pages("a", password="x")}, {"password": "y"}, 400, "password"),
        (OFFICE, {}, {"merge": "true"}, 400, "no file"),
        (MERGE, {"a.pdf": PDF, "b.pdf": b"not a PDF"}, {}, 400, '"b.pdf"'),
        (MERGE, {"a.pdf": PDF, "b.txt": b"text"}, {}, 400, "'b.txt'"),
        ("pdfengines/split", {"a.pdf": PDF}, {"splitMode": "intervals", "splitSpan": "0"}, 400, "'splitSpan'"),
        (HTML, {"a.html": b"a"}, {}, 400, "'index.html'"),
        (HTML, {"index.html": b"a"}, {"marginTop": "wide"}, 400, "'marginTop'"),
        (HTML, {"index.html": b"a<script>b()</script>"}, {"failOnConsoleExceptions": "true"}, 409, "b is not defined"),
        ("chromium/screenshot/html", {"index.html": b"a"}, {}, 404, "screenshot"),
    ],
)
def test_a_refusal_is_plain_text_that_names_its_cause(api, route, files, fields, status, named):
    reply = post(api, route, files, **fields)
    assert (reply.status_code, reply.headers["Content-Type"].split(";")[0]) == (status, "text/plain")
    assert named in reply.text


def test_a_body_that_is_no_whole_form_is_refused(api):
    assert api.raw("POST", f"/gotenberg/forms/{MERGE}", json={}).status_code == 415
    cut = b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.pdf"\r\n\r\n' + PDF
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert api.raw("POST", f"/gotenberg/forms/{MERGE}", data=cut, headers=headers).status_code == 400


def test_a_private_address_is_forbidden_as_a_page_and_as_a_webhook(api, mock):
    hooks = {"Gotenberg-Webhook-Url": mock.url, "Gotenberg-Webhook-Error-Url": mock.url}
    assert post(api, "chromium/convert/url", {}, url=mock.url).status_code == 403
    assert post(api, MERGE, {"a.pdf": PDF}, hooks).status_code == 403
    assert mock.received == []


def test_under_untrusted_a_page_runs_no_script_and_fetches_nothing(api, mock):
    api.set(outbound={"allow": [mock.address]})
    page = f"""<html xmlns:x="urn:schemas-microsoft-com:office:excel">Pasted
        <img src="{mock.url}/pixel" onerror="document.body.append('ran')">"""
    reply = api.raw("POST", f"/gotenberg/untrusted/forms/{HTML}", files={"files": ("index.html", page)})
    assert (pdfs.words(reply.content), mock.received) == (["Pasted"], [])
    assert (pdfs.words(post(api, HTML, {"index.html": page}).content), len(mock.received)) == (["Pasted ran"], 1)


def test_tika_takes_gzip_and_says_what_it_cannot_read(api):
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/pdf"}
    answer = api.raw("PUT", "/tika/tika/text", data=gzip.compress(PDF), headers=headers).json()
    assert (answer["X-TIKA:content"].strip(), answer["Content-Type"]) == ("one", "application/pdf")
    assert api.raw("PUT", "/tika/tika/text", data=PDF[:300]).status_code == 422


@pytest.mark.usefixtures("inside")
def test_files_larger_than_an_invocation_pass_and_nothing_is_kept(api):
    before, large = kept(), padded(7 * limits.MB)
    reply = post(api, MERGE, {"1.pdf": large, "2.pdf": pdfs.with_pages("two")})
    assert (pdfs.words(reply.content), len(reply.content) > 7 * limits.MB) == (["one", "two"], True)
    assert post(api, MERGE, {"1.pdf": PDF, "2.pdf": b""}).status_code == 400
    assert kept() <= before


@pytest.mark.usefixtures("inside")
def test_without_a_spool_as_on_aws_a_large_body_is_refused_with_the_way_out(api):
    event = {
        "rawPath": "/tika/tika/text",
        "headers": {"authorization": f"Bearer {api.key}"},
        "requestContext": {"http": {"method": "PUT"}},
        "body": base64.b64encode(bytes(limits.REQUEST_BYTES + 1)),
        "isBase64Encoded": True,
    }
    reply = gateway.answer(event, SimpleNamespace())
    assert (reply["statusCode"], b"/v1/uploads" in base64.b64decode(reply["body"])) == (413, True)


@pytest.mark.usefixtures("inside")
def test_webhooks_get_the_result_or_the_error_and_then_nothing_is_kept(api, mock):
    api.set(outbound={"allow": [mock.address]})
    before = kept()
    hooks = {
        "Gotenberg-Webhook-Url": f"{mock.url}/done",
        "Gotenberg-Webhook-Method": "PUT",
        "Gotenberg-Webhook-Error-Url": f"{mock.url}/failed",
        "Gotenberg-Webhook-Events-Url": f"{mock.url}/events",
        "Gotenberg-Webhook-Extra-Http-Headers": '{"X-Token": "t"}',
        "Gotenberg-Output-Filename": "out",
        "Gotenberg-Trace": "trace",
    }
    assert [post(api, MERGE, {"a.pdf": data}, hooks).status_code for data in (PDF, b"")] == [204, 204]
    eventually(lambda: kept() <= before)
    calls = {call.path: call for call in mock.received}
    headers = {name.lower(): value for name, value in calls["/done"].headers.items()}
    assert pdfs.words(calls["/done"].body) == ["one"]
    assert (headers["x-token"], headers["gotenberg-trace"]) == ("t", "trace")
    assert headers["content-disposition"] == 'attachment; filename="out.pdf"'
    assert json.loads(calls["/failed"].body) == {"status": 400, "message": '"a.pdf" is empty; upload it again'}
    events = [json.loads(call.body) for call in mock.received if call.path == "/events"]
    assert sorted((each["event"], each["correlationId"]) for each in events) == [
        ("webhook.error", "trace"),
        ("webhook.success", "trace"),
    ]


@pytest.mark.thorough
@pytest.mark.usefixtures("inside")
def test_a_slow_receiver_is_called_once(api, mock, monkeypatch):
    api.set(outbound={"allow": [mock.address]})
    before, reply_to = kept(), mock.reply_to
    monkeypatch.setattr(mock, "reply_to", lambda call: (reply_to(call), time.sleep(limits.STALL_SECONDS + 1))[0])
    hooks = {"Gotenberg-Webhook-Url": f"{mock.url}/done", "Gotenberg-Webhook-Events-Url": f"{mock.url}/events"}
    post(api, MERGE, {"a.pdf": PDF}, hooks)
    eventually(lambda: kept() <= before)
    assert [call.path for call in mock.received] == ["/done", "/events"]


@pytest.mark.usefixtures("inside")
def test_the_sweep_erases_a_job_that_a_crash_left_behind(api):
    job = api.convert(api.send(pdfs.with_pages(unique())))
    db.run("UPDATE jobs SET group_id = 'transient', ended_at = now() - interval '1 hour' WHERE id = :id", id=job["id"])
    webhooks.erase_left_behind()
    assert api.refusal("GET", f"/v1/jobs/{job['id']}").status == 404
