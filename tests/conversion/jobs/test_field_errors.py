"""An error about one field of the request names it in `errors`."""

import pytest
import typer

from backroom.local.commands import convert
from support import documents

LETTER = documents.word("one page")
TEA = "Item,Price\nTea,£4.20\n".encode("cp1252")


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({"pages": "3-1"}, "pages"),
        ({"width": 100}, "width"),
        ({"to": "png", "pdfa": "2b"}, "pdfa"),
        ({"to": "text", "watermark": "a"}, "watermark"),
        ({"deliver": {"url": "http://127.0.0.1:1/a"}}, "deliver.url"),
        ({"source": "s3://payroll/a.docx"}, "source"),
    ],
)
def test_a_refusal_names_its_field(api, options, path):
    errors = api.refusal("POST", "/v1/conversions", {"source": api.send(LETTER), **options}).errors
    assert [(each.path, "`" in each.detail) for each in errors] == [(path, False)]


@pytest.mark.parametrize(
    ("data", "options", "path", "code"),
    [
        (documents.locked_open_document("a", "sesame"), {}, "password", "password_required"),
        (TEA, {}, "encoding", "encoding_required"),
        (TEA, {"encoding": "utf-8"}, "encoding", "unreadable"),
        (LETTER, {"pages": "2"}, "pages", "bad_page_range"),  # it is found in a child process
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_job_names_the_field_that_would_fix_it(api, data, options, path, code):
    error = api.convert(api.send(data, "a.csv"), **options)["error"]
    assert [(each["path"], each["code"], "`" in each["detail"]) for each in error["errors"]] == [(path, code, False)]
    assert error["detail"].startswith('"a.csv"')


def test_the_command_names_the_option(api, tmp_path):
    (source := tmp_path / "tea.csv").write_bytes(TEA)
    report = convert._report(api, source, tmp_path / "tea.pdf", {"encoding": None})
    assert report.as_json()["error"]["detail"].startswith("--encoding: the file cannot be read safely")
    with pytest.raises(typer.BadParameter, match=r"^--width: is only for png"):
        convert._report(api, source, tmp_path / "tea.pdf", {"width": 100})
