"""Review, recomposing, ZIP files, and previews from a shop's page."""

import io
import json
import zipfile

import pytest
from PIL import Image

from backroom.composition.models.design import TemplateDesign
from backroom.composition.store import templates
from support import documents
from support.api import eventually, unique
from support.artwork import BLUE, FRAME, NAME, RED, drawn, serious, submit, template


@pytest.fixture
def told(api, mock):
    api.set(outbound={"allow": [mock.address]})
    events = ["submission.approved", "submission.rejected", "submission.needs_review"]
    webhook = api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": events})

    def about(submission):
        bodies = [json.loads(each.body) for each in mock.received if submission["id"].encode() in each.body]
        return [(body["type"][11:], body["data"]["revision"]) for body in sorted(bodies, key=lambda b: b["timestamp"])]

    yield about
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")


def photo(api, colour, side=100):
    return {"uploads": {"photo": api.send(documents.plain(colour, (side, side)))}}


def test_a_blurry_photo_waits_for_review_and_so_does_what_was_once_rejected(api, told):
    done = submit(api, template(api, FRAME), photo(api, RED, 20))
    path, item = f"/v1/submissions/{done['id']}", done["items"][0]
    assert done["id"] in [each["id"] for each in api.items("/v1/submissions", review="waiting")]
    assert api.post(f"{path}/reject", {"reason": "blurry"})["reason"] == "blurry"
    api.post(f"{path}/recompose", {"items": [{"id": item["id"], "instances": [photo(api, BLUE)]}]})
    again = api.wait(path)
    assert (again["review"], drawn(api, again)[0].getpixel((5, 5))) == ("waiting", BLUE)
    assert api.raw("GET", f"/v1/files/{item['images'][0]['file']['id']}").status_code == 404
    for _ in range(2):
        api.post(f"{path}/approve")
    eventually(lambda: told(done) == [("needs_review", 1), ("rejected", 1), ("needs_review", 2), ("approved", 2)])


def test_a_trial_sends_no_event_at_once_or_later_and_is_not_listed_as_approved(api, mock):
    api.set(outbound={"allow": [mock.address]})
    webhook = api.post("/v1/webhooks", {"url": f"{mock.url}/hook", "events": ["submission.*", "composition.*"]})
    trial = submit(api, card := template(api), trial=True)
    path = f"/v1/submissions/{trial['id']}"
    for step in ("recompose", "reject", "approve"):
        api.post(f"{path}/{step}")
        api.wait(path)
    real = submit(api, card)
    eventually(lambda: sum(real["id"].encode() in each.body for each in mock.received) == 2)
    api.call("DELETE", f"/v1/webhooks/{webhook['id']}")
    told = {json.loads(each.body)["data"]["id"] for each in mock.received}
    assert not told & {trial["id"], trial["items"][0]["id"]}
    assert real["items"][0]["id"] in told
    for query, listed in (({}, real), ({"trial": "true"}, trial)):
        found = {each["id"] for each in api.items("/v1/submissions", review="approved", **query)}
        assert found & {trial["id"], real["id"]} == {listed["id"]}


def test_a_preview_and_a_print_show_what_a_url_holds_now(api, mock):
    api.set(outbound={"allow": [mock.address]})
    own = {"tag": "Image", "url": f"{mock.url}/own", "x": 50, "width": 50, "height": 100}
    card, order = template(api, FRAME, own), {"uploads": {"photo": f"{mock.url}/photo"}}
    for colour in (RED, BLUE, RED):
        mock.replies |= {path: [(200, {}, documents.plain(colour, (100, 100)))] for path in ("/own", "/photo")}
        preview = Image.open(io.BytesIO(api.raw("POST", "/v1/previews", json={"template": card, **order}).content))
        for image in (preview, *drawn(api, submit(api, card, order))):
            assert [image.getpixel((x, 50)) for x in (25, 75)] == [pytest.approx(colour, abs=5)] * 2


def test_a_blank_required_text_is_refused_in_an_order_a_preview_and_a_correction(api):
    card, blank = template(api, NAME), {"texts": {"name": " \u200b"}}
    done = submit(api, card, {"texts": {"name": "Mei"}})
    for path, body in (
        ("submissions", {"items": [{"template": card, "instances": [blank]}]}),
        ("previews", {"template": card, **blank}),
        (f"submissions/{done['id']}/recompose", {"items": [{"id": done["items"][0]["id"], "instances": [blank]}]}),
    ):
        assert api.refusal("POST", f"/v1/{path}", body).code == "missing_value"


def test_a_tiny_text_waits_for_review_unless_the_template_allows_it(api):
    order = {"texts": {"name": "Wish you were here"}}
    for least, codes in (({}, ["text_too_small"]), ({"min_text_pt": 2}, [])):
        assert serious(submit(api, template(api, NAME, print={"width_mm": 8, "height_mm": 8} | least), order)) == codes


def test_a_stored_template_with_an_unknown_property_still_prints(api, inside):
    square = {"tag": "Rect", "width": 9, "height": 9, "fill": "#f00", "curve": 200}
    card = unique()
    assert api.refusal("PUT", f"/v1/templates/{card}", {"scene": square}).code == "invalid_scene"
    templates.save(card, TemplateDesign(scene=square))
    assert drawn(api, submit(api, card))[0].getpixel((5, 5)) == RED


