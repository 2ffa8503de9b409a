import io
import json
import zipfile

import docx
import pytest
import xlsxwriter
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn

from backroom.backbone import limits
from support import documents
from support.api import SAMPLES, at_once, needs_samples, unique


def pages(api, data, name="file", **options):
    job = api.convert(api.send(data, name), **options)
    assert job["error"] is None
    found = documents.pages_of(api.fetch(job["result"]["files"][0]))
    assert job["result"]["pages"] == len(found)
    return found


def word_with(*paragraphs):
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    return documents.saved(document)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (documents.word("Grüße, 世界"), ["Grüße, 世界"]),
        (documents.sheet(["mugs", 6, 7, "=B1*C1"]), ["mugs 6 7 42"]),
        (documents.slides("One", "Two"), ["One", "Two"]),
    ],
    ids=["word", "sheet", "slides"],
)
def test_an_office_file_becomes_a_pdf_whatever_its_name_says(api, data, expected):
    assert [page.strip() for page in pages(api, data, "wrong.txt")] == expected


def test_a_wide_sheets_row_stays_on_one_page(api):
    (page,) = pages(api, documents.sheet([f"C{column}" for column in range(25)]))
    assert page.split() == [f"C{column}" for column in range(25)]


def test_tracked_changes_are_in_their_final_state(api):
    change = 'w:id="1" w:author="a"'
    deleted = f"<w:del {change}><w:r><w:delText>900</w:delText></w:r></w:del>"
    assert pages(api, word_with(f"{deleted}<w:ins {change}><w:r><w:t>500</w:t></w:r></w:ins>")) == ["500"]


def test_no_link_in_a_document_is_followed(api, mock, tmp_path):
    (canary := tmp_path / "canary.txt").write_text("CANARY")
    document = docx.Document()
    blip = document.add_picture(io.BytesIO(documents.plain("red")))._inline.xpath(".//a:blip")[0]
    del blip.attrib[qn("r:embed")]
    blip.set(qn("r:link"), document.part.relate_to(f"{mock.url}/a.png", RELATIONSHIP_TYPE.IMAGE, is_external=True))
    linked = [
        documents.saved(document),
        word_with(f'<w:fldSimple w:instr="INCLUDETEXT &quot;{canary}&quot;"><w:r><w:t>old</w:t></w:r></w:fldSimple>'),
        documents.sheet(["a", f'=_xlfn.WEBSERVICE("{mock.url}/b")', f'=_xlfn.WEBSERVICE("{canary.as_uri()}")']),
    ]
    assert "CANARY" not in str([pages(api, data) for data in linked])
    assert mock.received == []


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", b"")
        archive.infolist()[0].file_size = limits.UNPACKED_BYTES + 1
    return file.getvalue()


LOCKED = documents.locked(documents.word("for your eyes"), "sesame")


@pytest.mark.parametrize(
    ("data", "password", "code"),
    [
        (b"", None, "unreadable"),
        (documents.word("cut off")[:9000], None, "unreadable"),
        (b"<Error>AccessDenied</Error>", None, "unsupported_type"),
        (bomb(), None, "too_large"),
        (LOCKED, None, "password_required"),
        (LOCKED, "open", "password_wrong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_fails_at_once_with_its_own_code(api, data, password, code):
    job = api.convert(api.send(data, "report.docx"), password=password)
    assert (job["status"], job["error"]["code"], len(job["attempts"])) == ("failed", code, 1)
    assert "report.docx" in job["error"]["detail"]


def test_a_protected_result_is_not_shared_with_a_request_that_lacks_the_password(api):
    assert pages(api, LOCKED, password="sesame") == ["for your eyes"]
    assert api.convert(api.send(LOCKED))["error"]["code"] == "password_required"


def test_the_same_document_is_converted_once_and_each_caller_keeps_a_copy(api):
    data = documents.word(unique())
    results = [job["result"] for job in at_once(3, lambda: api.convert(api.send(data)))]
    assert sorted(result["cached"] for result in results) == [False, True, True]
    assert len({result["files"][0]["id"] for result in results}) == 3
    assert len({api.fetch(result["files"][0]) for result in results}) == 1
    assert api.convert(api.send(data), cache=False)["result"]["cached"] is False


def test_the_deadline_kills_libreoffice_and_a_retry_is_unharmed(api):
    api.set(conversion={"deadline_seconds": 0.001})
    job = api.convert(api.send(documents.word(unique())))
    assert job["error"]["code"] == "timeout"
    api.set(conversion={"deadline_seconds": None})
    api.post(f"/v1/jobs/{job['id']}/retry")
    assert api.wait(f"/v1/jobs/{job['id']}")["status"] == "completed"


@needs_samples
def test_public_office_files_give_their_phrases(api):
    for sample in json.loads((SAMPLES / "documents/manifest.json").read_bytes()):
        if not sample["file"].endswith((".csv", ".vsd", ".vsdx")):
            text = "".join(
                pages(api, (SAMPLES / "documents" / sample["file"]).read_bytes(), password=sample["password"])
            )
            assert "".join((sample["phrase"] or "").split()) in "".join(text.split()), sample["file"]


def test_a_workbook_shows_the_results_that_excel_saved_even_of_functions_that_libreoffice_lacks(api):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_formula("A1", "=IFERROR(_xlfn.NOSUCH(1), 0) * 150", value=930)
        sheet.write_formula("B1", '=_xlfn.NOSUCH("row>")', value="mug")
    assert pages(api, file.getvalue())[0].split() == ["930", "mug"]
