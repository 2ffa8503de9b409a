import os

from backroom.backbone import limits
from backroom.backbone.stores import database as db
from support import documents
from support.api import tick, unique


def test_a_file_comes_back_byte_for_byte_whatever_its_content_type(api):
    data = "张三,上海".encode("gbk") + bytes(range(256))
    for media_type in ("text/csv", "application/json", "application/x-www-form-urlencoded"):
        file = api.post("/v1/files?name=名单.csv", data=data, headers={"Content-Type": media_type})
        assert (file["name"], file["size"], api.fetch(file)) == ("名单.csv", len(data), data)


def test_a_files_name_stays_text_and_its_html_is_never_shown(api):
    file = api.get("/v1/files/" + api.send(b"<script>", 'a"\r\nSet-Cookie: x=1;.html'))
    headers = api.raw("GET", file["url"], keyed=False).headers
    assert headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''a%22%0D%0ASet-Cookie")
    assert "Set-Cookie" not in headers


def test_what_is_past_a_size_limit_is_refused(api):
    assert api.post("/v1/files", data=bytes(limits.REQUEST_BYTES))["size"] == limits.REQUEST_BYTES
    assert api.refusal("POST", "/v1/files", data=bytes(3 * limits.REQUEST_BYTES)).status == 413
    assert api.refusal("POST", "/v1/uploads", {"name": "a", "size": limits.FILE_BYTES + 1}).status == 413


def test_a_direct_upload_takes_the_announced_size_and_is_then_a_source(api):
    document = documents.word("sent straight to the bucket")
    upload = api.post("/v1/uploads", {"name": "letter.docx", "size": len(document)})
    assert api.refusal("POST", "/v1/conversions", {"source": upload["id"]}).code == "upload_incomplete"
    assert api.raw("PUT", upload["url"], keyed=False, data=document + b"!").status_code == 403
    assert api.raw("PUT", upload["url"], keyed=False, data=document, headers=upload["headers"]).status_code == 200
    assert api.convert(upload["id"])["result"]["files"][0]["name"] == "letter.pdf"


def test_the_client_sends_a_large_file_by_direct_upload(api, tmp_path):
    (tmp_path / "large").write_bytes(data := os.urandom(limits.REQUEST_BYTES + 1))
    assert api.fetch(api.get(f"/v1/files/{api.upload(tmp_path / 'large')}")) == data


def test_an_upload_is_for_the_key_that_sent_it(api):
    sender, other = api.with_scopes("conversion"), api.with_scopes("conversion")
    file_id = sender.send(b"mine")
    assert [each.raw("GET", f"/v1/files/{file_id}").status_code for each in (sender, api, other)] == [200, 200, 403]
    assert other.refusal("POST", "/v1/conversions", {"source": file_id}).status == 403
    assert other.refusal("POST", f"/v1/files/{file_id}/links", {}).status == 403


def test_a_lasting_link_works_without_a_key_until_it_is_revoked_or_expires(api, inside):
    links = f"/v1/files/{api.send(b'for the printer')}/links"
    revoked, expired, kept = (api.post(links, {"expires_in": limits.LINK_SECONDS}) for _ in range(3))
    assert api.fetch(revoked) == b"for the printer"
    assert api.raw("HEAD", revoked["url"], keyed=False).headers["Content-Length"] == "15"
    api.call("DELETE", f"{links}/{revoked['id']}")
    db.run("UPDATE links SET expires_at = now() WHERE id = :id", id=expired["id"])
    assert [api.raw("GET", link["url"], keyed=False).status_code for link in (revoked, expired, kept)] == [
        404,
        404,
        200,
    ]
    assert [link["id"] for link in api.items(links)] == [kept["id"]]
    assert api.refusal("POST", links, {"expires_in": limits.LINK_SECONDS + 1}).status == 422


def test_the_sweep_drops_an_abandoned_upload_but_not_one_that_arrived(api, stack, inside):
    abandoned, arrived = (api.post("/v1/uploads", {"name": unique(), "size": 2}) for _ in range(2))
    api.raw("PUT", arrived["url"], keyed=False, data=b"hi")
    db.run("UPDATE files SET created_at = now() - interval '2 days' WHERE NOT arrived")
    tick(stack, "Sweeper")
    assert [api.raw("GET", f"/v1/files/{each['id']}").status_code for each in (abandoned, arrived)] == [404, 200]