def test_a_failed_submission_is_not_approved_nor_is_what_is_left_of_it(api):
    card = template(api, FRAME)
    bad = {"uploads": {"photo": api.send(b"no photo")}}
    items = [{"template": card, "instances": [instance]} for instance in (bad, photo(api, RED))]
    path = f"/v1/submissions/{api.post('/v1/submissions', {'items': items})['id']}"
    failed = api.wait(path)
    assert api.refusal("POST", f"{path}/approve").code == api.refusal("GET", f"{path}/zip").code == "not_completed"
    api.call("DELETE", f"/v1/jobs/{failed['items'][0]['id']}")
    assert api.get(path)["review"] == "waiting"


def test_recomposing_keeps_the_snapshot_unless_asked_for_the_latest_template(api):
    def page(fill):
        return {"tag": "Frame", "width": 9, "height": 9, "fill": fill}

    card = template(api, scene=page("#f00"))
    path = f"/v1/submissions/{submit(api, card)['id']}"
    api.call("PUT", f"/v1/templates/{card}", {"scene": page("#00f")})
    for latest, colour in ((False, RED), (True, BLUE)):
        api.post(f"{path}/recompose", {"latest_template": latest})
        assert drawn(api, api.wait(path))[0].getpixel((5, 5)) == colour


def test_a_zip_file_has_every_picture_and_goes_with_its_submission(api):
    done = submit(api, (card := template(api, FRAME)), photo(api, RED), photo(api, BLUE), order_no="../A 1")
    reply = api.raw("GET", f"/v1/submissions/{done['id']}/zip")
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        assert archive.namelist() == [f"_._A_1-{card}-1-{number}.png" for number in (1, 2)]
        assert archive.read(archive.namelist()[1]) == api.fetch(done["items"][0]["images"][1]["file"])
    api.call("DELETE", f"/v1/submissions/{done['id']}")
    assert api.raw("GET", reply.url, keyed=False).status_code == 404


def test_the_status_has_the_time_of_each_stage(api):
    submit(api, template(api))
    times = api.get("/v1/status")["composition"]["stages_p95_ms"]
    assert times["total"] >= max(times["render"], times["upload"]) > 0


PAGE = """async ([api, key, template, bytes]) => {
  const post = (path, body) =>
    fetch(api + path, {method: "POST", headers: {Authorization: `Bearer ${key}`}, body: JSON.stringify(body)});
  const upload = await (await post("/v1/uploads", {name: "a.png", size: bytes.length})).json();
  await fetch(upload.url, {method: "PUT", body: new Blob([new Uint8Array(bytes)], {type: "image/png"})});
  const preview = await post("/v1/previews", {template, uploads: {photo: upload.id}});
  const {width} = await createImageBitmap(await preview.blob());
  return [upload.id, width, JSON.parse(preview.headers.get("X-Findings"))[0].code];
}"""


def publishable(api, origin, **more):
    return api.post("/v1/keys", {"name": unique(), "scopes": ["composition:preview"], "origins": [origin], **more})[
        "key"
    ]


def test_a_shops_page_uploads_and_previews_and_its_server_orders_with_that_photo(api, mock, browser):
    card, small = template(api, FRAME), list(documents.plain(RED, (9, 9)))
    mock.replies["/"] = [(200, {"Content-Type": "text/html"}, b"<p>shop")]
    page = browser.new_page()
    page.goto(mock.url)
    source, *seen = page.evaluate(PAGE, [api.url, publishable(api, mock.url), card, small])
    assert seen == [100, "low_resolution"]
    server = api.with_scopes("composition")
    assert submit(server, card, {"uploads": {"photo": source}})["status"] == "completed"
    server.close()


def test_a_publishable_key_can_do_nothing_else_from_nowhere_else_and_not_often(api):
    shop, card = "https://shop.example", template(api, FRAME, NAME)
    key = publishable(api, shop, requests_per_minute=4)

    def code(method, path, origin=shop, **body):
        reply = api.raw(method, path, headers={"Authorization": f"Bearer {key}", "Origin": origin}, json=body or None)
        return reply.json()["code"]

    for method, path in (
        ("GET", "/v1/templates"),
        ("POST", "/v1/submissions"),
        ("GET", "/v1/files/a"),
        ("GET", "/v1/status"),
    ):
        assert code(method, path) == "missing_scope"
    assert code("POST", "/v1/previews", "https://other.example") == "origin_refused"
    for source in ("https://photos.example/a.jpg", api.send(documents.plain(RED))):
        assert (
            code("POST", "/v1/previews", template=card, texts={"name": "a"}, uploads={"photo": source})
            == "missing_scope"
        )
    assert "rate_limited" in [code("POST", "/v1/previews", template=card) for _ in range(9)]
    wide = {"name": "a", "scopes": ["composition"], "origins": [shop]}
    assert api.refusal("POST", "/v1/keys", wide).status == 422
