"""Pictures, text, page ranges, PDF/A, watermarks and delivery."""

import io

import pikepdf
import pptx
import pytest
from PIL import Image

from support import documents
from support.api import unique

DECK = documents.slides("One", "Two", "Three")


@pytest.mark.parametrize("form", ["png", "jpeg", "webp"])
def test_each_page_becomes_a_picture_of_the_chosen_width(api, form):
    result = api.converted(DECK, "talk.pptx", to=form, width=333, pages="2-")
    assert [file["name"].partition(".")[0] for file in result["files"]] == ["talk-p2", "talk-p3"]
    with Image.open(io.BytesIO(result["content"])) as picture:
        assert (picture.format, picture.size) == (form.upper(), (333, 250))
        assert picture.convert("L").getextrema()[0] < 100


def test_a_pdf_is_a_source_too(api):
    pdf = api.converted(DECK)["content"]
    result = api.converted(pdf, to="text", pages="3,1")
    assert (result["engine"], result["degraded"], result["content"]) == ("pdfium", False, b"Three\n\fOne\n")


def test_a_sheets_text_is_not_cut_off_by_its_neighbour(api):
    long = "a sentence far longer than its column"
    assert api.converted(documents.sheet([long, "b"]), to="text")["content"].decode().strip() == f"{long}\tb"


@pytest.mark.parametrize("engine", ["libreoffice", "rpptx"])
def test_a_range_picks_pages_and_may_run_past_the_end(api, engine):
    assert api.printed(DECK, pages="3, 1", engine=engine) == "Three | One"
    result = api.converted(DECK, pages="2-9", engine=engine)
    assert (result["page_numbers"], result["warnings"][0]["code"]) == ([2, 3], "range_shortened")


def test_nothing_of_a_page_that_was_left_out_stays_in_the_file(api):
    deck = pptx.Presentation(io.BytesIO(DECK))
    deck.slides[0].shapes.add_picture(io.BytesIO(documents.plain("red")), 0, 0)
    with pikepdf.open(io.BytesIO(api.converted(documents.saved(deck), pages="2")["content"])) as pdf:
        kinds = [
            each.get("/Subtype") or each.get("/Type")
            for each in pdf.objects
            if hasattr(each, "keys") and not isinstance(each, pikepdf.Array)
        ]
    assert (kinds.count("/Page"), kinds.count("/Image")) == (1, 0)


def test_pdf_a_survives_a_range_and_a_watermark(api):
    content = api.converted(DECK, pdfa="2b", pages="2", watermark="<草稿> & DRAFT")["content"]
    assert "".join(documents.pages_of(content)[0].split()) == "Two<草稿>&DRAFT"
    with pikepdf.open(io.BytesIO(content)) as pdf:
        assert (pdf.open_metadata().pdfa_status, len(pdf.Root.OutputIntents)) == ("2B", 1)


def test_a_watermark_is_on_pictures_too(api):
    plain, marked = (api.converted(DECK, to="png", pages="1", watermark=each)["content"] for each in (None, "DRAFT"))
    assert plain != marked


@pytest.mark.parametrize(
    ("options", "code"),
    [
        *(({"pages": pages}, "bad_page_range") for pages in ("0", "3-1", "one", "1,,2")),
        ({"width": 100}, "invalid_request"),
        ({"to": "text", "watermark": "a"}, "invalid_request"),
        ({"engine": "word"}, "invalid_request"),
        ({"to": "png", "deliver": {"url": "https://storage.example/a"}}, "invalid_request"),
        ({"deliver": {"url": "http://127.0.0.1:1/a"}}, "address_refused"),
    ],
)
def test_a_request_that_cannot_work_is_refused(api, options, code):
    assert api.refusal("POST", "/v1/conversions", {"source": api.send(DECK), **options}).code == code


def test_a_result_is_put_to_the_users_url_even_from_the_cache(api, mock, stack):
    api.set(outbound={"allow": [mock.address]})
    data, secret = documents.word(unique()), unique()
    deliver = {"url": f"{mock.url}/a.pdf?signature={secret}", "headers": {"x-amz-acl": "private"}}
    mock.replies["/a.pdf"] = [(503, {}, b""), (200, {}, b""), (200, {}, b""), (403, {}, b"")]
    results = [api.converted(data, deliver=deliver) for _ in range(2)]
    assert [(each["cached"], len(each["attempts"])) for each in results] == [(False, 1), (True, 1)]
    assert [each.body for each in mock.received] == [results[0]["content"]] * 3
    assert mock.received[0].headers["x-amz-acl"] == "private"
    job = api.convert(api.send(data), deliver=deliver)
    assert (job["error"]["code"], len(job["attempts"])) == ("delivery_failed", 1)
    assert secret not in str(job) + stack.folder.log.read_text()
